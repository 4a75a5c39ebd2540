import numpy as np
import pytest

from lawsmith import BeamFeatRegressor, OutlierWarning

X = np.linspace(1, 10, 25)


def first_constants(law, noise):
    draws = np.random.default_rng(0).standard_normal((12, len(X)))
    summaries = [BeamFeatRegressor().fit(X[:, None], law + noise * draw).summary() for draw in draws]
    assert all(row.low <= row.value <= row.high for one in summaries for row in one.constants)
    return [(one.equation, one.constants[0]) for one in summaries]


def test_the_interval_of_a_slope_allows_for_an_intercept_that_was_dropped():
    dropped = [row for text, row in first_constants(2.3 * X + 0.6, 1) if text.endswith("*x0")]
    assert len(dropped) > 3
    assert np.mean([row.low < 2.3 < row.high for row in dropped]) >= 0.8


def test_the_interval_of_a_coefficient_allows_for_an_exponent_that_was_snapped():
    law = 3.7 * X**2.02
    snapped = [row for text, row in first_constants(law, 0.03 * law) if text.endswith("*x0^2")]
    assert len(snapped) > 3
    assert np.mean([row.low < 3.7 < row.high for row in snapped]) > 0.8


def test_a_tenth_of_the_rows_may_be_gross_errors():
    rng = np.random.default_rng(0)
    table = rng.uniform(1, 5, (100, 2))
    y = 2.3 * table[:, 0] / table[:, 1] * (1 + 0.01 * rng.standard_normal(100))
    y[5::10] *= 10
    with pytest.warns(OutlierWarning):
        model = BeamFeatRegressor().fit(table, y)
    assert model.formulas() == ["x0/x1"]
    assert "on the 90 of 100 rows" in " ".join(str(model.summary()).split())


def test_one_gross_error_in_eleven_rows_gets_no_pole():
    y = 0.35 * X[:11] + 4 + np.random.default_rng(0).normal(0, 0.003, 11) + 4 * (np.arange(11) == 9)
    with pytest.warns(OutlierWarning, match="Row 9"):
        assert BeamFeatRegressor().fit(X[:11, None], y).formulas() == ["x0"]
