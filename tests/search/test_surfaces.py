import numpy as np
import pandas as pd
import pytest

from lawsmith import BeamFeatRegressor

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.uniform(1, 9, (20, 2)), columns=["a", "b1"])
NOISE = 1 + 0.02 * rng.standard_normal(20)


@pytest.mark.parametrize(
    ("family", "y"),
    [
        ("Product of powers", 3.7 * X.a**0.62 * X.b1**0.29),
        ("Multiple linear regression", 3.7 * X.a - 1.9 * X.b1 + 41),
        ("Competitive inhibition", 37 * X.a / (2.3 * (1 + X.b1 / 3.1) + X.a)),
        ("Michaelis-Menten times a power", 37 * X.a / (2.3 + X.a) * X.b1**0.63),
    ],
)
def test_a_standard_form_in_two_columns_is_found_on_twenty_rows(family, y):
    model = BeamFeatRegressor().fit(X, y * NOISE)
    assert f"{family}: " in str(model.summary())
    assert model.predict(X) == pytest.approx(y, rel=0.04)


@pytest.mark.parametrize("seed", range(4))
def test_round_exponents_are_judged_under_proportional_noise(seed):
    rng = np.random.default_rng(seed)
    table = np.exp(rng.uniform([-1, 5.4, 0], [1.5, 6, 3], (30, 3)))
    y = 8.3 * table[:, 0] * table[:, 1] / table[:, 2] * (1 + 0.08 * rng.standard_normal(30))
    assert BeamFeatRegressor().fit(table, y).formulas() == ["x0*x1/x2"]
