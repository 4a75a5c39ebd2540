"""Each likelihood against statsmodels, where that fits the same model."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.optimize import minimize
from scipy.stats import t as student

from lawsmith import BeamFeatRegressor, FormulaRegressor, UnderstatedNoiseWarning

rng = np.random.default_rng(0)
X = pd.DataFrame(
    {"x": rng.uniform(0, 8, 200), "size": rng.integers(5, 40, 200), "sd": rng.uniform(0.2, 2, 200)}
)
DESIGN, RATE = sm.add_constant(X.x.to_numpy()), np.exp(1.5 - 0.5 * X.x.to_numpy())
CHANCE = 1 / (1 + np.exp(3 - 0.8 * X.x.to_numpy()))
COUNTS, CASES = rng.poisson(RATE), rng.poisson(RATE * X["size"] * rng.gamma(3, 1 / 3, 200))
DEAD, NORMAL, CAUCHY = rng.binomial(X["size"], CHANCE), rng.standard_normal(200), rng.standard_cauchy(200)


def fitted(formula, y, **options):
    return FormulaRegressor(formula, errors="classical", search=False, **options).fit(X, y)


def assert_agrees(model, reference, errors=1e-3):
    assert list(model.constants_.values()) == pytest.approx(reference.params, rel=1e-4)
    assert list(model.standard_errors_.values()) == pytest.approx(reference.bse, rel=errors)


def test_poisson_counts():
    reference = sm.GLM(COUNTS, DESIGN, sm.families.Poisson()).fit()
    assert_agrees(fitted("exp(a + b*x)", COUNTS, noise="counts"), reference)


def test_overdispersed_counts_with_exposure():
    model = fitted("exp(a + b*x)", CASES, exposure="size")
    alpha = model.results_[0].fitted.spread.proportional ** 2
    family = sm.families.NegativeBinomial(alpha=alpha * 198 / 200)
    reference = sm.GLM(CASES, DESIGN, family, exposure=X["size"].to_numpy()).fit()
    assert alpha == pytest.approx(1 / 3, rel=0.3)
    assert_agrees(model, reference, errors=0.01)
    np.testing.assert_allclose(model.predict(X), reference.mu, rtol=1e-3)
    assert model.equation().startswith("y/size = ")
    with pytest.raises(ValueError, match="no column 'size'"):
        model.predict(X[["x"]])


def test_successes_out_of_trials():
    reference = sm.GLM(np.column_stack([DEAD, X["size"] - DEAD]), DESIGN, sm.families.Binomial()).fit()
    model = fitted("1/(1 + exp(-(a + b*x)))", DEAD, trials="size")
    assert_agrees(model, reference)
    low, high = model.predict_interval(X)
    assert ((low >= 0) & (high <= X["size"]) & (low == np.round(low))).all()


def test_shares_are_quasi_binomial():
    y = (DEAD / X["size"]).to_numpy()
    reference = sm.GLM(y, DESIGN, sm.families.Binomial()).fit(scale="X2")
    assert_agrees(fitted("1/(1 + exp(-(a + b*x)))", y, noise="shares"), reference)


def test_proportional_noise_is_a_gamma_model():
    y = RATE * np.exp(0.2 * NORMAL)
    reference = sm.GLM(y, DESIGN, sm.families.Gamma(sm.families.links.Log())).fit()
    assert_agrees(fitted("exp(a + b*x)", y, noise="proportional"), reference)


def test_known_standard_deviations():
    y = (1 + 2 * X.x + X.sd * NORMAL).to_numpy()
    reference = sm.WLS(y, DESIGN, X.sd.to_numpy() ** -2).fit(cov_type="fixed scale")
    model = fitted("a + b*x", y, sigma="sd")
    assert_agrees(model, reference)
    assert model.chi_squared_[:2] == pytest.approx((reference.ssr, 198))
    low, high = model.predict_interval(X)
    np.testing.assert_allclose((high - low) / 2, 1.96 * X.sd, rtol=0.2)


@pytest.mark.parametrize("model", [FormulaRegressor("a + b*x", sigma="sd"), BeamFeatRegressor(sigma="sd")])
def test_understated_standard_deviations_warn_and_widen(model):
    y = 1 + 2 * X.x + 3 * X.sd * NORMAL
    with pytest.warns(UnderstatedNoiseWarning, match="χ² is"):
        low, high = model.fit(X, y).predict_interval(X)
    assert ((low <= y) & (y <= high)).mean() > 0.9
    assert model.expression_.columns() == [0]


@pytest.mark.parametrize(
    "options", [{"quantile": 0.8}, {"loss": "max(0.8*(observed - predicted), 0.2*(predicted - observed))"}]
)
def test_a_quantile(options):
    y = (1 + 2 * X.x + NORMAL).to_numpy()
    model, reference = fitted("a + b*x", y, **options), sm.QuantReg(y, DESIGN).fit(0.8)
    assert list(model.constants_.values()) == pytest.approx(reference.params, abs=2e-3)
    assert list(model.standard_errors_.values()) == pytest.approx(reference.bse, rel=0.3)


def test_heavy_tails_maximise_students_likelihood():
    y = (1 + 2 * X.x + CAUCHY).to_numpy()
    best = minimize(lambda p: -student.logpdf(y, 4, DESIGN @ p[:2], np.exp(p[2])).sum(), [1, 2, 0])
    assert list(fitted("a + b*x", y, noise="heavy").constants_.values()) == pytest.approx(
        best.x[:2], rel=2e-3
    )


def test_a_loss_on_logarithms_is_their_least_squares():
    y = RATE * np.exp(0.2 * NORMAL)
    model = fitted("exp(a + b*x)", y, loss="(log(observed) - log(predicted))^2")
    assert_agrees(model, sm.OLS(np.log(y), DESIGN).fit(), errors=0.1)


@pytest.mark.parametrize(
    ("options", "y", "truth"),
    [
        ({"exposure": "size"}, CASES, RATE * X["size"]),
        ({"trials": "size"}, DEAD, CHANCE * X["size"]),
        ({"noise": "heavy"}, 3 * X.x / (2 + X.x) + 0.05 * CAUCHY, 3 * X.x / (2 + X.x)),
        ({"loss": "abs(observed - predicted)"}, X.x**2 + 0.2 * CAUCHY, X.x**2),
        ({"quantile": 0.9}, 5 + X.x * NORMAL, 5 + 1.28 * X.x),
    ],
)
def test_the_search_takes_each_likelihood(options, y, truth):
    model = BeamFeatRegressor(**options).fit(X, y)
    assert model.expression_.columns() == [0]
    assert np.abs(model.predict(X) - truth).mean() < 0.15 * truth.mean()


@pytest.mark.parametrize(
    ("y", "noise"),
    [
        (COUNTS, "counts"),
        (DEAD / X["size"], "shares"),
        (np.round(150 + 10 * X.x + 12 * NORMAL), "additive"),
        (0.3 + 0.02 * X.x + 0.01 * NORMAL, "additive"),
        (np.round(np.abs(X.x + 0.4 * NORMAL)), "additive"),
    ],
)
@pytest.mark.filterwarnings("ignore::lawsmith.IdentifiabilityWarning")
@pytest.mark.parametrize("model", [FormulaRegressor("Boltzmann sigmoid"), BeamFeatRegressor()])
def test_counts_and_shares_are_recognised_only_beyond_doubt(model, y, noise):
    low, high = model.fit(X[["x"]], y).predict_interval(X[["x"]])
    assert model.noise_model_ == noise
    assert noise == "additive" or low.min() >= 0
    assert noise != "shares" or high.max() <= 1


@pytest.mark.parametrize(
    ("options", "y", "message"),
    [
        ({"noise": "counts"}, NORMAL, "cannot be negative"),
        ({"noise": "shares"}, COUNTS, "Divide percentages by 100"),
        ({"trials": "size"}, CASES, "cannot exceed the trials in 'size'"),
        ({"sigma": "sdd"}, NORMAL, "Did you mean 'sd'"),
        ({"noise": "heavy", "quantile": 0.5}, NORMAL, "different likelihoods"),
        ({"loss": "abs(obs - predicted)"}, NORMAL, "no column 'obs'"),
        ({"loss": "-(observed - predicted)^2"}, NORMAL, "must be least where"),
        ({"loss": "log(predicted/observed)^2"}, NORMAL, "undefined for some"),
    ],
)
def test_faults_are_named(options, y, message):
    with pytest.raises(ValueError, match=message):
        fitted("a + b*x", y, **options)
