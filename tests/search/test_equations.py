import numpy as np
import pytest
import sympy as sp
from lawsmith.search.equations import search_equations

from lawsmith.expression.numeric import evaluate
from lawsmith.expression.parse import parse
from lawsmith.expression.text import to_text
from lawsmith.limits import make_limits

NAMES = list("abcdefgh")


def table(law, ranges, noise=1e-4, rows=400):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.uniform(low, high, rows) for low, high in ranges])
    y = sp.lambdify(sp.symbols(NAMES[: len(ranges)]), law.replace("^", "**"), "numpy")(*X.T)
    return X, y + noise * y.std() * rng.standard_normal(rows)


def search(X, y, weights=None, limits=None, **options):
    return search_equations(X, y, weights, limits=limits or make_limits(), **{"threads": 2, **options})


def best(X, y, **options):
    return to_text(search(X, y, **options).ranked[0].expression, NAMES, 2)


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
    "fast wave": ("3*sin(7.3*a)", [(-30, 30), (-30, 30)]),
}


@pytest.mark.parametrize(("law", "ranges"), LAWS.values(), ids=LAWS)
def test_each_kind_of_law_is_found_and_spelled_plainly(law, ranges):
    assert best(*table(law, ranges)) == law


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_rescaling_changes_only_the_constants(scale):
    X, y = table("3*a*exp(-0.7*b/c)", [POSITIVE] * 3)
    forms = [search(X * [1, by, 1], y * by).ranked[0].expression for by in (1, scale)]
    forms = [form.map(constant=lambda c: c._replace(value=1.0) if c.free else c) for form in forms]
    assert forms[0] == forms[1]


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
    assert found.ranked[0].expression.columns() == []
    assert found.work < 8
    assert not found.lawlike


def test_the_front_gains_with_each_rise_in_cost():
    found = search(*table("a/(1 + 0.3*b^2) + sin(c)", [POSITIVE] * 3))
    assert len(found.front) > 3
    assert all(np.diff([one.cost for one in found.front]) >= 0)
    assert all(np.diff([one.length for one in found.front]) < 0)
    assert found.front[-1] == found.ranked[0]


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
    limits = make_limits(**given)
    found = search(*table("a*exp(-0.7*b/c)", [POSITIVE] * 3, noise=0.1, rows=150), limits=limits)
    assert all(limits.allows(one.expression) for one in found.front + found.ranked)
    assert found.ranked[0].length < -50


def test_effort_buys_work_and_time_cuts_it_short():
    X, y = table("a*b", [POSITIVE] * 2, noise=0.05)
    assert search(X, y, effort=3).work > search(X, y).work
    hurried = search(X, y, effort=100, max_time=1e-6)
    assert hurried.timed_out
    assert hurried.ranked[0].expression.columns() == [0, 1]


def test_a_guess_needs_no_starting_values():
    X, y = table("730/(1 + exp(-0.08*(a - 1975)))", [(1900, 2020)])
    guess = parse("k/(1 + exp(r*(m - a)))", NAMES)
    found = search(X, y, guesses=[guess], max_time=1e-6).ranked[0].expression
    assert found.free_constants()[0] == pytest.approx(730, rel=1e-3)
    assert np.std(y - evaluate(found, X)) < 2e-4 * y.std()
