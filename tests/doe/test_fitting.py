import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from lawsmith.doe import Factor, SimpleRegressor, model2Y2X


def close(actual, expected):
    np.testing.assert_allclose(np.asarray(actual, dtype=float), expected, rtol=2e-5, atol=1e-13)


@pytest.mark.parametrize("position", range(8))
def test_mixed_models_match_lme4_and_pbkrtest(shared, position):
    reference = json.loads((shared / "experiments/reml_reference.json").read_text())["models"][position]
    table = pd.read_csv(shared / "experiments" / reference["file"])
    table = table.drop(index=[row - 1 for row in reference["dropped_rows_1_based"]])
    terms, levels = (
        [test["term"].split(":") for test in reference["type3_tests"]],
        reference["categorical_levels"],
    )
    names = [term[0] for term in terms if len(term) == 1]
    factors = [Factor(name, "cat", levels=levels[name]) if name in levels else Factor(name) for name in names]
    model = pd.DataFrame([[name in term for name in names] for term in [[], *terms]], columns=names)
    groups = [name for name in reference["variance_components"] if name != "Residual"]
    summary = SimpleRegressor(factors, model2Y2X(model, factors), groups).fit(table, table.y).summary()

    assert summary.variances == pytest.approx(reference["variance_components"], rel=2e-5)
    tests = pd.DataFrame(reference["type3_tests"])
    close(summary.effects, tests[["df_num", "df_den_kenward_roger", "F_kenward_roger", "p_kenward_roger"]])
    # R lists the columns of an interaction in another order.
    fixed = pd.DataFrame(reference["fixed_effects"])
    columns = {
        "estimate": "estimate",
        "se": "se_kenward_roger",
        "df": "df_kenward_roger",
        "p": "p_kenward_roger",
    }
    for ours, theirs in columns.items():
        close(np.sort(summary.coefficients[ours]), np.sort(fixed[theirs]))


def test_least_squares_gives_the_usual_tests_and_prediction_variance():
    rng = np.random.default_rng(0)
    x, y = rng.uniform(5, 9, 15), rng.normal(size=15)
    model, line = SimpleRegressor().fit({"x": x}, y), stats.linregress(x, y)
    table = model.summary("natural").coefficients
    close(table.loc["x", ["estimate", "se", "df", "p"]], [line.slope, line.stderr, 13, line.pvalue])
    close(table.loc["Intercept", ["estimate", "se"]], [line.intercept, line.intercept_stderr])
    variance = line.stderr**2 * 15 * x.var()
    close(model.pred_var({"x": [12]}), variance * (1 + 1 / 15) + line.stderr**2 * (12 - x.mean()) ** 2)


def test_a_whole_plot_test_is_the_analysis_of_the_plot_means(split_plot):
    runs, y = split_plot
    model = SimpleRegressor(random_effects=["plot"]).fit(runs, y)
    means = y.groupby([runs.oven, runs["plot"]]).mean()
    expected, summary = stats.f_oneway(*(own for _, own in means.groupby("oven"))), model.summary()
    close(summary.effects.loc["oven"], [2, 9, expected.statistic, expected.pvalue])
    assert (model.pred_var(runs) > sum(summary.variances.values())).all()


def test_a_saturated_orthogonal_model_gets_lenths_errors(factorial):
    runs, effects = factorial(3), np.array([9, 0.1, -0.2, 0.3, 0.4, -0.5, 0.6])
    Y2X = model2Y2X((runs + 1) // 2, [Factor(name) for name in runs])
    summary = SimpleRegressor(Y2X=Y2X).fit(runs, Y2X(runs)[:, 1:] @ effects).summary()
    assert summary.method == "Lenth"
    close(summary.coefficients[["se", "df"]][1:], [[1.5 * 0.35, 7 / 3]] * 7)


def test_another_saturated_model_is_refused():
    with pytest.raises(ValueError, match="uses up all 9 runs"):
        SimpleRegressor().fit(np.random.default_rng(0).normal(size=(9, 8)), range(9))
