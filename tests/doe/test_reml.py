import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

from lawsmith.doe import PValueDropRegressor, SamsRegressor, SimpleRegressor


@pytest.mark.parametrize("seed", range(6))
def test_no_optimizer_finds_a_higher_restricted_likelihood(seed):
    rng = np.random.default_rng(seed)
    runs = pd.DataFrame(
        {"x": rng.normal(size=25), "day": rng.integers(5, size=25), "rig": rng.integers(4, size=25)}
    )
    y = (
        runs.x + seed * rng.normal(size=5)[runs.day] + rng.normal(size=4)[runs.rig] + rng.normal(size=25)
    ).to_numpy()
    X = np.column_stack([np.ones(25), runs.x])
    kernels = [*(np.equal.outer(*[runs[name].to_numpy()] * 2) for name in ("day", "rig")), np.eye(25)]

    def deviance(deviations):
        W = np.linalg.inv(np.tensordot(np.square(deviations), kernels, 1))
        residuals = y - X @ np.linalg.solve(X.T @ W @ X, X.T @ W @ y)
        return np.linalg.slogdet(X.T @ W @ X)[1] - np.linalg.slogdet(W)[1] + residuals @ W @ residuals

    variances = SimpleRegressor(random_effects=["day", "rig"]).fit(runs, y).summary().variances
    assert deviance(np.sqrt(list(variances.values()))) <= minimize(deviance, np.ones(3)).fun + 1e-7


def test_a_variance_at_zero_gives_least_squares(split_plot):
    runs, y = split_plot
    y = y - y.groupby(runs["plot"]).transform("mean") + y.groupby(runs.oven).transform("mean")
    mixed = SimpleRegressor(random_effects=["plot"]).fit(runs, y).summary()
    assert mixed.variances["plot"] == 0
    assert "estimated at zero" in str(mixed)
    plain = SimpleRegressor().fit(runs.drop(columns="plot"), y).summary()
    pd.testing.assert_frame_equal(mixed.effects, plain.effects)


def test_effects_that_use_up_the_whole_plots_get_no_test(split_plot):
    runs, y = (part[split_plot[0]["plot"] < 3] for part in split_plot)
    summary = SimpleRegressor(random_effects=["plot"]).fit(runs, y).summary()
    assert summary.effects.p.isna().to_dict() == {"oven": True, "coat": False, "time": False}
    assert "nothing to estimate the variance of plot" in str(summary)
    with pytest.raises(ValueError, match="oven cannot be tested"):
        PValueDropRegressor(random_effects=["plot"]).fit(runs, y)


@pytest.mark.parametrize("regressor", [SimpleRegressor, PValueDropRegressor, SamsRegressor])
@pytest.mark.parametrize("plot_noise", [0, 1])
def test_responses_without_residual_noise_are_fitted(split_plot, regressor, plot_noise):
    runs, _ = split_plot
    y = 2 * runs.time + plot_noise * np.sin(runs["plot"] ** 2)
    model = regressor(random_effects=["plot"]).fit(runs, y)
    assert model.summary("natural").coefficients.estimate["time"] == pytest.approx(2)
