from typing import NamedTuple

import numpy as np
import pytest
import sympy as sp
from scipy.special import erf, expit

from lawsmith import BeamFeatRegressor, _core
from lawsmith.expression.numeric import evaluate
from lawsmith.expression.parse import parse
from lawsmith.expression.text import to_text
from lawsmith.expression.tree import Sum
from lawsmith.limits import Limits

NAMES = list("abcdefgh")


def table(law, ranges, noise=1e-4, rows=400):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.uniform(low, high, rows) for low, high in ranges])
    y = sp.lambdify(sp.symbols(NAMES[: len(ranges)]), sp.sympify(law), "numpy")(*X.T)
    return X, y + noise * y.std() * rng.standard_normal(rows)


class Found(NamedTuple):
    shortlist: list[Sum]
    timed_out: bool
    lawlike: bool
    work: float
    led: dict[str, bool]


def search(X, y, weights=None, likelihood="normal", disabled=(), **given):
    options = {"pieces": [], "starts": [], "limits": Limits(), "intercept": None, "effort": 1.0}
    options |= {"max_time": None, "seed": 0, "threads": 2, "progress": None, **given}
    found, led = _core.search_equations_without((X, y, weights, likelihood), options, list(disabled))
    return Found(*found, dict(led))


def best(X, y, **options):
    return to_text(search(X, y, **options).shortlist[0], NAMES, 2)


def form(expression):
    return expression.map(constant=lambda c: c._replace(value=1.0) if c.free else c)


POSITIVE, SIGNED = (1, 4), (-2, 2)
#: Each law is written as it should be printed, to two digits.
LAWS = {
    "wide power law": ("3*a*b^2*sqrt(c)/(d*e^3*f)", [POSITIVE] * 6),
    "exponent that is not round": ("1.7*a^0.83*b^0.41", [(1, 90)] * 2),
    "linear": ("3*a - 7*b + 1.2", [POSITIVE] * 2),
    "polynomial": ("1.5*a^3 - 4*a^2 + 3*a", [SIGNED]),
    "both signs": ("3*a*b*c + 7*d", [SIGNED] * 4),
    "factored": ("3*a*b*(c + d)", [POSITIVE] * 4),
    "saturation": ("12*a/(a + 5)", [(0.2, 40)]),
    "root of a sum": ("3*sqrt(a^2 + b^2 + c^2)", [POSITIVE] * 3),
    "difference inside a function": ("3*c*cos(a - b)", [POSITIVE] * 3),
    "several inner constants": ("2.4*exp(-0.3*a)*cos(3.1*a + 0.6)", [(0, 10)]),
    "two rates": ("8*exp(-1.3*a) + 2.5*exp(-0.11*a)", [(0, 20)]),
    "peak on a slope": ("1.4*a + 8*exp(-1.3*(a - 3.2)^2)", [(0, 7)]),
    "column as an exponent": ("3*c*a^b", [POSITIVE] * 3),
    "arcsine": ("3*asin(a*b)", [(0.1, 0.99)] * 2),
    "one index of many columns": ("3*e*tanh(a*b/(c*d))", [POSITIVE] * 5),
    "wave across two columns": ("3*sin(1.7*a + 2.3*b + 0.4)", [SIGNED] * 2),
    "wave of a product": ("3*sin(7.3*a*b/c)", [(1, 2)] * 3),
    "smaller of two": ("3*c*min(a, b)", [POSITIVE] * 3),
    "larger of two": ("3*c*max(a, b)", [POSITIVE] * 3),
    "rounded corner": ("a + b + sqrt(c^2 + (a - b)^2)", [(-5, 5)] * 3),
    "fast wave": ("3*sin(7.3*a)", [(-30, 30), (-30, 30)]),
}


@pytest.mark.parametrize(("law", "ranges"), LAWS.values(), ids=LAWS)
def test_each_kind_of_law_is_found_and_spelled_plainly(law, ranges):
    assert best(*table(law, ranges)) == law


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_rescaling_changes_only_the_constants(scale):
    X, y = table("3*a*exp(-0.7*b/c)", [POSITIVE] * 3)
    plain, scaled = (search(X * [1, by, 1], y * by).shortlist[0] for by in (1, scale))
    assert form(plain) == form(scaled)


@pytest.mark.parametrize("law", ["a*b*sin(c)", "a/(b + c)", "a*exp(-b/c)", "a*b/(c + 1)"])
def test_a_short_law_in_arbitrary_units_ends_the_search_at_once(law):
    X, y = table(law, [(1, 5)] * 3, noise=1e-3)
    found = search(X * [3e3, 7e-4, 5e2], y)
    assert found.work == 0
    assert np.std(y - evaluate(found.shortlist[0], X * [3e3, 7e-4, 5e2])) < 1.1e-3 * y.std()


@pytest.mark.parametrize("law", ["12*a/(a + 5) + b", "b*exp(-0.3*a)", "sqrt(a + 2*b)"])
def test_a_small_table_gives_the_same_curve_in_any_units(law):
    X, y = table(law, [(1, 9)] * 2, noise=0.1, rows=30)
    plain, scaled = (evaluate(search(X * by, y).shortlist[0], X * by) for by in (1, [370, 2e-3]))
    np.testing.assert_allclose(plain, scaled, rtol=1e-3)


def test_a_few_huge_rows_do_not_make_the_constant_exact():
    X, y = table("a*exp(60/b^4)", [POSITIVE] * 2, noise=0)
    assert search(X, y).shortlist[0].columns() == [0, 1]


def test_rows_that_a_column_singles_out_are_a_step():
    X, y = table("2*a", [(1, 5)] * 3, noise=0.1)
    regime = X[:, 1] > 4.9
    model = BeamFeatRegressor().fit(X, y + 20 * regime)
    assert "[x1 > 4." in model.equation()
    np.testing.assert_array_equal(model.predict(X) - y > 10, regime)


def test_a_hinge_is_found_at_its_place():
    X, y = table("3*b + 5*max(a - 2.7, 0)", [POSITIVE] * 2)
    assert "max(a - 2.7, 0)" in best(X, y)


def test_a_ratio_needs_no_constant_below_the_bar():
    X, y = table("2*a - 0.3*a^2 + a*b^2/(b + 0.7*a)", [(1, 20)] * 2, noise=0)
    np.testing.assert_allclose(evaluate(search(X[:300], y[:300]).shortlist[0], X), y, atol=1e-7)


@pytest.mark.parametrize(("curve", "noise", "count"), [(erf, 1e-4, 1), (np.tanh, 1e-4, 0), (erf, 0.2, 0)])
def test_erf_is_listed_only_where_it_is_told_apart_and_best(curve, noise, count):
    X, _ = table("a", [(-2, 4)])
    y = 5 + 3 * curve(0.8 * X[:, 0] - 0.9) + noise * np.random.default_rng(1).standard_normal(len(X))
    has_erf = ["erf" in to_text(one, NAMES, 2) for one in search(X, y).shortlist]
    assert sum(has_erf) == has_erf[0] == count


def test_classes_are_searched_without_the_large_dictionaries():
    X, odds = table("2*a*b/c - 5", [POSITIVE] * 3, rows=1000)
    y = (np.random.default_rng(1).random(len(X)) < expit(odds)).astype(float)
    found = search(X, y, likelihood="logistic")
    assert found.work == 0
    assert found.shortlist[0].columns() == [0, 1, 2]


def test_a_component_that_is_switched_off_takes_no_part():
    X, y = table("3*c*min(a, b)", [POSITIVE] * 3)
    name = "min and max of two columns"
    assert search(X, y).led[name]
    assert not search(X, y, disabled=[name]).led[name]


def test_gross_errors_and_rows_without_weight_are_ignored():
    X, y = table("3*a*b/(c + 1.7)", [POSITIVE] * 3)
    weights = np.ones(len(y))
    y[0] *= 100
    y[100:200], weights[100:200] = 5, 0
    assert best(X, y, weights=weights) == "3*a*b/(c + 1.7)"


def test_the_result_does_not_depend_on_threads():
    X, y = table("a/(1 + 0.3*b^2) + sin(c)", [POSITIVE] * 3, noise=0.05)
    assert search(X, y, threads=1) == search(X, y, threads=2)


def test_noise_gives_the_constant_after_little_work():
    rng = np.random.default_rng(0)
    found = search(rng.uniform(1, 5, (400, 4)), rng.standard_normal(400))
    assert found.shortlist[0].columns() == []
    assert found.work < 8
    assert not found.lawlike


def test_the_shortlist_runs_from_the_best_equation_down_to_the_constant():
    X, y = table("a/(1 + 0.3*b^2) + sin(c)", [POSITIVE] * 3)
    shortlist = search(X, y).shortlist
    assert len(shortlist) > 3
    assert np.std(y - evaluate(shortlist[0], X)) < 1.1e-4 * y.std()
    assert shortlist[-1].columns() == []


@pytest.mark.parametrize(
    "given",
    [
        {"fitted_ops": ()},
        {"unary_ops": ("log",), "fitted_ops": ()},
        {"max_inputs": 1},
        {"max_depth": 1},
        {"binary_ops": ("mul",)},
    ],
)
def test_limits_bind_every_equation(given):
    limits = Limits(**given)
    found = search(*table("a*exp(-0.7*b/c)", [POSITIVE] * 3, noise=0.1, rows=150), limits=limits)
    assert all(map(limits.allows, found.shortlist))
    assert found.shortlist[0].columns()


def test_effort_buys_work_and_time_cuts_it_short():
    X, y = table("a*b", [POSITIVE] * 2, noise=0.05)
    assert search(X, y, effort=3).work > search(X, y).work
    hurried = search(X, y, effort=100, max_time=1e-6)
    assert hurried.timed_out
    assert hurried.shortlist[0].columns() == [0, 1]


def test_a_start_from_another_proposer_is_refitted():
    X, y = table("730/(1 + exp(-0.08*(a - 1975)))", [(1900, 2020)])
    start = parse("700.0/(1 + exp(-0.07*(a - 1970.0)))", NAMES).expression
    start = start.freed([i for i, (one, _) in enumerate(start.constants()) if abs(one.value) != 1])
    found = search(X, y, starts=[start], max_time=1e-6).shortlist[0]
    assert np.std(y - evaluate(found, X)) < 2e-4 * y.std()


def test_a_noisy_law_of_two_terms_on_a_wide_table_needs_no_growth():
    assert search(*table("a*b/c + log(d)/2", [(1, 5)] * 8, noise=0.1, rows=3000)).lawlike
