import numpy as np
import pytest

from lawsmith import BeamFeatRegressor, TimeLimitWarning

RNG = np.random.default_rng(0)
X = RNG.uniform(1, 5, (200, 3))
NOISE = RNG.standard_normal(200)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("fit_intercept", "yes"),
        ("target_fdr", 0),
        ("target_fdr", "0.1"),
        ("selection_holdout", 1.0),
        ("selection_correction", "holm"),
        ("certify_test", None),
        ("parsimony", "backward"),
        ("parsimony_alpha", 2),
        ("parsimony_tol", -1),
        ("on_no_discoveries", "ignore"),
        ("effort", float("nan")),
        ("effort", 1e9),
        ("max_time", -1),
        ("max_depth", 50),
        ("beam_width", 10**9),
        ("max_search_rows", 0),
        ("unary_ops", ["tangent"]),
        ("guesses", 3),
        ("selector", "lasso"),
        ("n_jobs", 0),
    ],
)
def test_an_unusable_value_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        BeamFeatRegressor(**{name: value}).fit(X, NOISE)


@pytest.mark.parametrize(
    ("groups", "message"),
    [(np.arange(199), "each of 200 rows"), ([None, *range(199)], "row 0"), (["a"] * 200, "only one label")],
)
def test_unusable_groups(groups, message):
    with pytest.raises(ValueError, match=message):
        BeamFeatRegressor().fit(X, NOISE, groups=groups)


def test_a_guess_reaches_what_a_brief_search_does_not():
    y = 2.2 * np.tanh(0.3 * X[:, 0] / X[:, 1]) * np.log(0.7 + X[:, 2] * X[:, 1]) + 1e-3 * NOISE
    model = BeamFeatRegressor(effort=0.01, guesses=["a*tanh(b*x0/x1)*log(c + x2*x1)"]).fit(X, y)
    assert sorted(np.abs(model.expression_.free_constants())) == pytest.approx([0.3, 0.7, 2.2], rel=0.01)


def test_a_time_limit_returns_the_best_so_far_and_says_so():
    y = np.sin(X[:, 0] * X[:, 1]) + np.abs(X[:, 2] - 3) + X[:, 0]
    with pytest.warns(TimeLimitWarning):
        model = BeamFeatRegressor(effort=1000, max_time=0.1).fit(X, y)
    assert model.timed_out_
    assert model.formulas()
    assert "max_time" in str(model.summary())


def test_columns_are_converted_before_they_are_added():
    y = X[:, 0] + X[:, 1] / 100
    model = BeamFeatRegressor(units=["m", "cm", "s"], target_unit="m").fit(X, y)
    assert model.formulas() == ["x0", "x1"]
    np.testing.assert_allclose(model.coef_, [1, 0.01])


def test_a_constant_may_carry_a_unit():
    y = 3.3 * X[:, 0] * np.exp(-X[:, 2] / 2.7) + 1e-3 * NOISE
    model = BeamFeatRegressor(units=["m", "kg", "s"], target_unit="m").fit(X, y)
    assert [one.unit for one in model.summary().constants if not one.exact] == ["", "1/s"]


def test_celsius_is_shifted_to_kelvin():
    table = X * [20, 1, 1]
    y = 8.314 * (table[:, 0] + 273.15) * table[:, 1] / table[:, 2]
    model = BeamFeatRegressor(units=["degC", "mol", "m**3"], target_unit="Pa").fit(table, y)
    assert model.equation() == "y = 8.314*x1*(x0 + 273.15)/x2"
