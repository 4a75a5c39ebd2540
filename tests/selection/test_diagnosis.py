import numpy as np

from lawsmith.expression.parse import parse
from lawsmith.fit.constants import as_fitted
from lawsmith.selection.diagnosis import is_tame, leaves_a_pattern
from lawsmith.split.rows import Rows

X = np.random.default_rng(0).uniform(1, 5, (400, 2))
NOISE = np.random.default_rng(1).standard_normal(400)


def judged(text, y):
    rows = Rows(X, y)
    return as_fitted(parse(text, ["a", "b"]), rows, "squares"), rows


def test_only_a_missing_effect_that_matters_is_a_pattern():
    missing = (X[:, 1] - 3) ** 2 - 4 / 3
    assert not leaves_a_pattern(*judged("a", X[:, 0] + NOISE))
    assert leaves_a_pattern(*judged("a", X[:, 0] + NOISE + 0.4 * missing))
    assert not leaves_a_pattern(*judged("a", X[:, 0] + 1e-3 * missing))


def test_an_equation_that_ends_at_the_edge_of_the_data_is_not_tame():
    assert is_tame(*judged("a*log(b)", NOISE))
    assert not is_tame(*judged("sqrt(a - 0.99)", NOISE))
