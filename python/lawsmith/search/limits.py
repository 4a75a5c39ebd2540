"""What the user allows an equation to contain, checked once and shared by every search."""

from __future__ import annotations

import math
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any, NamedTuple

from lawsmith import _core
from lawsmith.expression.tree import Sum
from lawsmith.table.units import Units, dimension_codes


class Limits(NamedTuple):
    """Limits as the core takes them; None leaves one open. `make_limits` builds them from user input."""

    unary_ops: tuple[str, ...] | None = None
    binary_ops: tuple[str, ...] | None = None
    fitted_ops: tuple[str, ...] | None = None
    max_depth: int | None = None
    max_inputs: int | None = None
    dimensions: tuple[float, ...] = ()
    target_dimension: float | None = None

    def allows(self, equation: Sum) -> bool:
        """Whether each term keeps to the operators, the depth and the number of inputs."""
        return _core.judge_limits(self, equation)[0]

    def unit_breaches(self, equation: Sum) -> int | None:
        """How many constants must carry a unit; None when no choice of units makes the equation sound."""
        return _core.judge_limits(self, equation)[1]


def make_limits(
    *,
    unary_ops: Iterable[str] | None = None,
    binary_ops: Iterable[str] | None = None,
    fitted_ops: Iterable[str] | None = None,
    max_depth: int | None = None,
    max_inputs: int | None = None,
    units: Units | None = None,
) -> Limits:
    """Check the user's limits, raising a ValueError that names the first unusable one."""
    *dimensions, target = dimension_codes([*units.columns, units.target] if units else [None])
    limits = Limits(
        _names("unary_ops", unary_ops),
        _names("binary_ops", binary_ops),
        _names("fitted_ops", fitted_ops),
        None if max_depth is None else check_count("max_depth", max_depth),
        None if max_inputs is None else check_count("max_inputs", max_inputs),
        tuple(dimensions),
        target if units else None,
    )
    limits.allows(Sum(()))  # the core owns the names of the operators, and refuses any other
    return limits


def limits_of(owner: Any, units: Units | None) -> Limits:
    """The limits that an estimator or a search has as parameters."""
    return make_limits(
        unary_ops=owner.unary_ops,
        binary_ops=owner.binary_ops,
        fitted_ops=owner.fitted_ops,
        max_depth=owner.max_depth,
        max_inputs=owner.max_inputs,
        units=units,
    )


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


def _names(parameter: str, names: Iterable[str] | None) -> tuple[str, ...] | None:
    if names is None:
        return None
    if isinstance(names, str) or not isinstance(names, Iterable):
        raise ValueError(f"{parameter} must be a list of operator names, such as [{names!r}], not {names!r}.")
    return tuple(map(str, names))
