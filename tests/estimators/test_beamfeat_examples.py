"""The examples of beamfeat's page on search options, with the answers that they should get."""

import numpy as np
import pytest
import sympy as sp

from lawsmith import BeamFeatRegressor

FITTED = ("exp_scaled", "pow", "inv_shift", "log_shift", "sign_shift")


def product():
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 6, (400, 4))
    return X, X[:, 0] * X[:, 1] + rng.normal(0, 0.05, 400)


@pytest.mark.parametrize("options", [{"max_depth": 2, "beam_width": 25}, {"n_jobs": -1}])
def test_a_product(options):
    assert BeamFeatRegressor(random_state=0, **options).fit(*product()).equation() == "y = x0*x1"


def test_units():
    X = product()[0][:, :3]
    model = BeamFeatRegressor(units={"x0": "kg", "x1": "m", "x2": "s"}, random_state=0)
    assert model.fit(X, X[:, 0] * X[:, 1] / X[:, 2]).equation() == "y = x0*x1/x2"
    assert sum(depth.n_rejected_units for depth in model.search_result_.trace) > 0


def test_a_constant_inside_an_expression():
    rng = np.random.default_rng(0)
    X = rng.uniform(0.1, 1.0, (500, 2))
    y = np.exp(-(X[:, 0] ** 2) / 2) + rng.normal(0, 1e-3, 500)
    assert BeamFeatRegressor(max_depth=2, random_state=0).fit(X, y).to_sympy() == [
        sp.sympify("exp(-x0**2/2)")
    ]
    plain = BeamFeatRegressor(max_depth=2, fitted_ops=()).fit(X, y)
    assert not any(feature.free_constants() for feature in plain.features_)


@pytest.mark.parametrize("slots", [0, 3])
def test_a_product_of_centred_columns(slots):
    rng = np.random.default_rng(3)
    X = rng.uniform(-1, 1, (400, 10))
    y = X[:, 0] * X[:, 1] * X[:, 2] + rng.normal(0, 0.01, 400)
    assert BeamFeatRegressor(max_depth=2, beam_width=10, magnitude_slots=slots).fit(X, y).formulas() == [
        "x0*x1*x2"
    ]


@pytest.mark.parametrize("options", [{"residual_slots": 0}, {"residual_slots": 10, "parsimony_alpha": 0.05}])
def test_a_weak_term_beside_a_dominant_one(options):
    rng = np.random.default_rng(1)
    X = rng.uniform(1, 5, (2000, 4))
    signal = X[:, 0] * X[:, 1] / X[:, 2] + 0.5 * np.log(X[:, 3])
    y = signal + rng.normal(0, 0.1 * np.std(signal), 2000)
    assert BeamFeatRegressor(random_state=0, **options).fit(X, y).formulas() == ["x0*x1/x2", "log(x3)"]


@pytest.mark.parametrize("slots", [0, 10])
def test_a_switch_at_a_threshold(slots):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.uniform(-2, 2, (1000, 2)), rng.uniform(1, 5, (1000, 3))])
    law = np.where(X[:, 0] > 0.7, 2.0, -1.0) * X[:, 2] + X[:, 1]
    model = BeamFeatRegressor(random_state=0, fitted_ops=FITTED, residual_slots=slots)
    model.fit(X, law + rng.normal(0, 0.3, 1000))
    assert model.expression_.columns() == [0, 1, 2]
    assert model.score(X, law) > 0.9999
