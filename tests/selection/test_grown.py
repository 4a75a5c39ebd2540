import numpy as np
import pandas as pd
import pytest

from lawsmith import BeamFeatRegressor, OutlierWarning

BRIEF = {"effort": 0.3}


def surface(rows, seed):
    """Seven unrelated effects, which no short law holds."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-2, 2, (rows, 9))
    y = np.tanh(3 * X[:, :3] - 1).sum(axis=1) + 2 * np.exp(-4 * X[:, 3] ** 2) + X[:, 4:7] @ [0.3, 0.4, -0.5]
    return X, y + 0.3 * rng.standard_normal(rows)


def test_a_grown_equation_is_printed_tested_and_accurate():
    model = BeamFeatRegressor(**BRIEF).fit(*surface(500, 0))
    X, y = surface(2000, 1)
    assert model.expression_.columns() == list(range(7))
    assert model.fdr_scope_ == "printed equation"
    assert model.score(X, y) > 0.95
    low, high = model.predict_interval(X, 0.9)
    assert np.mean((low < y) & (y < high)) == pytest.approx(0.9, abs=0.03)
    assert all(0 < row.standard_error < np.inf for row in model.summary().constants)


def test_a_gross_error_does_not_bend_a_grown_equation():
    X, y = surface(500, 0)
    y[17] = 300
    with pytest.warns(OutlierWarning, match="Row 17"):
        model = BeamFeatRegressor(**BRIEF).fit(X, y)
    assert model.score(*surface(2000, 1)) > 0.95


def test_gaps_in_an_idle_column_cost_a_grown_equation_no_rows():
    X, y = surface(500, 0)
    X[:100, 8] = np.nan
    model = BeamFeatRegressor(**BRIEF).fit(X, y)
    assert model.summary().design.rows == 500
    assert model.score(X, y) > 0.95


@pytest.mark.parametrize("seed", range(3))
def test_growth_leaves_a_noisy_law_alone(seed):
    rng = np.random.default_rng(seed)
    X = rng.uniform(1, 5, (300, 6))
    y = X[:, 0] * X[:, 1] / X[:, 2] * (1 + 0.3 * rng.standard_normal(300))
    assert BeamFeatRegressor().fit(X, y).formulas() == ["x0*x1/x2"]


@pytest.mark.filterwarnings("ignore::lawsmith.ExtrapolationWarning", "ignore::lawsmith.OutlierWarning")
@pytest.mark.parametrize(("name", "least"), [("ozone_la", 0.65), ("concrete", 0.84)])
def test_real_tables_are_predicted_well(shared, name, least):
    table = pd.read_csv(shared / "tables" / f"{name}.csv")
    X, y, new = table.iloc[:, :-1], table.iloc[:, -1], table.index % 4 == 0
    assert BeamFeatRegressor(**BRIEF).fit(X[~new], y[~new]).score(X[new], y[new]) > least
