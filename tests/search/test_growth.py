import numpy as np
import pytest
from sklearn.datasets import make_friedman1

from lawsmith import _core
from lawsmith.expression.numeric import evaluate
from lawsmith.limits import Limits
from lawsmith.split.rows import Rows

X, Y = make_friedman1(1400, noise=1.0, random_state=0)


def grown(X, y, weights=None, ranges=None, limits=None, threads=1):
    ranges = np.column_stack([X.min(axis=0), X.max(axis=0)]) if ranges is None else ranges
    return _core.grow(
        Rows(X, y, weights).for_core("normal"), ranges.tolist(), limits or Limits(), 1.0, None, threads
    )


def r2(equation, X, y):
    return 1 - np.mean((evaluate(equation.expression(), X) - y) ** 2) / y.var()


def test_it_predicts_a_smooth_surface_and_offers_a_plane_too():
    best, linear = grown(X[:400], Y[:400])
    assert r2(best, X[400:], Y[400:]) > 0.94
    assert len(best.expression().terms) <= 16
    assert all(isinstance(base, int) for base, _ in linear.expression().factors())


def test_threads_change_nothing():
    one, two = (grown(X[:200], Y[:200], threads=threads)[0].expression() for threads in (1, 2))
    assert one == two


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_rescaling_changes_only_the_constants(scale):
    skewed = np.exp(4 * X[:200])
    plain, scaled = grown(skewed, Y[:200])[0], grown(skewed * scale, Y[:200] / scale)[0]
    expected = evaluate(plain.expression(), skewed)
    np.testing.assert_allclose(evaluate(scaled.expression(), skewed * scale) * scale, expected, rtol=1e-6)


@pytest.mark.parametrize(
    "options",
    [
        {"max_inputs": 1},
        {"max_depth": 1},
        {"unary_ops": [], "binary_ops": ["mul"], "fitted_ops": []},
        {"unary_ops": ["abs"]},
        {"unary_ops": ["log"]},
        {"binary_ops": ["mul", "add"]},
    ],
)
def test_it_keeps_to_the_limits(options):
    limits = Limits(**options)
    best = grown(X[:300], Y[:300], limits=limits)[0]
    assert limits.allows(best.expression())
    assert r2(best, X[300:], Y[300:]) > 0.65


def test_it_is_defined_on_the_whole_range_and_skips_an_empty_one():
    x = np.exp(5 * X[:200, :2])
    best = grown(x, np.log(x).sum(axis=1), ranges=np.array([[0.0, 150], [0, 0]]))[0].expression()
    assert best.columns() == [0]
    assert np.isfinite(evaluate(best, np.zeros((1, 2)))).all()


def test_rows_of_weight_zero_are_ignored():
    y, weights = np.append(Y[:200], 1e6), np.append(np.ones(200), 0)
    ranges = np.array([[0.0, 1]] * 10)
    expected = grown(X[:200], Y[:200], ranges=ranges)[0].expression()
    assert grown(X[:201], y, weights, ranges)[0].expression() == expected


def test_a_wide_table_keeps_its_telling_columns():
    wide = np.random.default_rng(0).normal(size=(200, 400))
    assert {7, 399} <= set(grown(wide, wide[:, 7] + np.abs(wide[:, 399]))[0].expression().columns())


def test_nothing_grows_where_nothing_varies():
    assert grown(X[:50], np.ones(50)) == grown(np.ones((50, 2)), Y[:50]) == []


def test_a_grown_equation_can_be_pruned_and_refitted():
    linear = grown(X[:200], X[:200, 0] + 2 * X[:200, 1])[1]
    place = [term.columns() for term in linear.expression().terms].index([0])
    assert 0 not in linear.without(place, None).expression().columns()
    y = 5 * X[:, 0] - X[:, 1]
    assert r2(linear.refitted(Rows(X, y).for_core("normal")), X, y) > 0.9999


def test_a_term_can_lose_one_of_its_columns():
    best = grown(X[:400], Y[:400])[0]
    place, term = next((j, term) for j, term in enumerate(best.expression().terms) if len(term.columns()) > 1)
    gone, *kept = term.columns()
    assert best.without(place, gone).expression().terms[place].columns() == kept


def test_a_skewed_column_is_curved_where_its_logarithm_is_forbidden():
    x = np.exp(3 * X[:300, :1])
    y = np.tanh(x[:, 0] - 5) + 0.01 * X[:300, 9]
    assert r2(grown(x, y, limits=Limits(unary_ops=("tanh",)))[0], x, y) > 0.999


def test_the_log_odds_of_separable_classes_stay_finite():
    classes = X[:200, 0] > 0.5
    rows = Rows(X[:200], classes.astype(float)).for_core("logistic")
    odds = evaluate(_core.grow(rows, [[0.0, 1.0]] * 10, Limits(), 1.0, None, 1)[0].expression(), X[:200])
    assert np.mean((odds > 0) == classes) > 0.98
    assert np.abs(odds).max() < 1000


@pytest.mark.parametrize("binary_ops", [("mul", "add"), ("mul", "sub")])
def test_fitting_flips_no_sign_into_a_forbidden_operator(binary_ops):
    limits, x = Limits(binary_ops=binary_ops), X[:300, :2] - 0.5
    sign = 1 if "add" in binary_ops else -1
    allowed, forbidden = (np.tanh(4 * x @ [1, by]) + 0.1 * X[:300, 9] for by in (sign, -sign))
    refitted = grown(x, allowed, limits=limits)[0].refitted(Rows(x, forbidden).for_core("normal"))
    assert limits.allows(refitted.expression())
    assert limits.allows(grown(x, forbidden, limits=limits)[0].expression())
