import os
import subprocess
import sys

import numpy as np
import pytest

from lawsmith.expression.numeric import evaluate
from lawsmith.expression.parse import parse
from lawsmith.expression.tree import Call, Constant, Factor, Sum, Term

NAMES = ["x", "z"]
EVERY_KERNEL = "2.5*x^1.3*exp(-z)*sin(3*x) + log(x)/sqrt(z) - tanh(z)*cos(x*z) + sinh(x)/cosh(z)"


@pytest.fixture
def X():
    return np.random.default_rng(0).uniform(0.5, 3, (1201, 2))


def test_a_row_has_one_value_alone_in_a_batch_and_in_any_layout(X):
    expression = parse(EVERY_KERNEL, NAMES).expression.unnamed()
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
from lawsmith import BeamFeatRegressor
X = np.random.default_rng(0).uniform(0.5, 3, (201, 2))
print(hashlib.sha256(_core.evaluate(parse({EVERY_KERNEL!r}, {NAMES}).expression.unnamed(), X, 1)).hexdigest())
print(BeamFeatRegressor().fit(X, 3 * X[:, 0] * np.sin(X[:, 1])).equation())
"""
    runs = [
        subprocess.Popen(
            [sys.executable, "-c", program], env=os.environ | {"LAWSMITH_SIMD": name}, stdout=subprocess.PIPE
        )
        for name in ("", "avx2", "scalar")
    ]
    (output,) = {run.communicate()[0] for run in runs}
    assert output.split()[-1] == b"3*x0*sin(x1)"


def test_undefined_and_overflowing_rows_are_nan():
    values = evaluate(
        parse("log(x) + exp(z)", NAMES).expression.unnamed(), np.array([[1.0, 0], [-1, 0], [0, 0], [1, 1e3]])
    )
    assert np.array_equal(values, [1, np.nan, np.nan, np.nan], equal_nan=True)


def test_an_expression_nested_too_deeply_is_refused(X):
    expression = parse("x", NAMES).expression.unnamed()
    for _ in range(100):
        expression = Sum((Term(Constant(1.0), (Factor(Call("sin", expression)),)),))
    with pytest.raises(ValueError, match="nest at most 64"):
        evaluate(expression, X)
