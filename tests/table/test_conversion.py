import numpy as np
import pytest

from lawsmith.table.conversion import convert


@pytest.mark.parametrize(
    ("value", "given", "wanted", "expected"),
    [
        (3000, "rpm", "Hz", 50),
        (0.05, "kHz", "RPM", 3000),
        (3000, "rpm", "1/min", 3000),
        (60, "rpm", "rad/s", 2 * np.pi),
        (360, "deg/s", "Hz", 1),
        (180, "°", "rad", np.pi),
        (0, "dBW", "dBm", 30),
        (100, "mW", "dBm", 20),
        (1, "Np", "dB", 20 / np.log(10)),
        (50, "%", "-", 0.5),
        (212, "F", "C", 100),
        (20, "deg C", "K", 293.15),
        (9, "°F", "delta_degC", 5),
        (1, "mC", "C", 0.001),
        (1, "pH", "pH", 1),
        (1, "kNm", "Nm", 1000),
        (1, "mPas", "cP", 1),
        (1013, "mb", "kPa", 101.3),
        (1, "cfm", "L/min", 28.316846592),
        (1, "kB", "bit", 8000),
    ],
)
def test_conversions(value, given, wanted, expected):
    np.testing.assert_allclose(convert(np.array([value, np.nan]), given, wanted, "x"), [expected, np.nan])


@pytest.mark.parametrize(
    "units",
    ["% dB", "dB -", "% pH", "rad/s 1/s", "deg %", "byte %", "delta_degC degC", "s m", "psig psi", "Nm3 m3"],
)
def test_what_has_no_sure_conversion_is_refused(units):
    with pytest.raises(ValueError, match="Column 'x' is in"):
        convert(np.ones(1), *units.split(), "x")


def test_the_name_of_the_column_settles_a_spelling():
    assert convert(np.array([5.0]), "K", "°C", "dT") == pytest.approx([5])
    with pytest.raises(ValueError, match="no sure conversion"):
        convert(np.ones(1), "degC", "C", "charge")
