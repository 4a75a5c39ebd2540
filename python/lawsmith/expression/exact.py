"""Recognise the closed form of a constant that was not fitted, such as 1/2 or 1/(4*pi)."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

# A few units in the last place: so tight that no measured value matches by chance.
TOLERANCE = 4e-15
# Enough for 1/144 or 3/(32*pi); a longer fraction is harder to read than its decimal.
MAX_PART = 1000
# 0.8 and 3/4 are exact forms, whereas 9.81 and 273.15 are decimals that someone rounded.
MAX_DECIMAL_DENOMINATOR = 16
MAX_INTEGER = 10**6
PI_POWERS = (0, 1, -1, 2, -2, 3, -3, 4, -4)


class Exact(NamedTuple):
    """The positive number `ratio * pi**pi_power`, or its square root."""

    ratio: Fraction
    pi_power: int = 0
    root: bool = False


@lru_cache(maxsize=1024)
def recognise(size: float) -> Exact | None:
    """The closed form of a number that is not negative, if it has one."""
    if size.is_integer():
        return Exact(Fraction(int(size))) if size < MAX_INTEGER else None
    if not 1 / MAX_INTEGER < size < MAX_INTEGER:
        return None
    decimal = Fraction(f"{size:.9g}")
    if float(decimal) == size:
        short = decimal.denominator <= MAX_DECIMAL_DENOMINATOR and decimal.numerator < 100
        return Exact(decimal) if short else None
    for root in (False, True):
        for power in PI_POWERS:
            rest = (size * size if root else size) / math.pi**power
            ratio = Fraction(rest).limit_denominator(MAX_PART)
            if ratio.numerator <= MAX_PART and math.isclose(ratio, rest, rel_tol=TOLERANCE):
                return Exact(ratio, power, root)
    return None
