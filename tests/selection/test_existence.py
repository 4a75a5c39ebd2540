import numpy as np
import pytest

from lawsmith import BeamFeatRegressor, NoDiscoveriesWarning
from lawsmith.fit.likelihood import NORMAL
from lawsmith.selection.existence import existence_p_value
from lawsmith.split.rows import Rows

X = np.array([0.3, 0.9, 2.5, 6, 15, 40])[:, None]


def test_six_rows_show_a_curve_that_only_rises():
    assert existence_p_value(Rows(X, X[:, 0] / (3 + X[:, 0])), 0, NORMAL) < 0.01


def test_the_level_holds_on_six_rows():
    draws = np.random.default_rng(0).standard_normal((300, 6))
    assert np.mean([existence_p_value(Rows(X, y), 0, NORMAL) < 0.1 for y in draws]) <= 0.1


def test_a_table_that_is_sorted_by_eye_gives_its_line():
    rng = np.random.default_rng(0)
    x = np.sort(rng.uniform(0, 2, 32)) + 0.05 * rng.standard_normal(32)
    model = BeamFeatRegressor().fit(x[:, None], 470 * x + 170 * rng.standard_normal(32))
    assert model.formulas() == ["x0"]


def test_the_best_equation_that_failed_is_shown_first():
    y = [5.1, 4.2, 6.3, 5.0, 6.6, 5.9]
    with pytest.warns(NoDiscoveriesWarning):
        summary = str(BeamFeatRegressor().fit(X, y).summary())
    assert summary.startswith("No equation passed the tests. The best was y = ")
    assert "p-value" in summary.split("\n\n")[0]


def test_the_runs_of_a_small_factorial_are_independent():
    rng = np.random.default_rng(0)
    dose, kind = np.repeat([[0.5, 1, 2, 0.5, 1, 2], [0, 0, 0, 1, 1, 1]], 10, axis=1)
    y = 19 * np.sqrt(dose) - 3.5 * kind + 3.7 * rng.standard_normal(60)
    assert 0 in BeamFeatRegressor().fit(np.column_stack([dose, kind]), y).expression_.columns()


def test_copies_of_rows_let_no_equation_pass_through_noise():
    rng = np.random.default_rng(0)
    with pytest.warns(NoDiscoveriesWarning):
        BeamFeatRegressor().fit(rng.random((8, 20)).repeat(3, axis=0), rng.normal(size=8).repeat(3))
