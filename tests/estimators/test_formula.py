import json
import pickle

import numpy as np
import pandas as pd
import pytest
import sympy as sp
from scipy.optimize import curve_fit
from sklearn.utils.estimator_checks import parametrize_with_checks

import lawsmith
from lawsmith import BeamFeatRegressor, FormulaRegressor, IdentifiabilityWarning, OutlierWarning

PLAIN = {"noise": "additive", "errors": "classical"}
X = pd.DataFrame({"time": np.linspace(0, 10, 40)})
NOISE = np.random.default_rng(0).normal(0, 0.1, 40)
DECAY = (5 * np.exp(-0.4 * X.time) + 1 + NOISE).rename("signal")


def test_plain_least_squares_agrees_with_curve_fit():
    model = FormulaRegressor("A*exp(-k*time) + c", **PLAIN).fit(X, DECAY)
    values, covariance = curve_fit(lambda t, A, k, c: A * np.exp(-k * t) + c, X.time, DECAY, [5, 0.4, 1])
    assert model.constants_ == pytest.approx(dict(zip("Akc", values, strict=True)), rel=1e-6)
    assert list(model.standard_errors_.values()) == pytest.approx(np.sqrt(covariance.diagonal()), rel=1e-4)


@pytest.mark.parametrize(
    ("formula", "constants"),
    [
        ("A*exp(-k*x)*cos(w*x + p) + c", {"A": 3, "k": 0.2, "w": 9, "p": 1, "c": 0.5}),
        ("a*exp(-(x - m)^2/s^2) + b*exp(-(x - n)^2/t^2)", {"a": 2, "m": 3, "s": 0.4, "b": 1, "n": 7, "t": 1}),
        ("(a + b*x + c*x^2)/(1 + d*x + e*x^2)", {"a": 1, "b": -2, "c": 3, "d": -0.3, "e": 0.2}),
        ("top/(1 + exp(n*(log(mid) - log(x))))", {"top": 3, "n": 2, "mid": 3}),
        ("a + b*max(x - c, 0)", {"a": 1, "b": 2, "c": 4.1}),
    ],
)
@pytest.mark.parametrize("unit", [1e-4, 1, 1e5])
def test_the_global_optimum_needs_no_starts_in_any_unit(formula, constants, unit):
    x = np.linspace(0, 10, 200)
    with np.errstate(divide="ignore"):
        y = sp.lambdify(
            sp.symbols(["x", *constants]),
            formula.replace("max", "Max").replace("^", "**"),
            [{"Max": np.maximum}, "numpy"],
        )(x, *constants.values())
    table = pd.DataFrame({"x": x * unit})
    np.testing.assert_allclose(
        FormulaRegressor(formula, **PLAIN).fit(table, y / unit).predict(table) * unit, y, atol=1e-6
    )


def test_nist_problems_reach_their_certified_values(shared):
    for entry in json.loads((shared / "nist/index.json").read_text()):
        table = pd.read_csv(shared / f"nist/{entry['name']}.csv")
        rows, y = table.iloc[:, :-1], np.log(table.iloc[:, -1]) if entry["log_target"] else table.iloc[:, -1]
        squares = np.sum((FormulaRegressor(entry["formula"], **PLAIN).fit(rows, y).predict(rows) - y) ** 2)
        assert squares <= max(entry["rss"] * (1 + 1e-6), 1e-20), entry["name"]


def test_nothing_is_snapped_and_decimals_are_as_written():
    model = FormulaRegressor("a*time^0.5 + 1.5").fit(X, 2 * np.sqrt(X.time) + 1.5 + NOISE / 100)
    assert list(model.constants_) == ["a"]
    assert 0 < abs(model.constants_["a"] - 2) < 1e-3


def test_a_width_that_is_squared_comes_out_positive():
    y = np.exp(-((X.time - 4) ** 2) / 2) + NOISE / 10
    assert FormulaRegressor("h*exp(-(time - m)^2/(2*s^2))").fit(X, y).constants_["s"] == pytest.approx(
        1, abs=0.02
    )


def test_a_start_picks_its_own_optimum():
    y = np.sin(2 * X.time) + 0.8 * np.sin(5 * X.time)
    fits = (FormulaRegressor("a*sin(w*time)", start=start).fit(X, y) for start in (None, {"w": 5.1}))
    assert [model.constants_["w"] for model in fits] == pytest.approx([2, 5], abs=0.05)


def test_bounds_and_fixed_values():
    model = FormulaRegressor("A*exp(-k*time) + c", bounds={"c": (None, 0)}, **PLAIN).fit(X, DECAY)
    fixed = FormulaRegressor("A*exp(-k*time) + c", fixed={"c": 0}, **PLAIN).fit(X, DECAY)
    assert model.constants_ == pytest.approx(fixed.constants_, rel=1e-5, abs=0)
    assert (model.intervals()["c"][1], fixed.standard_errors_["c"]) == (0, 0)
    assert "c lies at its bound of 0." in model.summary().notes


def test_a_family_is_named_in_any_case_and_counted_from_a_round_origin():
    years = pd.DataFrame({"site": ["a", "b"] * 12, "year": np.arange(1990, 2014)})
    model = FormulaRegressor("Exponential Growth").fit(years, 5 * 1.12 ** np.arange(24.0))
    assert model.constants_ == pytest.approx({"A": 5, "k": np.log(1.12)})
    assert FormulaRegressor("Hill(time)").fit(X.assign(other=1.0), X.time / (2 + X.time)).constants_[
        "EC50"
    ] == pytest.approx(2)


def test_a_step_is_placed_between_the_right_rows():
    x = np.linspace(0, 10, 1001)
    model = FormulaRegressor("a + b*step(x0 - c)").fit(x[:, None], (x > 4.005) + np.resize(NOISE, 1001))
    assert model.constants_["c"] == pytest.approx(4.005)
    assert model.intervals()["c"] == pytest.approx((4, 4.01), abs=1e-3)


@pytest.mark.parametrize(
    ("formula", "names"),
    [("a*b*time + c", ("a", "b")), ("V*time/(K + time)", ("V", "K")), ("a*time + 0*b", ("b",))],
)
def test_constants_that_the_data_cannot_separate_are_named(formula, names):
    with pytest.warns(IdentifiabilityWarning, match=" and ".join(names)):
        model = FormulaRegressor(formula).fit(X, X.time + NOISE)
    assert model.results_[0].inseparable == names


def test_gaps_and_gross_errors_are_left_out_unless_the_fit_is_plain():
    rows, y = X.assign(time=X.time.mask(X.index == 3)), DECAY.mask(X.index == 9, 50)
    with pytest.warns(OutlierWarning):
        model = FormulaRegressor("A*exp(-k*time) + c").fit(rows, y)
    assert (model.outliers_.tolist(), model.constants_["k"]) == ([9], pytest.approx(0.4, abs=0.03))
    assert FormulaRegressor("a*time + b", **PLAIN).fit(rows, y).summary().design.rows == 39


def test_without_spare_rows_the_errors_are_unknown():
    assert np.isnan(FormulaRegressor("a*time + b").fit(X[:2], DECAY[:2]).standard_errors_["a"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"formula": "a*time/(b + tme)"}, "'tme' is not a column.*Did you mean 'time'"),
        ({"formula": "a*Time"}, "Did you mean 'time'"),
        ({"formula": "a*t"}, "reads none of the columns time"),
        ({"formula": "Michaelis Menton"}, "similar name: Michaelis-Menten"),
        ({"formula": "a*f(time)"}, "template="),
        ({"formula": "a*log(time)"}, "undefined on some rows"),
        ({"formula": "+".join(f"a{i}*time^{i}" for i in range(240))}, "240 constants.*limits are 64"),
        ({"start": {"z": 1}}, "start names 'z', but the constants are slope, intercept"),
        ({"start": {"slope": 5}, "bounds": {"slope": (0, 1)}}, "outside its bounds"),
        ({"bounds": {"slope": (1, 0)}}, r"must be \(low, high\)"),
        ({"fixed": [1]}, "must map the names"),
    ],
)
def test_faults_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        FormulaRegressor(**options).fit(X, DECAY)


def test_a_name_that_marks_a_value_of_a_column_is_a_constant():
    assert list(FormulaRegressor("a*(time - time0)").fit(X, DECAY).constants_) == ["a", "time0"]
    assert "tim" in FormulaRegressor("a*time + tim", start={"tim": 1}).fit(X, DECAY).constants_


def test_the_summary_says_whether_a_search_does_better():
    right, wrong = (
        FormulaRegressor(one).fit(X, DECAY).summary() for one in ("A*exp(-k*time) + c", "a*time + b")
    )
    assert "A search found nothing clearly better." in right.notes
    assert "clearly better equation" in wrong.cautions[0]
    assert "exponential approach" in wrong.cautions[0]
    assert "search" not in str(FormulaRegressor("a*time + b", search=False).fit(X, DECAY).summary())


def test_later_changes_to_the_table_do_not_reach_the_profiles():
    rows, y = X.to_numpy(copy=True), DECAY.to_numpy(copy=True)
    first, second = (FormulaRegressor("A*exp(-k*x0) + c").fit(rows, y) for _ in range(2))
    expected = first.intervals()
    rows[:], y[:] = 0, 0
    assert pickle.loads(pickle.dumps(second)).intervals() == expected


def test_a_series_gets_wider_errors():
    drift = np.convolve(np.random.default_rng(1).normal(size=429), np.ones(30), "valid")
    x = np.arange(400.0)[:, None]
    plain, series = (
        FormulaRegressor("a*x0 + b", rows=rows).fit(x, x[:, 0] + drift) for rows in ("independent", "auto")
    )
    assert series.standard_errors_["a"] > 2 * plain.standard_errors_["a"]


def test_constants_get_their_units():
    model = FormulaRegressor("A*exp(-k*time) + c", units={"time": "s"}, target_unit="V").fit(X, DECAY)
    assert [row.unit for row in model.summary().constants] == ["V", "1/s", "V"]


@pytest.mark.parametrize("model", [FormulaRegressor("a*time + b"), BeamFeatRegressor()])
def test_several_targets_get_an_equation_each(model, tmp_path):
    y = pd.DataFrame({"up": 2 * X.time + 1 + NOISE, "down": (9 - 3 * X.time + NOISE).mask(X.index < 5)})
    model.fit(X, y).save(tmp_path / "both.json")
    loaded = lawsmith.load(tmp_path / "both.json")
    np.testing.assert_allclose(loaded.predict(X), np.column_stack([2 * X.time + 1, 9 - 3 * X.time]), atol=0.1)
    assert list(loaded.sympy()) == list(loaded.summary()) == ["up", "down"]
    assert loaded.for_target("down").equation() == loaded.equation().splitlines()[1]
    assert loaded.predict_interval(X)[0].shape == (40, 2)
    with pytest.raises(ValueError, match="for_target"):
        loaded.plot_curve(X, y)
    loaded.report(X, y, tmp_path / "both.html")
    assert (tmp_path / "both.html").read_text().count("How well it fits") == 2


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks(
    [FormulaRegressor("a*x0 + b")],
    expected_failed_checks=lambda _: {
        "check_regressors_train": "the formula does not describe that table",
        "check_dataframe_column_names_consistency": "the formula names its columns",
    },
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)
