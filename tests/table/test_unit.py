import pint
import pytest

from lawsmith.table.unit import DIMENSIONLESS, read_unit


def test_strings_units_and_quantities_agree():
    registry = pint.get_application_registry()
    density = read_unit("kg/m**3", "x")
    for spelling in (
        "kg/m^3",
        "kg/m3",
        "kg m-3",
        "kg/m³",
        registry.kg / registry.m**3,
        registry("2 kg/m**3"),
    ):
        assert read_unit(spelling, "x") == density
    assert read_unit(registry.degC, "x")[:3] == read_unit("°C", "x")[:3] == read_unit("degC", "x")[:3]
    assert read_unit("degC", "x").zero == pytest.approx(273.15)
    assert read_unit("J/(kg*degC)", "x").zero == 0


@pytest.mark.parametrize("spelling", ["", "1", "-", "dimensionless"])
def test_pure_numbers(spelling):
    assert read_unit(spelling, "x") == DIMENSIONLESS


@pytest.mark.parametrize("unit", ["furlongz", "m/", "(m", 3.5, "1000 m", "m**9**9**9", "(9^99)^99"])
def test_unknown_units_are_named(unit):
    with pytest.raises(ValueError, match="column 'x' has the unknown unit"):
        read_unit(unit, "column 'x'")
