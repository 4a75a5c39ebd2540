import numpy as np
import pandas as pd
import pytest
from scipy.stats import t as student

from lawsmith import BeamFeatRegressor, FormulaRegressor

X = pd.DataFrame({"conc": np.linspace(1, 10, 12)})
NOISE = np.random.default_rng(0).normal(0, 0.3, 12)
PLAIN = {"noise": "additive", "errors": "classical"}


@pytest.mark.parametrize("replicates", [1, 4])
def test_a_line_has_fiellers_interval(replicates):
    x, y = X.conc.to_numpy(), 2 * X.conc.to_numpy() + 1 + NOISE
    (slope, intercept), squares = np.polyfit(x, y, 1), 12 * x.var()
    reach = student.ppf(0.975, 10) ** 2 * np.sum((y - slope * x - intercept) ** 2) / 10
    gap = 8 - y.mean()
    roots = np.roots(
        [slope**2 - reach / squares, -2 * slope * gap, gap**2 - reach * (1 / replicates + 1 / 12)]
    )
    found = FormulaRegressor(**PLAIN).fit(X, y).solve(8, replicates=replicates).iloc[0]
    assert found.tolist() == [
        *map(pytest.approx, [(8 - intercept) / slope, *sorted(roots + x.mean())]),
        "solved",
    ]


def test_readings_without_one_solution_say_why():
    model = FormulaRegressor("quadratic").fit(X, (X.conc - 5) ** 2 + NOISE)
    found = model.solve([9, -5, np.nan, 22])
    assert found.conc[:3].isna().all()
    assert found.status[0].startswith("2 solutions: 2")
    assert found.status[1:].tolist() == [
        "no solution: the reading lies below the curve",
        "a value is missing",
        "solved",
    ]
    assert model.solve(9, within=(5, 20)).conc[0] == pytest.approx(8, abs=0.1)


def test_a_reading_near_the_plateau_has_only_a_lower_limit():
    model = BeamFeatRegressor().fit(X, 20 * X.conc / (1.3 + X.conc) + NOISE / 3)
    top = model.constants_["Vmax"]
    found = model.solve([0.985 * top, 2 * top, 0.2 * top])
    assert (found.low[0] > 10, found.high[0]) == (True, np.inf)
    assert found.status.tolist() == [
        "beyond the calibrated range",
        "no solution: the reading lies above the curve",
        "beyond the calibrated range",
    ]


def test_a_pole_is_no_solution():
    rows = pd.DataFrame({"conc": [1, 2, 3, 4, 6, 7, 8, 9.0]})
    model = FormulaRegressor("a/(conc - b)").fit(rows, 1 / (rows.conc - 5.01) + NOISE[:8] / 100)
    assert model.solve(0.5).conc[0] == pytest.approx(7, abs=0.1)


def test_other_columns_and_specimens_come_with_each_reading():
    table = pd.concat(
        [X.assign(plate="a", path=X.conc % 3 + 1), X.assign(plate="b", path=2.0)], ignore_index=True
    )
    y = table.plate.map({"a": 2, "b": 5}) * table.conc * table.path + np.tile(NOISE, 2) / 10
    model = FormulaRegressor("e*conc*path", by="plate").fit(table, y)
    found = model.solve(pd.Series([20, 20], ["p", "q"]), "conc", {"plate": ["a", "b"], "path": 2})
    assert found.conc.to_dict() == pytest.approx({"p": 5, "q": 2}, rel=0.01)
    with pytest.raises(ValueError, match="also needs 'path', 'plate'"):
        model.solve(20, "conc")
    with pytest.raises(ValueError, match="to solve for: 'conc', 'path'"):
        model.solve(20)
