import numpy as np
import pytest

from lawsmith.expression.numeric import evaluate, jacobian
from lawsmith.expression.parse import parse
from lawsmith.fit.constants import fit
from lawsmith.fit.likelihood import LOGISTIC, NORMAL
from lawsmith.split.rows import Rows

NAMES = ["x", "z"]


def started(text, *values):
    return parse(text, NAMES).expression.unnamed().with_free_values(values)


@pytest.fixture
def X():
    return np.random.default_rng(0).uniform(0.5, 3, (1201, 2))


def test_threads_change_neither_values_nor_constants():
    X = np.random.default_rng(0).uniform(0.5, 3, (70_000, 2))
    start, y = started("a*x^b", 1, 1), X[:, 0] ** 1.5 + X[:, 1]
    assert np.array_equal(evaluate(start, X, threads=2), evaluate(start, X))
    assert fit(start, Rows(X, y), threads=2).expression == fit(start, Rows(X, y)).expression


@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
def test_constants_are_fitted_at_any_scale(X, scale):
    y = scale * 3 * X[:, 0] ** 1.3 * np.exp(-0.4 * X[:, 1])
    fitted = fit(started("a*x^b*exp(c*z)", scale, 1, -0.1), Rows(X, y))
    assert fitted.expression.free_constants() == pytest.approx([3 * scale, 1.3, -0.4], rel=1e-9)
    slopes = jacobian(fitted.expression, X)[1]
    assert fitted.information == pytest.approx(slopes.T @ slopes, rel=1e-6)


def test_a_row_of_weight_zero_may_be_undefined(X):
    y, weights = 2 * np.log(X[:, 0]), np.ones(len(X))
    X[5, 0], weights[5] = -1, 0
    assert fit(started("a*log(x)", 1), Rows(X, y, weights)).expression.free_constants() == pytest.approx([2])
    assert fit(started("a*log(x)", 1), Rows(X, y)).loss == np.inf


def test_the_logistic_deviance_is_least_at_the_true_odds(X):
    chances = 1 / (1 + np.exp(3 - 2 * X[:, 0]))
    fitted = fit(started("a*x + b", 0.1, 0.1), Rows(X, chances), LOGISTIC)
    assert fitted.expression.free_constants() == pytest.approx([2, -3], rel=1e-5)


@pytest.mark.parametrize(("additive", "proportional"), [(0.3, 0), (0, 0.05), (0.3, 0.05)])
def test_the_noise_and_a_gross_error_are_found(additive, proportional):
    rng = np.random.default_rng(0)
    fitted = 10 ** rng.uniform(-1, 2, 2000)
    deviation = np.hypot(additive, proportional * fitted)
    y = fitted + deviation * rng.standard_normal(2000)
    y[7] += 100 * deviation[7]
    noise = NORMAL.noise(Rows(fitted[:, None], y), fitted)
    assert np.hypot(noise.additive, noise.proportional * fitted) == pytest.approx(deviation, rel=0.3)
    assert list(noise.outliers) == [7] == list(np.flatnonzero(noise.weights == 0))


def test_a_parameter_has_one_value_wherever_it_stands(X):
    y = np.exp(-0.7 * X[:, 0]) + 0.72 * X[:, 1]
    fitted = fit(parse("exp(-k*x) + k*z", NAMES).expression, Rows(X, y))
    (k,) = fitted.expression.free_constants()
    assert 0.7 < k < 0.73
    assert evaluate(fitted.expression, X) == pytest.approx(np.exp(-k * X[:, 0]) + k * X[:, 1])
