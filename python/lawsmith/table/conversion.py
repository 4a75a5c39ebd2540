"""Convert readings from one unit to another: rightly, or not at all."""

from __future__ import annotations

import math
from itertools import product
from typing import Any

import numpy as np

from lawsmith.table.spellings import meanings
from lawsmith.table.unit import is_logarithmic, pint_unit

# Units that count whole turns or cycles, between which a turn is a cycle.
_CYCLIC = ("hertz", "turn", "revolutions_per_minute", "revolutions_per_second")


def convert(values: np.ndarray, given: str, wanted: str, column: str) -> np.ndarray:
    """`values` in the unit `wanted`. A spelling with several meanings has the one that can be converted."""
    results = []
    for old, new in product(meanings(given, column), meanings(wanted, column)):
        if new.startswith("delta_") and old in ("degC", "degF"):  # the model knows it for a difference
            old = f"delta_{old}"
        if old == new:
            return values
        if (result := _converted(values, old, new)) is not None:
            results.append(result)
    if len(results) != 1:
        raise ValueError(
            f"Column {column!r} is in {given}, but the model was fitted on {wanted}, and there is no sure "
            f"conversion. Give the column in {wanted}."
        )
    return results[0]


def _converted(values: np.ndarray, given: str, wanted: str) -> np.ndarray | None:
    import pint

    try:
        old, new = pint_unit(given), pint_unit(wanted)
    except ValueError:
        return None
    if old.dimensionality != new.dimensionality:
        return None
    # The decibels of a ratio depend on whether it is one of powers or of amplitudes.
    is_level = not old.dimensionality and (is_logarithmic(old) or is_logarithmic(new))
    if is_level and {str(old), str(new)} != {"decibel", "neper"}:
        return None
    (old_angles, old_bits), (new_angles, new_bits) = _pure_roots(old), _pure_roots(new)
    # pint takes a radian for 1, so that a turn would be 6.28 cycles.
    angles = old_angles - new_angles
    if old_bits != new_bits or (angles and not (_is_cyclic(old) or _is_cyclic(new))):
        return None
    try:
        with np.errstate(divide="ignore", invalid="ignore"):
            return type(1 * old)(values, old).m_as(new) / math.tau**angles
    except pint.DimensionalityError:  # a temperature, and a difference of temperatures
        return None


def _pure_roots(unit: Any) -> tuple[float, float]:
    """The powers of angle and of information, which have no dimension and still are not plain numbers."""
    roots = dict((1 * unit).to_root_units().unit_items())
    return roots.get("radian", 0), roots.get("bit", 0)


def _is_cyclic(unit: Any) -> bool:
    return any(name.endswith(_CYCLIC) for name, _ in (1 * unit).unit_items())
