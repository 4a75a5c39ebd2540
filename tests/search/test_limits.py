import numpy as np
import pytest

from lawsmith import BeamFeatRegressor, BeamSearch, _core
from lawsmith.expression.numeric import tidy
from lawsmith.expression.parse import parse
from lawsmith.expression.tree import Call
from lawsmith.limits import Limits
from lawsmith.parameters import FeatureSettings
from lawsmith.table.units import read_units

NAMES = ["x", "z", "t", "w"]
PLAIN = {"fitted_ops": ()}
BREACH_NATS = 0.7


def equation(text):
    return tidy(parse(text, NAMES).expression)


def limits_of(units=None, **settings):
    return Limits.of(FeatureSettings(**settings), units)


@pytest.mark.parametrize(
    ("limits", "allowed", "refused"),
    [
        (PLAIN, "2.5*x*sqrt(z)/t + 1.5", "x^1.3"),
        (PLAIN, "log(x + z)", "log(x + 1.5)"),
        (PLAIN, "exp(-x)", "exp(-0.3*x)"),
        (PLAIN, "t/(x - z)", "t/(x + 2*z)"),
        ({"unary_ops": (), "fitted_ops": ["log_shift"]}, "log(x + 1.5)", "log(x)"),
        ({"unary_ops": (), "fitted_ops": ["exp_scaled"]}, "exp(-0.3*x)", "sin(x)"),
        ({"unary_ops": (), "fitted_ops": ["pow"]}, "x^1.3", "sign(x - 0.5)"),
        ({"unary_ops": (), "fitted_ops": ["sign_shift"]}, "sign(x - 0.5)", "x^1.3"),
        ({"unary_ops": ["log"]}, "log(x + 1.5)", "exp(-(0.3*x + 1.5)^2)"),
        ({"unary_ops": ["log"]}, "x^2/(z + 1.5)", "sqrt(x)"),
        ({"unary_ops": ["exp"]}, "exp(-0.3*x)", "log(x + 1.5)"),
        ({"unary_ops": ["sign"]}, "sign(x - 0.5)", "1/(x + 1.5)"),
        ({"unary_ops": ["reciprocal"]}, "1/(x + 1.5)", "sign(x - 0.5)"),
        ({"unary_ops": ["sqrt"]}, "sqrt(x + 1.5)", "x^1.3"),
        ({"unary_ops": ["sqrt"], "binary_ops": ()}, "sqrt(x)", "x^2"),
        ({"unary_ops": ["sqrt", "square", "reciprocal"]}, "x^1.3", "exp(-0.3*x)"),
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
    limits = limits_of(**limits)
    assert limits.allows(equation(allowed))
    assert not limits.allows(equation(refused))
    assert limits_of().allows(equation(refused))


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
    limits = limits_of(units)
    assert limits.allows(equation(text)) == (breaches is not None)
    if breaches is not None:
        with_units, without = (_core.form_cost(equation(text), None, 4, one) for one in (limits, Limits()))
        assert with_units - without == pytest.approx(BREACH_NATS * breaches)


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
        limits_of(**limits)


def assert_written_with(expression, unary_ops):
    """Reads the expression itself, so as not to depend on the rule under test."""
    for base, exponent in expression.factors():
        assert not isinstance(base, Call) or base.function in {"group", *unary_ops}
        # Whole powers are products and quotients, and up to three square roots may nest.
        assert not exponent.free
        assert (exponent.value * (8 if "sqrt" in unary_ops else 1)).is_integer()


def tempting_table(proposer):
    """A table that this proposer would explain with exponentials, logarithms and fitted powers."""
    rng = np.random.default_rng(0)
    X = rng.uniform(0.5, 3, (400, 4))
    x, z, t, w = X.T
    if proposer == "families":
        return X[:30, :1], 1 + 4 * np.exp(-2 * (x[:30] - 1.7) ** 2) + rng.normal(0, 0.02, 30)
    if proposer == "growth":
        y = 3 * np.exp(-4 * (x - 1.7) ** 2) + np.tanh(3 * (z - t)) + np.sin(2 * w) * np.abs(z - 2)
        return X, y + rng.normal(0, 0.2, 400)
    return X, x**1.3 * np.exp(-0.7 * z) + np.log(t + 0.4) + rng.normal(0, 0.001, 400)


@pytest.mark.parametrize("unary_ops", [["log"], ["exp"], ["sqrt", "tanh"], []])
@pytest.mark.parametrize("proposer", ["families", "equations", "growth"])
def test_open_fitted_ops_bring_back_no_function_or_power(proposer, unary_ops):
    model = BeamFeatRegressor(unary_ops=unary_ops, effort=0.2).fit(*tempting_table(proposer))
    assert model.features_
    for feature in model.features_:
        assert_written_with(feature, unary_ops)


@pytest.mark.parametrize("unary_ops", [["log"], ["exp"], ["sqrt", "tanh"], []])
def test_the_feature_beam_keeps_to_unary_ops_when_fitted_ops_is_open(unary_ops):
    found = BeamSearch(unary_ops=unary_ops, fitted_ops=None).run(*tempting_table("equations"))
    assert found.expressions
    for feature in found.expressions:
        assert_written_with(feature, unary_ops)
