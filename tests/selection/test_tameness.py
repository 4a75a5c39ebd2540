import numpy as np
import pytest

from lawsmith.expression.numeric import evaluate
from lawsmith.expression.parse import parse
from lawsmith.selection.rows import Rows
from lawsmith.selection.tameness import MOST_NATS, UNDEFINED_NATS, wildness

SKEWED = np.random.default_rng(0).lognormal(size=(200, 3))
DENSE = np.random.default_rng(0).uniform(1, 5, (200, 3))


@pytest.mark.parametrize(
    ("text", "X", "nats"),
    [
        ("log(x)*tanh(z)", SKEWED, 0),
        ("exp(z^2)", SKEWED, MOST_NATS),
        ("exp(z)", DENSE, 0),
        (f"sqrt({SKEWED[:, 2].max() + 0.1} - z)", SKEWED, UNDEFINED_NATS),
        ("sqrt(x)", np.floor(SKEWED), 0),
    ],
)
def test_only_what_goes_wrong_where_new_rows_may_fall_is_penalised(text, X, nats):
    expression = parse(text, ["x", "w", "z"])
    assert wildness(expression, Rows(X, evaluate(expression, X))) == pytest.approx(nats, abs=1)
