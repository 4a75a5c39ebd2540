"""The declared units of a table: what they forbid, how columns are converted, and what constants carry."""

from __future__ import annotations

import math
import warnings
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from difflib import get_close_matches
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lawsmith import _core
from lawsmith.expression.rescale import Rescaling, substitute, without_rounding_error
from lawsmith.expression.tree import Sum
from lawsmith.table.spellings import meanings, unclear_unit
from lawsmith.table.unit import DIMENSIONLESS, Unit, in_words, read_unit, spell

UnitsLike = Mapping[Any, Any] | Sequence[Any] | None

# How many names a message lists before it gives a count instead.
_LISTED = 8


class Units(NamedTuple):
    """The unit of each column and of the target; None where it was not declared.

    The searches work on `convert(X)` and `convert_target(y)`, in which quantities of one dimension share a
    unit. `restore` rewrites what they find over the user's own columns.
    """

    columns: tuple[Unit | None, ...]
    target: Unit | None
    rescalings: tuple[Rescaling, ...]
    target_rescaling: Rescaling

    def convert(self, X: np.ndarray) -> np.ndarray:
        """`X` in one coherent system of units: `X` itself when it already is."""
        if all(rescaling == Rescaling() for rescaling in self.rescalings):
            return X
        scales, shifts = np.transpose(self.rescalings)
        return (X + shifts) * scales

    def convert_target(self, y: np.ndarray) -> np.ndarray:
        """`y` in the system of `convert`."""
        scale, shift = self.target_rescaling
        return (y + shift) * scale

    def restore(self, expression: Sum, *, target: bool = True) -> Sum:
        """An expression of converted columns, over the user's columns.

        With `target` it predicts the converted target, and the result predicts the user's.
        """
        return substitute(expression, self.rescalings, self.target_rescaling if target else Rescaling())

    def converted(self, expression: Sum) -> Sum:
        """The inverse of `restore`, for an equation that the user wrote."""
        inverses = [rescaling.inverse() for rescaling in self.rescalings]
        return substitute(expression, inverses, self.target_rescaling.inverse())

    def reading(self, names: Sequence[str], target_name: str) -> str:
        """A sentence on how the units of the columns `names` and of the target were read; "" for none."""
        columns: dict[str, list[str]] = {}
        for name, unit in zip([*names, target_name], [*self.columns, self.target], strict=True):
            if unit and unit.symbols:
                columns.setdefault(in_words(unit), []).append(name)
        parts = "; ".join(f"{_listed(sharing)} in {words}" for words, sharing in columns.items())
        return parts and f"Units as read: {parts}."

    def of_constants(self, expression: Sum, target_name: str = "y") -> list[str | None]:
        """The unit of each of `expression.free_constants()`, in the user's own units.

        A pure number has "", and a unit that depends on an undeclared column is None.
        """
        target = self.target or Unit({}, 1.0, 0.0, {f"[{target_name}]": 1.0})
        symbols = list(dict.fromkeys(s for unit in (target, *self.columns) if unit for s in unit.symbols))
        axes = [
            _core.constant_dimensions(
                expression,
                [math.nan if unit is None else unit.symbols.get(symbol, 0.0) for unit in self.columns],
                target.symbols.get(symbol, 0.0),
            )
            for symbol in symbols or [""]
        ]
        return [
            None if np.isnan(powers).any() else spell(dict(zip(symbols, powers, strict=False)))
            for powers in np.transpose(axes)
        ]


def unit_of(target_unit: Any, target_name: str) -> Any:
    """One target's unit, where several targets have theirs by name."""
    return target_unit.get(target_name) if isinstance(target_unit, Mapping) else target_unit


def read_units(
    units: UnitsLike,
    target_unit: Any,
    names: Sequence[str],
    encoded: Sequence[str] | None = None,
    target_name: str = "y",
    *,
    checks: bool = True,
) -> Units | None:
    """Match `units` (by name or by position) to the columns `names`. None when nothing is declared.

    The result describes the columns `encoded`, where those differ: the ones not among `names` are
    indicators, and have no dimension. A search that `checks` dimensions is warned of columns without one.
    """
    if units is None and target_unit is None:
        return None
    declared = _by_name(units, names)
    encoded, raw = names if encoded is None else encoded, set(names)
    columns = tuple(
        read_unit(declared.get(name), f"column {name!r}", name) if name in raw else DIMENSIONLESS
        for name in encoded
    )
    missing = [name for name, unit in zip(encoded, columns, strict=True) if unit is None]
    if missing and units is not None and checks:
        warnings.warn(
            f"units cover {len(columns) - len(missing)} of {len(columns)} columns. Nothing is checked where "
            f"{_listed(missing)} take part; give a column that has no unit 'dimensionless'.",
            stacklevel=3,
        )
    target = read_unit(target_unit, "target_unit", target_name)
    spellings = [*(declared.get(name) for name in encoded), target_unit]
    _refuse_unclear(list(zip([*encoded, target_name], spellings, [*columns, target], strict=True)))
    *rescalings, target_rescaling = _coherent([*columns, target])
    return Units(columns, target, tuple(rescalings), target_rescaling)


def _refuse_unclear(declared: Sequence[tuple[str, Any, Unit | None]]) -> None:
    """A spelling with several meanings keeps pint's only where that is evidently meant.

    It is in Python's arithmetic, such as `kg/m*s`, and in `C` or `F` beside another electrical unit.
    """
    unclear = {name: text for name, text, _ in declared if isinstance(text, str) and meanings(text, name)[1:]}
    electrical = {name for name, _, unit in declared if unit and "[current]" in unit.dimension}
    for name, text in unclear.items():
        if "*" not in text and not (name in electrical and electrical.difference(unclear)):
            raise ValueError(f"{unclear_unit(text, name)} Write the one that is meant.")


def dimension_codes(units: Sequence[Unit | None]) -> list[float]:
    """Each dimension as the one number that the core compares: NaN where it is undeclared."""
    bases = sorted({base for unit in units if unit for base in unit.dimension})
    # Powers of a transcendental number: no rational combination of them is zero.
    weights = {base: math.exp(place / 7) for place, base in enumerate(bases)}
    return [
        math.nan
        if unit is None
        else math.fsum(weights[base] * power for base, power in unit.dimension.items())
        for unit in units
    ]


def _by_name(units: UnitsLike, names: Sequence[str]) -> dict[str, Any]:
    if units is None:
        return {}
    if not isinstance(units, Mapping | pd.Series):
        if isinstance(units, str) or not isinstance(units, Collection) or len(units) != len(names):
            raise ValueError(
                f"units must map column names to units, or list one unit for each of the {len(names)} "
                f"columns, not {units!r}."
            )
        return dict(zip(names, units, strict=True))
    known = set(names)
    positions = dict(enumerate(names))
    declared = {
        str(key) if str(key) in known else positions.get(key, str(key)): u for key, u in units.items()
    }
    strays = [key for key in declared if key not in known]
    if strays:
        close = get_close_matches(strays[0], names, n=1)
        hint = f"Did you mean {close[0]!r}?" if close else f"The columns are {_listed(names)}."
        if len(strays) == len(declared):
            raise ValueError(f"no key of units matches a column: {_listed(strays)}. {hint}")
        warnings.warn(f"units names {_listed(strays)}, which the table lacks. {hint}", stacklevel=4)
    return declared


def _listed(names: Sequence[str]) -> str:
    rest = f" and {len(names) - _LISTED} more" if len(names) > _LISTED else ""
    return ", ".join(map(repr, names[:_LISTED])) + rest


def _coherent(units: Sequence[Unit | None]) -> list[Rescaling]:
    """Rescalings into one coherent system, whose base units are the table's most common ones.

    A table in centimetres, grams and seconds is left alone, and so keeps the constants its owner expects.
    """
    bases = sorted({base for unit in units if unit for base in unit.dimension})
    keys = [unit and (tuple(unit.dimension.get(base, 0.0) for base in bases), unit.size) for unit in units]
    pivots, scales = np.empty((len(bases), 0)), {}
    log_sizes: list[float] = []
    for (vector, size), _ in Counter(key for key in keys if key).most_common():
        powers = np.linalg.lstsq(pivots, vector, rcond=None)[0] if log_sizes else np.empty(0)
        if np.allclose(pivots @ powers, vector):
            scales[vector, size] = without_rounding_error(size / math.exp(powers @ log_sizes))
        else:
            pivots, scales[vector, size] = np.column_stack([pivots, vector]), 1.0
            log_sizes.append(math.log(size))
    return [
        Rescaling(scales[key], without_rounding_error(unit.zero)) if unit and key else Rescaling()
        for unit, key in zip(units, keys, strict=True)
    ]
