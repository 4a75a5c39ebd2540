"""What the user allows an equation to contain, checked once and shared by every search."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from lawsmith import _core
from lawsmith._checks import check_count
from lawsmith.expression.tree import Sum
from lawsmith.parameters import FeatureSettings
from lawsmith.table.units import Units, dimension_codes


class Limits(NamedTuple):
    """Limits as the core takes them; None leaves one open."""

    unary_ops: tuple[str, ...] | None = None
    binary_ops: tuple[str, ...] | None = None
    fitted_ops: tuple[str, ...] | None = None
    max_depth: int | None = None
    max_inputs: int | None = None
    dimensions: tuple[float, ...] = ()
    target_dimension: float | None = None

    @classmethod
    def of(cls, settings: FeatureSettings, units: Units | None = None) -> Limits:
        """Check the user's limits, raising a ValueError that names the first unusable one."""
        *dimensions, target = dimension_codes([*units.columns, units.target] if units else [None])
        limits = cls(
            _names("unary_ops", settings.unary_ops),
            _names("binary_ops", settings.binary_ops),
            _names("fitted_ops", settings.fitted_ops),
            None if settings.max_depth is None else check_count("max_depth", settings.max_depth),
            None if settings.max_inputs is None else check_count("max_inputs", settings.max_inputs),
            tuple(dimensions),
            target if units else None,
        )
        limits.allows(Sum())  # the core owns the names of the operators, and refuses any other
        return limits

    @property
    def is_unlimited(self) -> bool:
        """Whether anything may be written. Units are not considered."""
        return self[:5] == (None,) * 5

    def allows(self, equation: Sum) -> bool:
        """Whether each term keeps to the operators, the depth and the inputs, and its units can be sound."""
        return _core.form_cost(equation, None, 1, self) is not None


def _names(parameter: str, names: Iterable[str] | None) -> tuple[str, ...] | None:
    if names is None:
        return None
    if isinstance(names, str) or not isinstance(names, Iterable):
        raise ValueError(f"{parameter} must be a list of operator names, such as [{names!r}], not {names!r}.")
    return tuple(map(str, names))
