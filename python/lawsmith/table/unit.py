"""One unit, read through pint into plain numbers. pint is loaded only when a unit is met."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

# A number as an exponent, and a digit that stands for one, as in "kg/m3".
_EXPONENT = re.compile(r"(\*\*|\^)\s*(-?\d{1,2}(\.\d+)?|\(\s*-?\d{1,2}(\.\d+|\s*/\s*\d{1,2})?\s*\))")
_BARE_EXPONENT = re.compile(r"(?<=[A-Za-z])(-?[1-9])\b")
# What is left once exponents are gone must hold no arithmetic, which pint would carry out at any size.
_ARITHMETIC = re.compile(r"\*\*|\^|\b(?!1\b)\d")


class Unit(NamedTuple):
    """A reading `x` in this unit is `size * (x + zero)` in base units."""

    dimension: dict[str, float]
    size: float
    zero: float
    symbols: dict[str, float]


DIMENSIONLESS = Unit({}, 1.0, 0.0, {})


def read_unit(unit: Any, owner: str) -> Unit | None:
    """A string, a pint unit or the unit of a pint quantity. `owner` is what an error blames."""
    if unit is None:
        return None
    try:
        return _parse(unit) if isinstance(unit, str) else _describe(1 * getattr(unit, "units", unit), {})
    except Exception as error:  # pint's parser raises whatever its tokenizer and its arithmetic raise
        raise ValueError(
            f"{owner} has the unknown unit {unit!r}. Give a pint unit or a string such as 'kg/m**3', "
            "'degC' or 'dimensionless'."
        ) from error


def spell(powers: Mapping[str, float]) -> str:
    """A product of powers of unit symbols as text, or "" when they cancel, as J/(N*m) does."""

    def power(symbol: str, exponent: float) -> str:
        near = Fraction(exponent).limit_denominator(4)
        text = f"({near})" if near.denominator > 1 and math.isclose(near, exponent) else f"{exponent:.3g}"
        return symbol if text == "1" else f"{symbol}^{text}"

    above = "*".join(power(symbol, p) for symbol, p in powers.items() if p > 1e-9)
    below = [power(symbol, -p) for symbol, p in powers.items() if p < -1e-9]
    if not below:
        return above
    text = f"{above or 1}/" + (below[0] if len(below) == 1 else f"({'*'.join(below)})")
    try:
        unit = _parse(text)
    except Exception:  # a symbol of another registry, or the placeholder for an undeclared target
        return text
    return "" if not unit.dimension and math.isclose(unit.size, 1) else text


@lru_cache(maxsize=1024)
def _parse(text: str) -> Unit:
    if text.strip() in {"", "1", "-", "dimensionless"}:
        return DIMENSIONLESS
    text = _BARE_EXPONENT.sub(r"**\1", text)
    if _ARITHMETIC.search(_EXPONENT.sub(" ", text)) or re.search(_EXPONENT.pattern + r"\s*(\*\*|\^)", text):
        raise ValueError("a unit holds no numbers other than plain exponents")
    import pint

    registry = pint.get_application_registry()
    one = registry.Quantity(1, registry.parse_units(text))
    words = re.findall(r"[A-Za-z_]+", text)
    return _describe(one, {registry.get_name(word): word for word in words if registry.parse_unit_name(word)})


def _describe(one: Any, spellings: Mapping[str, str]) -> Unit:
    quantity, unit = type(one), one.units
    symbols = {
        spellings.get(name) or f"{quantity(1, name).units:~C}": float(power)
        for name, power in one.unit_items()
    }
    zero, first, second = (float(quantity(x, unit).to_root_units().magnitude) for x in (0.0, 1.0, 2.0))
    if not math.isclose(second - first, first - zero):
        # Decibels and their like are logarithms already, and so pure numbers.
        return DIMENSIONLESS._replace(symbols=symbols)
    dimension = {str(base): float(power) for base, power in unit.dimensionality.items()}
    return Unit(dimension, float(f"{first - zero:.13g}") if zero else first, zero / (first - zero), symbols)
