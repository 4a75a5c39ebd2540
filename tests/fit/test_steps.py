import numpy as np
import pytest

from lawsmith import BeamFeatRegressor


def test_a_step_has_the_errors_of_two_means_and_lies_between_two_rows():
    x = np.arange(40.0)
    y = 3.3 * (x > 17) + 1.4 + 0.1 * np.random.default_rng(0).standard_normal(40)
    summary = BeamFeatRegressor().fit(x[:, None], y).summary()
    jump, place, _ = summary.constants
    assert jump.standard_error == pytest.approx(summary.rmse * np.sqrt(1 / 18 + 1 / 22), rel=0.15)
    assert (place.low, place.value, place.high) == pytest.approx((-18, -17.5, -17), abs=0.02)
