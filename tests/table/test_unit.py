import pint
import pytest

from lawsmith.table.unit import DIMENSIONLESS, in_words, read_unit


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


@pytest.mark.parametrize(
    "unit", ["furlongz", "m/", "(m", 3.5, "1000 m", "m**9**9**9", "(9^99)^99", "RH", "ppt", "Nm3/h", "dBu"]
)
def test_unknown_units_are_named(unit):
    with pytest.raises(ValueError, match="column 'x' has the unknown unit"):
        read_unit(unit, "column 'x'")


@pytest.mark.parametrize(
    ("spellings", "meant"),
    [
        ("deg C|deg. C|° C|ºC|℃|oC|DegC|degrees Celsius", "degree_Celsius"),
        ("deg F|°F|Fahrenheit", "degree_Fahrenheit"),
        ("Nm|N m|N.m|N-m|N·m", "newton*meter"),
        ("Nm-2|Nm^-2|Nm⁻²|N/m2", "newton/meter^2"),
        ("mPas|mPa s|mPa.s", "millipascal*second"),
        ("W/mK|W/(mK)|W/m K|W/m·K|W/m-K|W/m*K|W/m/K|W m-1 K-1", "watt/(meter*kelvin)"),
        ("W/m2K|W/m²K|W/(m^2K)|W/m2 K", "watt/(meter^2*kelvin)"),
        ("J/kg K|J/kgK|J/(kgK)|J / kg K", "joule/(kilogram*kelvin)"),
        ("J/kg°C|J/kg C|J/(kg*C)|J/kg/C|J/(kg deg C)", "joule/(kilogram*delta_degree_Celsius)"),
        ("C/min|°C/min", "delta_degree_Celsius/minute"),
        ("kg/ms|kg/m s", "kilogram/(meter*second)"),
        ("kms-1|km s⁻¹", "kilometer/second"),
        ("ms^-2", "meter/second^2"),
        ("ft-lb|lb ft", "force_pound*foot"),
        ("mm Hg|mmHg|mm of Hg", "millimeter_Hg"),
        ("cm H2O|cmH₂O", "centimeter_H2O"),
        ("cfm|CFM", "foot^3/minute"),
        ("mb", "millibar"),
        ("pH", "pH"),
        ("a.u.", "dimensionless"),
        ("mK", "millikelvin"),
        ("N/C", "newton/coulomb"),
        ("kg/m*s|kilogram * second / meter", "kilogram*second/meter"),
        ("petameter", "petameter"),
    ],
)
def test_units_as_people_write_them(spellings, meant):
    assert {in_words(read_unit(text, "x")) for text in spellings.split("|")} == {meant}


@pytest.mark.parametrize(
    ("column", "unit", "meant"),
    [
        ("T_in", "C", "degree_Celsius"),
        ("airTemp", "F", "degree_Fahrenheit"),
        ("ΔT", "°C", "delta_degree_Celsius"),
        ("temperature rise", "C", "delta_degree_Celsius"),
        ("charge", "C", "coulomb"),
        ("C1", "F", "farad"),
        ("L", "pH", "picohenry"),
        ("cross section", "mb", "millibarn"),
        ("wind speed", "ms-1", "meter/second"),
        ("accel_x", "g", "standard_gravity"),
        ("mass", "g", "gram"),
    ],
)
def test_the_name_of_a_column_picks_a_meaning(column, unit, meant):
    assert in_words(read_unit(unit, "x", column)) == meant
