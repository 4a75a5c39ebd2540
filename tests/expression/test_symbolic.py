import numpy as np
import pytest
import sympy as sp

from lawsmith.expression.parse import parse
from lawsmith.expression.symbolic import to_sympy

NAMES = ["x", "y", "E", "flow (L/s)"]
x, y, E, flow = map(sp.Symbol, NAMES)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x*y/E", x * y / E),
        ("exp(-x^2/2)", sp.exp(-(x**2) / 2)),
        ("x/(4*pi*y^2) - 3", x / (4 * sp.pi * y**2) - 3),
        ("2.5*flow (L/s)^0.8", 2.5 * flow**0.8),
        ("x^y*abs(E)", x**y * sp.Abs(E)),
        ("x/sqrt(2*pi)", x / sp.sqrt(2 * sp.pi)),
    ],
)
def test_equals_what_sympy_builds(text, expected):
    assert to_sympy(parse(text, NAMES).expression, NAMES) == expected


def test_keeps_the_factored_form():
    assert to_sympy(parse("2.0*(x + y)", NAMES).expression, NAMES).args == (sp.Float(2), x + y)


def test_does_not_overflow():
    expression = to_sympy(parse("3.0*exp(x - 2000.5) + 1.5", NAMES).expression, NAMES)
    assert sp.lambdify(x, expression)(np.array(2000.5)) == 4.5
