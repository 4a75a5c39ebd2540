"""One unit, read through pint into plain numbers. pint is loaded only when a unit is met."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

from lawsmith.table.spellings import meanings

_EXPONENT = re.compile(r"(\*\*|\^)\s*(-?\d{1,2}(\.\d+)?|\(\s*-?\d{1,2}(\.\d+|\s*/\s*\d{1,2})?\s*\))")
# What is left once exponents are gone must hold no arithmetic, which pint would carry out at any size.
_ARITHMETIC = re.compile(r"\*\*|\^|\b(?!1\b)\d")

# pint puts any prefix before any symbol, so that "RH" is a ronnahenry and "ppt" a picopint. These are the
# units that people write after the rarer prefixes.
_VAST = "joule watt watt_hour electron_volt hertz becquerel gram byte bit"
_METRIC = f"""{_VAST} meter second liter mole molar newton pascal bar ampere volt coulomb farad henry
    ohm siemens tesla weber kelvin gray sievert curie katal poise stokes barn radian"""
_PREFIXED = {
    **dict.fromkeys(("atto", "femto", "pico", "centi", "deci", "deca", "hecto", "tera"), _METRIC.split()),
    **dict.fromkeys(("peta", "exa", "zetta", "yotta", "ronna", "quetta"), _VAST.split()),
    **dict.fromkeys(("zepto", "yocto", "ronto", "quecto"), ("gram", "second", "mole", "joule", "newton")),
}


class Unit(NamedTuple):
    """A reading `x` in this unit is `size * (x + zero)` in base units."""

    dimension: dict[str, float]
    size: float
    zero: float
    symbols: dict[str, float]


DIMENSIONLESS = Unit({}, 1.0, 0.0, {})
_PH = Unit({}, 1.0, 0.0, {"pH": 1.0})


def read_unit(unit: Any, owner: str, column: str = "") -> Unit | None:
    """A string, a pint unit or the unit of a pint quantity. `owner` is what an error blames.

    Of a string's meanings, the name of its `column` picks one, or else it has pint's.
    """
    if unit is None:
        return None
    try:
        if isinstance(unit, str):
            return _parse(meanings(unit, column)[0])
        return _describe(1 * getattr(unit, "units", unit), {})
    except (AttributeError, TypeError, ValueError) as error:
        raise ValueError(
            f"{owner} has the unknown unit {unit!r}. Give a pint unit or a string such as 'kg/m**3', "
            "'degC' or 'dimensionless'."
        ) from error


def is_unit(text: str) -> bool:
    try:
        read_unit(text, text)
    except ValueError:
        return False
    return True


def in_words(unit: Unit) -> str:
    """The unit with each symbol spelled out, as in "watt/(meter*kelvin)"."""
    import pint

    registry = pint.get_application_registry()
    if unit == _PH:
        return "pH"
    names = {registry.get_name(s) if registry.parse_unit_name(s) else s: p for s, p in unit.symbols.items()}
    return _product(names) or "dimensionless"


def spell(powers: Mapping[str, float]) -> str:
    """A product of powers of unit symbols as text, or "" when they cancel, as J/(N*m) does."""
    text = _product(powers)
    if "/" not in text:
        return text
    try:
        unit = _parse(text)
    except ValueError:  # a symbol of another registry, or the placeholder for an undeclared target
        return text
    return "" if not unit.dimension and math.isclose(unit.size, 1) else text


def _product(powers: Mapping[str, float]) -> str:
    def power(symbol: str, exponent: float) -> str:
        near = Fraction(exponent).limit_denominator(4)
        text = f"({near})" if near.denominator > 1 and math.isclose(near, exponent) else f"{exponent:.3g}"
        return symbol if text == "1" else f"{symbol}^{text}"

    above = "*".join(power(symbol, p) for symbol, p in powers.items() if p > 1e-9)
    below = [power(symbol, -p) for symbol, p in powers.items() if p < -1e-9]
    if not below:
        return above
    return f"{above or 1}/" + (below[0] if len(below) == 1 else f"({'*'.join(below)})")


def pint_unit(text: str) -> Any:
    """The unit that one of `meanings` names."""
    import pint

    if _ARITHMETIC.search(_EXPONENT.sub(" ", text)) or re.search(_EXPONENT.pattern + r"\s*(\*\*|\^)", text):
        raise ValueError("a unit holds no numbers other than plain exponents")
    registry = pint.get_application_registry()
    for word in re.findall(r"°?[^\W\d]+", text):
        for prefix, name, _ in registry.parse_unit_name(word)[:1]:
            if prefix in _PREFIXED and name not in _PREFIXED[prefix] and not word.startswith(prefix):
                raise ValueError(f"{word!r} is hardly a {prefix}{name}")
    try:
        return registry.parse_units({"1": "", "-": "", "pH": "decade"}.get(text, text))
    except Exception as error:  # pint's parser raises whatever its tokenizer and its arithmetic raise
        raise ValueError(f"pint cannot read {text!r}") from error


def is_logarithmic(unit: Any) -> bool:
    zero, first, second = _in_root_units(unit)
    return not math.isclose(second - first, first - zero)


def _in_root_units(unit: Any) -> list[float]:
    return [float(type(1 * unit)(x, unit).to_root_units().magnitude) for x in (0.0, 1.0, 2.0)]


@lru_cache(maxsize=1024)
def _parse(text: str) -> Unit:
    if text in {"", "1", "-", "dimensionless"}:
        return DIMENSIONLESS
    if text == "pH":
        return _PH
    import pint

    registry, unit = pint.get_application_registry(), pint_unit(text)
    words = re.findall(r"[A-Za-z_]+", text)
    spellings = {registry.get_name(word): word for word in words if registry.parse_unit_name(word)}
    return _describe(1 * unit, spellings)


def _describe(one: Any, spellings: Mapping[str, str]) -> Unit:
    quantity, unit = type(one), one.units
    symbols = {
        spellings.get(name) or f"{quantity(1, name).units:~C}": float(power)
        for name, power in one.unit_items()
    }
    if is_logarithmic(unit):
        # Decibels and their like are logarithms already, and so pure numbers.
        return DIMENSIONLESS._replace(symbols=symbols)
    zero, first, _ = _in_root_units(unit)
    dimension = {str(base): float(power) for base, power in unit.dimensionality.items()}
    return Unit(dimension, float(f"{first - zero:.13g}") if zero else first, zero / (first - zero), symbols)
