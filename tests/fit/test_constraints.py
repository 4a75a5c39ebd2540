import numpy as np
import pandas as pd
import pytest
import sympy as sp
from scipy.optimize import minimize

from lawsmith import BeamFeatRegressor, FormulaRegressor, NoDiscoveriesWarning

X = pd.DataFrame({"dose": np.linspace(0, 10, 25)})
HUMP = (X.dose * np.exp(-X.dose / 7) + 0.2 + np.random.default_rng(0).normal(0, 0.1, 25)).rename("effect")


def printed(model, *columns):
    """The values of the equation as it is printed."""
    names = list(model.feature_names_in_)
    return sp.lambdify(sp.symbols(names), sp.sympify(model.equation().split("=")[1].replace("^", "**")))(
        *columns
    )


def test_a_constrained_fit_is_the_best_that_obeys():
    model = FormulaRegressor("a + b*dose + c*dose^2", constraints="increasing", noise="additive").fit(X, HUMP)
    slope_at_end = {"type": "ineq", "fun": lambda p: p[1] + 20 * p[2]}
    best = minimize(
        lambda p: np.sum((np.polyval(p[::-1], X.dose) - HUMP) ** 2), [0, 1, 0], constraints=slope_at_end
    )
    assert list(model.constants_.values()) == pytest.approx(best.x, rel=2e-3)


@pytest.mark.parametrize(
    ("constraints", "holds"),
    [
        (["increasing in dose"], lambda y: np.diff(y).min() >= 0),
        (["concave in dose", "positive"], lambda y: np.diff(y, 2).max() <= 1e-12 and y.min() >= 0),
        (["between 0.5 and 2.5"], lambda y: y.min() >= 0.5 and y.max() <= 2.5),
        (["through dose=0, effect=0", "positive"], lambda y: abs(y[0]) < 1e-3 and y.min() >= -1e-8),
    ],
)
@pytest.mark.parametrize("kind", [BeamFeatRegressor, lambda **options: FormulaRegressor("cubic", **options)])
def test_what_is_printed_obeys_over_the_stated_range(kind, constraints, holds):
    model = kind(constraints=constraints, constraint_range={"dose": (0, 30)}).fit(X, HUMP)
    assert holds(printed(model, np.linspace(0, 30, 7777)))
    assert any("grid of 4,096 points over dose from 0 to 30" in note for note in model.summary().notes)


def test_a_shape_holds_for_every_value_of_the_other_columns():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(0, 2, (200, 2)), columns=["u", "v"])
    y = table.u * (table.v - 0.3) + rng.normal(0, 0.05, 200)
    model = BeamFeatRegressor(constraints="increasing in u").fit(table, y)
    u, v = np.meshgrid(
        np.linspace(table.u.min(), table.u.max(), 50), np.linspace(table.v.min(), table.v.max(), 50)
    )
    assert np.diff(printed(model, u, v), axis=1).min() >= 0
    assert model.score(table, y) > 0.9


def test_data_that_go_the_other_way_leave_a_constant():
    with pytest.warns(NoDiscoveriesWarning):
        assert BeamFeatRegressor(constraints="increasing").fit(X, 9 - X.dose + HUMP / 9).formulas() == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"constraints": "monotone"}, "Write one like 'positive'"),
        ({"constraints": "increasing in dos"}, "Did you mean 'dose'"),
        ({"constraints": "through dose=0"}, "through dose=0, effect=0"),
        ({"constraints": ["at least 5", "at most 1"]}, "meet all the constraints"),
        ({"constraints": "positive", "constraint_range": {"dose": (5, 1)}}, r"finite \(low, high\)"),
        ({"constraint_range": {"dose": (0, 1)}}, "there are no constraints"),
    ],
)
def test_faults_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        FormulaRegressor(**options).fit(X, HUMP)
