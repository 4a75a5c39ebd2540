import numpy as np
import pytest

from lawsmith.expression.numeric import jacobian
from lawsmith.expression.parse import parse
from lawsmith.fit.constants import refit
from lawsmith.fit.likelihood import NORMAL
from lawsmith.fit.uncertainty import Linearised, normal_spread
from lawsmith.split.rows import Rows


def line(rows=2000, origin=0.0):
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 5, rows)
    return Rows(origin + x[:, None], 2.3 * x + 1.7 + 0.1 * rng.normal(size=rows))


def fitted(text, rows):
    return refit(refit(parse(text, ["x"]).expression.unnamed(), rows, NORMAL).expression, rows, NORMAL)


def errors(result, rows, exact):
    return Linearised.around(
        result.expression, exact, rows._replace(weights=result.noise.weights), NORMAL
    ).errors()


@pytest.mark.parametrize("origin", [0.0, 1e5])
def test_the_slope_has_the_textbook_standard_error(origin):
    rows = line(origin=origin)
    slope = errors(fitted("a*x + b", rows), rows, []).estimates[0]
    assert slope.standard_error == pytest.approx(0.1 / rows.X.std() / np.sqrt(2000), rel=0.05)


def test_an_exact_exponent_is_estimated_as_if_it_were_free():
    rows = line()
    exact = errors(fitted("a*x + b", rows), rows, [1]).estimates[1]
    free = errors(fitted("a*x^1.01 + b", rows), rows, []).estimates[1]
    assert exact.value == pytest.approx(free.value, abs=1e-4)
    assert exact.standard_error == pytest.approx(free.standard_error, rel=0.02)


def test_copies_of_a_row_in_one_cluster_add_no_precision():
    rows = line(300)
    copies = Rows(np.repeat(rows.X, 4, axis=0), np.repeat(rows.y, 4), None, np.arange(1200) // 4)
    once, repeated = (errors(fitted("a*x + b", table), table, []) for table in (rows, copies))
    assert repeated.estimates[0].standard_error == pytest.approx(once.estimates[0].standard_error, rel=0.1)
    assert repeated.inflation == pytest.approx(4, rel=0.2)


def test_a_small_table_has_the_textbook_prediction_interval():
    rows = line(12)
    result, x = fitted("a*x + b", rows), rows.X[:, 0]
    deviation = np.sqrt(np.sum((rows.y - result.values) ** 2) / 10)
    expected = 2.228139 * deviation * np.sqrt(1 + 1 / 12 + (9 - x.mean()) ** 2 / (12 * x.var()))
    spread, (values, slopes) = normal_spread(result), jacobian(result.expression, np.array([[9.0]]))
    assert spread.reach(values, np.linalg.norm(slopes @ spread.root), 0.95) == pytest.approx(expected)
