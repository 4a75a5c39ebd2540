import os
import subprocess
import sys

import numpy as np
import pytest

from lawsmith.expression.numeric import MOST_WILDNESS, evaluate, fit, fit_noise, jacobian, wildness
from lawsmith.expression.parse import parse
from lawsmith.expression.tree import Call, Constant, Factor, Sum, Term

NAMES = ["x", "z"]
EVERY_KERNEL = "2.5*x^1.3*exp(-z)*sin(3*x) + log(x)/sqrt(z) - tanh(z)*cos(x*z) + sinh(x)/cosh(z)"


def started(text, *values):
    return parse(text, NAMES).with_free_constants(Constant(value, True) for value in values)


@pytest.fixture
def X():
    return np.random.default_rng(0).uniform(0.5, 3, (1201, 2))


def test_a_row_has_one_value_alone_in_a_batch_and_in_any_layout(X):
    expression = parse(EVERY_KERNEL, NAMES)
    values = evaluate(expression, X)
    read_only = X.copy()
    read_only.flags.writeable = False
    for layout in (np.asfortranarray(X), np.repeat(X, 2, axis=1)[:, ::2], X[::-1].copy()[::-1], read_only):
        assert np.array_equal(evaluate(expression, layout), values)
    assert [evaluate(expression, X[[row]])[0] for row in range(0, len(X), 50)] == list(values[::50])


def test_every_instruction_set_gives_the_same_bits_and_finds_the_law():
    program = f"""
import hashlib, numpy as np
from lawsmith import _core
from lawsmith.expression.parse import parse
from lawsmith.expression.text import to_text
from lawsmith.search.equations import search_equations
from lawsmith.limits import make_limits
X = np.random.default_rng(0).uniform(0.5, 3, (201, 2))
print(hashlib.sha256(_core.evaluate(parse({EVERY_KERNEL!r}, {NAMES}), X, 1)).hexdigest())
found = search_equations(X, 3 * X[:, 0] * np.sin(X[:, 1]), limits=make_limits())
print(to_text(found.ranked[0].expression, {NAMES}, 4))
"""
    runs = [
        subprocess.Popen(
            [sys.executable, "-c", program], env=os.environ | {"LAWSMITH_SIMD": name}, stdout=subprocess.PIPE
        )
        for name in ("", "avx2", "scalar")
    ]
    (output,) = {run.communicate()[0] for run in runs}
    assert output.split()[1] == b"3*x*sin(z)"


def test_threads_change_neither_values_nor_constants():
    X = np.random.default_rng(0).uniform(0.5, 3, (70_000, 2))
    start, y = started("a*x^b", 1, 1), X[:, 0] ** 1.5 + X[:, 1]
    assert np.array_equal(evaluate(start, X, threads=2), evaluate(start, X))
    assert fit(start, X, y, threads=2).expression == fit(start, X, y).expression


def test_undefined_and_overflowing_rows_are_nan():
    values = evaluate(parse("log(x) + exp(z)", NAMES), np.array([[1.0, 0], [-1, 0], [0, 0], [1, 1e3]]))
    assert np.array_equal(values, [1, np.nan, np.nan, np.nan], equal_nan=True)


@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
def test_constants_are_fitted_at_any_scale(X, scale):
    y = scale * 3 * X[:, 0] ** 1.3 * np.exp(-0.4 * X[:, 1])
    fitted = fit(started("a*x^b*exp(c*z)", scale, 1, -0.1), X, y)
    assert fitted.expression.free_constants() == pytest.approx([3 * scale, 1.3, -0.4], rel=1e-9)
    slopes = jacobian(fitted.expression, X)[1]
    assert fitted.information == pytest.approx(slopes.T @ slopes, rel=1e-6)


def test_a_row_of_weight_zero_may_be_undefined(X):
    y, weights = 2 * np.log(X[:, 0]), np.ones(len(X))
    X[5, 0], weights[5] = -1, 0
    assert fit(started("a*log(x)", 1), X, y, weights).expression.free_constants() == pytest.approx([2])
    assert fit(started("a*log(x)", 1), X, y).loss == np.inf


def test_the_logistic_loss_is_least_at_the_true_odds(X):
    chances = 1 / (1 + np.exp(3 - 2 * X[:, 0]))
    fitted = fit(started("a*x + b", 0.1, 0.1), X, chances, loss="logistic")
    assert fitted.expression.free_constants() == pytest.approx([2, -3], rel=1e-5)


@pytest.mark.parametrize(("additive", "proportional"), [(0.3, 0), (0, 0.05), (0.3, 0.05)])
def test_the_noise_and_a_gross_error_are_found(additive, proportional):
    rng = np.random.default_rng(0)
    fitted = 10 ** rng.uniform(-1, 2, 2000)
    deviation = np.hypot(additive, proportional * fitted)
    y = fitted + deviation * rng.standard_normal(2000)
    y[7] += 100 * deviation[7]
    noise = fit_noise(y, fitted)
    assert np.hypot(noise.additive, noise.proportional * fitted) == pytest.approx(deviation, rel=0.3)
    assert list(noise.outliers) == [7] == list(np.flatnonzero(noise.weights == 0))


def test_an_expression_nested_too_deeply_is_refused(X):
    expression = parse("x", NAMES)
    for _ in range(100):
        expression = Sum((Term(Constant(1.0), (Factor(Call("sin", expression)),)),))
    with pytest.raises(ValueError, match="nest at most 64"):
        evaluate(expression, X)


SKEWED = np.random.default_rng(0).lognormal(size=(200, 3))
DENSE = np.random.default_rng(0).uniform(1, 5, (200, 3))


@pytest.mark.parametrize(
    ("text", "rows", "nats"),
    [
        ("log(x)*tanh(z)", SKEWED, 0),
        ("exp(z^2)", SKEWED, MOST_WILDNESS),
        ("exp(z)", DENSE, 0),
        (f"sqrt({SKEWED[:, 2].max() + 0.1} - z)", SKEWED, 6),
        ("sqrt(x)", np.floor(SKEWED), 0),
    ],
)
def test_only_what_goes_wrong_where_new_rows_may_fall_is_penalised(text, rows, nats):
    expression = parse(text, ["x", "w", "z"])
    assert wildness(expression, rows, evaluate(expression, rows)) == pytest.approx(nats, abs=1)
