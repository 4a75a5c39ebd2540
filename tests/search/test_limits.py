import pytest

from lawsmith.expression.numeric import tidy
from lawsmith.expression.parse import parse
from lawsmith.limits import make_limits
from lawsmith.table.units import read_units

NAMES = ["x", "z", "t", "w"]
PLAIN = {"fitted_ops": ()}


def equation(text):
    return tidy(parse(text, NAMES))


@pytest.mark.parametrize(
    ("limits", "allowed", "refused"),
    [
        (PLAIN, "2.5*x*sqrt(z)/t + 1.5", "x^1.3"),
        (PLAIN, "log(x + z)", "log(x + 1.5)"),
        (PLAIN, "exp(-x)", "exp(-0.3*x)"),
        (PLAIN, "t/(x - z)", "t/(x + 2*z)"),
        ({"unary_ops": ()}, "log(x + 1.5)", "log(x)"),
        ({"unary_ops": ()}, "exp(-0.3*x)", "sin(x)"),
        ({"unary_ops": ()}, "x^1.3", "sign(x - 0.5)"),
        ({"unary_ops": (), **PLAIN}, "x/z", "sqrt(x)"),
        ({"unary_ops": (), **PLAIN}, "x*z", "1/x"),
        ({"unary_ops": ["sin"]}, "sin(2.5*x + 0.3)", "cos(x)"),
        ({"binary_ops": ["mul"]}, "x*z + t", "t*log(x + z)"),
        ({"binary_ops": ["add"]}, "log(x + z)", "log(x - z)"),
        ({"binary_ops": ()}, "x^2 + log(z)", "x*z"),
        ({"fitted_ops": ["inv_shift"]}, "z/(x + 1.5)", "log(x + 1.5)"),
        ({"fitted_ops": ["pow"]}, "x^1.3", "z/(x + 1.5)"),
        ({"max_inputs": 2}, "x*log(x/z) + t*w", "x*z/t"),
        ({"max_depth": 1}, "x*z + 1/(t + 1.5) + log(w + 0.5)", "x*z/t"),
        ({"max_depth": 2}, "x*z/(t*w) + exp(-0.5*x^2)", "x*z*t*log(w)"),
    ],
)
def test_limits_bind(limits, allowed, refused):
    limits = make_limits(**limits)
    assert limits.allows(equation(allowed))
    assert not limits.allows(equation(refused))
    assert make_limits().allows(equation(refused))


@pytest.mark.parametrize(
    ("text", "breaches"),
    [
        ("2.5*x/t", 0),
        ("2.5*(x + z)/t", 0),
        ("2.5*sqrt(x*z)*sin(x/z)/t", 0),
        ("2.5*x", 1),
        ("2.5*x/t + 1.5", 1),
        ("2.5*x/t*exp(-t/2)", 1),
        ("2.5*x/(t + 1.5)", 1),
        ("2.5*x/t*log(t)", 1),
        ("2.5*x/t*exp(t)", None),
        ("2.5*x/(x + t)", None),
        ("2.5*x/(w + t)", 0),
    ],
)
def test_constants_that_must_carry_a_unit_are_counted(text, breaches):
    with pytest.warns(UserWarning, match="3 of 4"):
        units = read_units({"x": "m", "z": "cm", "t": "s"}, "km/h", NAMES)
    assert make_limits(units=units).unit_breaches(equation(text)) == breaches


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ({"unary_ops": ["logg"]}, 'unknown operator "logg" in unary_ops; choose from log'),
        ({"binary_ops": ["pow"]}, "binary_ops"),
        ({"fitted_ops": "pow"}, "must be a list"),
        ({"max_depth": 0}, "max_depth must be a whole number"),
        ({"max_inputs": 1.5}, "max_inputs must be a whole number"),
    ],
)
def test_unusable_limits_are_named(limits, message):
    with pytest.raises(ValueError, match=message):
        make_limits(**limits)
