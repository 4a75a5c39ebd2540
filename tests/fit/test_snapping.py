import math

import numpy as np
import pytest

from lawsmith.expression.parse import parse
from lawsmith.expression.text import to_text
from lawsmith.fit.constants import fit
from lawsmith.fit.snapping import snap
from lawsmith.split.rows import Rows


def snapped(text, law, noise, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(0.2, 2, (1000, 2))
    y = law(*X.T)
    y = y + noise * np.sqrt(np.mean(y**2)) * rng.normal(size=len(y))
    return snap(fit(parse(text, ["x", "z"]).expression.unnamed(), Rows(X, y)), Rows(X, y)).fit.expression


@pytest.mark.parametrize("noise", [0, 0.001])
@pytest.mark.parametrize(
    "value", [1, -0.5, 3, 2 / 3, 2 * math.pi, 1 / (4 * math.pi), 4 * math.pi / 3, 1 / math.sqrt(2 * math.pi)]
)
def test_simple_coefficients_become_exact(value, noise):
    coefficient = snapped("a*x*z", lambda x, z: value * x * z, noise).terms[0].coefficient
    assert coefficient[:2] == (pytest.approx(value, rel=1e-15), False)


def test_inner_constants_and_exponents():
    expression = snapped("1.1*z^1.4*exp(-0.4*x^2)", lambda x, z: z**1.5 * np.exp(-(x**2) / 2), 0.001)
    assert to_text(expression, ["x", "z"]) == "z^(3/2)*exp(-x^2/2)"


def test_an_exponent_that_is_not_round_stays():
    expression = snapped("a*x^0.7*z^0.3", lambda x, z: 0.023 * x**0.8 * z**0.4, 0.01)
    assert expression.free_constants() == pytest.approx([0.023, 0.8, 0.4], rel=0.01)


def test_a_near_miss_is_rejected_and_a_wide_interval_proves_nothing():
    assert snapped("a*x", lambda x, _: 0.501 * x, 0.001).free_constants()
    assert snapped("a*x", lambda x, _: 0.5 * x, 1.0).free_constants()


@pytest.mark.parametrize("noise", [0.001, 0.01, 0.1])
def test_arbitrary_numbers_are_seldom_snapped(noise):
    values = np.exp(np.random.default_rng(0).uniform(-3, 3, 200))
    exact = [
        not snapped("a*x", lambda x, _, v=v: v * x, noise, i).free_constants() for i, v in enumerate(values)
    ]
    assert np.mean(exact) <= 0.03
