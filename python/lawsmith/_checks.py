"""Checks of the numbers and options that users pass."""

from __future__ import annotations

import math
from collections.abc import Collection
from numbers import Integral, Real


def check_count(name: str, value: object, least: int = 1, most: int = 2**31) -> int:
    """`value` as a whole number in a closed range."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise ValueError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}.")
    return int(value)


def check_between(name: str, value: object, limit: float) -> None:
    """Refuse anything but a number strictly between zero and `limit`."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < limit:
        bound = f" and below {limit}" if math.isfinite(limit) else ""
        raise ValueError(f"{name} must be a number above 0{bound}, not {value!r}.")


def check_option(name: str, value: object, options: Collection[object]) -> None:
    if value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}.")
