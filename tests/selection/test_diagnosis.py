import numpy as np

from lawsmith.expression.parse import parse
from lawsmith.fit.constants import as_fitted
from lawsmith.fit.likelihood import NORMAL
from lawsmith.selection.diagnosis import leaves_a_pattern
from lawsmith.split.rows import Rows

X = np.random.default_rng(0).uniform(1, 5, (400, 2))
NOISE = np.random.default_rng(1).standard_normal(400)


def judged(text, y):
    rows = Rows(X, y)
    return as_fitted(parse(text, ["a", "b"]).expression.unnamed(), rows, NORMAL), rows


def test_only_a_missing_effect_that_matters_is_a_pattern():
    missing = (X[:, 1] - 3) ** 2 - 4 / 3
    assert not leaves_a_pattern(*judged("a", X[:, 0] + NOISE))
    assert leaves_a_pattern(*judged("a", X[:, 0] + NOISE + 0.4 * missing))
    assert not leaves_a_pattern(*judged("a", X[:, 0] + 1e-3 * missing))
