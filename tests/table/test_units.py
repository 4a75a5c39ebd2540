import numpy as np
import pytest

from lawsmith.expression.numeric import evaluate, tidy
from lawsmith.expression.parse import parse
from lawsmith.table.units import read_units

NAMES = ["a", "b", "c"]


def equation(text):
    return tidy(parse(text, NAMES).expression)


def test_names_positions_and_lists_agree():
    listed = read_units(["kg", "m", "s"], None, NAMES)
    assert read_units({"c": "s", "a": "kg", "b": "m"}, None, NAMES) == listed
    assert read_units({0: "kg", 1: "m", 2: "s"}, None, NAMES) == listed
    assert read_units(None, None, NAMES) is None


def test_partial_coverage_warns_but_indicators_need_no_unit():
    with pytest.warns(UserWarning, match="cover 1 of 3 columns.*'b', 'c'"):
        read_units({"a": "m"}, None, NAMES)
    units = read_units({"a": "m"}, None, ["a", "kind"], encoded=["a", "[kind=red]"])
    assert units.columns[1].dimension == {}


def test_keys_that_match_nothing():
    with pytest.raises(ValueError, match=r"no key of units matches.*Did you mean 'mass'"):
        read_units({"Mass": "kg"}, None, ["mass", "time"])
    with pytest.warns(UserWarning, match="'tme', which the table lacks"):
        read_units({"mass": "kg", "tme": "s"}, None, ["mass"])
    with pytest.raises(ValueError, match="one unit for each of the 3"):
        read_units(["m"], None, NAMES)


def test_a_coherent_table_is_left_alone():
    X = np.ones((2, 3))
    assert read_units(["cm", "g", "g/cm**3"], None, NAMES).convert(X) is X


@pytest.mark.parametrize(
    ("declared", "target", "readings", "converted", "converted_target"),
    [
        (["m", "m", "cm"], "km", [1, 2, 300], [1, 2, 3], 1000),
        (["km", "h", "m/s"], None, [1, 1, 10], [1, 1, 36], 1),
        (["K", "degC", "degF"], "degC", [300, 20, 68], [300, 293.15, 293.15], 274.15),
        (["degree", "%", "dB"], None, [180, 50, 3], [np.pi, 0.5, 3], 1),
    ],
)
def test_conversion(declared, target, readings, converted, converted_target):
    units = read_units(declared, target, NAMES)
    np.testing.assert_allclose(units.convert(np.array([readings], float))[0], converted)
    np.testing.assert_allclose(units.convert_target(np.ones(1)), converted_target)


@pytest.mark.parametrize(
    "text",
    ["2.5*a*b^1.3/c + 0.5", "2.5*exp(-300.5/c)/(b + 0.5)", "sqrt(a^2 + b^2)*log(c)", "1.5*exp(0.01*c)"],
)
def test_restoring_keeps_values(text):
    units = read_units(["m", "inch", "degF"], "degC", NAMES)
    X = np.random.default_rng(0).uniform(1, 50, (20, 3))
    expected = evaluate(equation(text), units.convert(X))
    restored = units.restore(equation(text))
    np.testing.assert_allclose(units.convert_target(evaluate(restored, X)), expected, rtol=1e-9, atol=1e-9)
    np.testing.assert_allclose(evaluate(units.converted(restored), units.convert(X)), expected, atol=1e-9)


@pytest.mark.parametrize(
    ("declared", "found", "printed"),
    [
        (["m", "cm", "m"], "c*(a + b)", "c*(a + b/100)"),
        (["degC", "degC", "m"], "c*(a - b)", "c*(a - b)"),
        (["m", "cm", "m"], "2.5/(b + 0.5)", "250.0/(b + 50.0)"),
    ],
)
def test_restoring_reads_naturally(declared, found, printed):
    assert read_units(declared, None, NAMES).restore(equation(found)) == equation(printed)


@pytest.mark.parametrize(
    ("declared", "target", "text", "expected"),
    [
        (["kg", "m/s", "s"], "J", "0.5*a*b^2", [""]),
        (["kg", "m/s", "s"], "kPa", "0.5*exp(-0.3*c) + 1.5", ["kPa", "1/s", "kPa"]),
        (["mM", "s", "s"], "mM/s", "2.5*a/(a + 0.5)", ["mM/s", "mM"]),
        (["m", "s", "s"], None, "2.5*sqrt(a)", ["[y]/m^(1/2)"]),
        (["au", "s", "s"], "year", "2.5*a^2", ["year/au^2"]),
        (["m", "s", "s"], "s", "2.5*a^1.3", ["s/m^1.3", ""]),
    ],
)
def test_units_of_constants(declared, target, text, expected):
    assert read_units(declared, target, NAMES).of_constants(equation(text)) == expected


def test_an_unclear_unit_is_asked_for_unless_the_table_is_electrical():
    with pytest.raises(ValueError, match="'C' of column 'a' could be coulomb or degC"):
        read_units(["C", "L", "kPa"], None, NAMES)
    with pytest.raises(ValueError, match="'ms-1' of column 'y' could be 1/ms or m/s"):
        read_units(None, "ms-1", NAMES)
    reading = read_units(["C", "F", "C"], "V", NAMES).reading(NAMES, "U")
    assert reading == "Units as read: 'a', 'c' in coulomb; 'b' in farad; 'U' in volt."
    assert read_units(["-", "-", "-"], None, NAMES).reading(NAMES, "y") == ""
