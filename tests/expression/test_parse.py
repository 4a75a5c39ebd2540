import numpy as np
import pytest
import sympy as sp
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from lawsmith.expression.numeric import evaluate
from lawsmith.expression.parse import parse
from lawsmith.expression.symbolic import to_sympy
from lawsmith.expression.text import to_text
from lawsmith.expression.tree import Call, Constant, Factor, Sum, Term

NAMES = ["x", "lambda", "flow rate (L/s)"]
X = np.random.default_rng(0).uniform(-0.5, 2, (20, 3))
FUNCTIONS = [
    "group",
    "exp",
    "log",
    "sin",
    "cos",
    "tanh",
    "cosh",
    "sinh",
    "asin",
    "acos",
    "atan",
    "abs",
    "sign",
    "hinge",
    "step",
    "erf",
]
seeded = settings(max_examples=60, derandomize=True, deadline=None, database=None, phases=[Phase.generate])

constants = st.sampled_from(
    [Constant(v) for v in (1.0, -1.0, 2.0, -2.0, 0.5, -0.5, 1.5, 0.8, 1 / (4 * np.pi))]
) | st.sampled_from([Constant(v, True) for v in (0.37, -1.25, 2.0, 1.0)])


def sums(bases):
    factors = st.lists(st.builds(Factor, bases, constants), min_size=1, max_size=3).map(tuple)
    terms = st.lists(st.builds(Term, constants, factors), min_size=1, max_size=2)
    offsets = st.lists(constants.map(Term), max_size=1)
    return st.builds(lambda terms, offset: Sum((*terms, *offset)), terms, offsets)


def bases(depth):
    columns = st.integers(0, 2)
    return columns | st.builds(Call, st.sampled_from(FUNCTIONS), sums(bases(depth - 1))) if depth else columns


expressions = sums(bases(2))


def assert_agree(values, expression):
    """Wherever the expression is defined and a change in the last digits of a row is not amplified."""
    expected = evaluate(expression, X)
    steady = np.isclose(evaluate(expression, X * (1 + 1e-13)), expected, rtol=1e-9, atol=0)
    np.testing.assert_allclose(
        np.broadcast_to(values, len(X))[steady], expected[steady], rtol=1e-7, atol=1e-9
    )


@seeded
@given(expressions)
def test_evaluation_agrees_with_sympy(expression):
    function = sp.lambdify(list(map(sp.Symbol, NAMES)), to_sympy(expression, NAMES), ["scipy", "numpy"])
    with np.errstate(all="ignore"):
        assert_agree(function(*X.T), expression)


@seeded
@given(expressions)
def test_what_is_printed_reads_back(expression):
    for printed in (to_text(expression, NAMES), to_sympy(expression, NAMES)):
        assert_agree(evaluate(parse(printed, NAMES, constants=False).expression, X), expression)


@seeded
@given(st.lists(st.text(max_size=6), min_size=2, max_size=2, unique=True))
def test_any_name_reads_back(names):
    expression = parse("2*a/b - pi", ["a", "b"]).expression
    assert parse(to_text(expression, names), names).expression == expression


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("-x^2", -9),
        ("2^x^2", 512),
        ("x**-1*6", 2),
        ("12/x/2", 2),
        ("y = x - 1 - 1", 1),
        ("log10(x + 97)", 2),
        ("tan(x)", np.tan(3)),
        ("min(x, 2) + max(x, 5)", 7),
        ("2*[x > 2.5] + [x < 1] + step(1 - x) + hinge(x - 1)", 4),
        ("erf(x/3)", 0.8427007929),
    ],
)
def test_precedence_and_functions(text, value):
    assert evaluate(parse(text, ["x"]).expression, np.array([[3.0]]))[0] == pytest.approx(value)


def test_unknown_names_are_fitted_constants():
    assert to_text(parse("a*x/(b + x)", ["x"]).expression, ["x"], 4) == "1.1*x/(x + 1.2)"
    assert parse("x^n", ["x"]).expression == Sum((Term(Constant(1.0), (Factor(0, Constant(1.1, True, 0)),)),))
    assert parse(sp.Symbol("k") * sp.Symbol("x") ** 2, ["x"]).expression.free_constants() == [1.1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it ends where a number"),
        ("2 x", "character 3 starts 'x' where an operator"),
        ("(x", "or '\\)'"),
        ("x²", "character 2"),
        ("zeta(x)", "'zeta' is not a known function"),
        ("__import__('os')", "where a number"),
        ("x/0", "no finite real value"),
        ("9^9^9^9", "no finite real value"),
        ("lamda*x", "no column 'lamda' \\(the nearest is 'lambda'\\)"),
        pytest.param("(" * 500 + "x" + ")" * 500, "nested more than", id="deep"),
        pytest.param("tan(" * 25 + "x" + ")" * 25, "terms and factors", id="repeats"),
        pytest.param("x+" * 20_000 + "x", "longer than", id="long"),
        (sp.floor(sp.Symbol("x")), "'floor' is not"),
        (sp.I * sp.Symbol("x"), "not a real number"),
    ],
)
def test_errors_name_the_cause(text, message):
    with pytest.raises(ValueError, match=message):
        parse(text, NAMES, constants=False)
