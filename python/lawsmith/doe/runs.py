"""Read the table of runs: its columns, its responses and its groups."""

from __future__ import annotations

from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from lawsmith.doe.factors import Factor, owners, refuse_gaps
from lawsmith.table.columns import levels_of, numbers_of
from lawsmith.table.frames import Frame
from lawsmith.table.intake import take_target

# REML takes time with the cube of the groups: about ten seconds at this limit.
MAX_GROUPS = 2_000
# A fit holds a few copies of its model matrix, each 800 MB at this limit.
MAX_CELLS = 100_000_000
# The axial points of a central composite design stay within this many coded units.
FAR_OUTSIDE = 4


def as_frame(frame: Frame, names: Sequence[str] = (), fewer: Sequence[str] = ()) -> pd.DataFrame:
    """A pandas frame with text labels. Columns without labels take `names`, or else `fewer`."""
    frame.positions()
    if frame.labels is None and names and frame.width not in (len(names), len(fewer)):
        raise ValueError(
            f"X has {frame.width} features, but lawsmith is expecting {len(names)} features as input: "
            f"{', '.join(names)}. Pass those in order, or a data frame with named columns."
        )
    given = frame.labels or (fewer if len(names) != frame.width else names)
    labels = list(given or (f"x{j}" for j in range(frame.width)))
    if isinstance(data := frame.data, pd.DataFrame):
        return data if data.columns.tolist() == labels else data.set_axis(labels, axis=1)
    return pd.DataFrame({label: frame.column(j) for j, label in enumerate(labels)}, copy=False)


def observed_runs(frame: pd.DataFrame, y: Any, fewest: int = 2) -> tuple[pd.DataFrame, pd.Series]:
    """A copy of the runs that have a response, and those responses."""
    values, name = take_target(y, len(frame))
    responses = numbers_of(values, name)
    if np.isinf(responses).any():
        row = frame.index[np.isinf(responses).argmax()]
        raise ValueError(f"The response {name!r} holds infinity in row {row}. Correct it or write NaN.")
    kept = ~np.isnan(responses)
    if (count := np.count_nonzero(kept)) < fewest:
        raise ValueError(f"The table has {count} sample(s) with a response, and needs {fewest}.")
    frame = frame.copy() if count == len(kept) else frame[kept].copy()
    return frame, pd.Series(responses[kept], frame.index, name=name, copy=False)


def require_columns(frame: pd.DataFrame, names: Sequence[str]) -> None:
    labels = frame.columns.tolist()
    for name in set(names).difference(labels):
        close = get_close_matches(name, labels, 1)
        hint = f"Did you mean {close[0]!r}?" if close else f"Its columns are {', '.join(labels[:30])}."
        raise ValueError(f"The table has no column {name!r}. {hint}")


def groups_of(frame: pd.DataFrame, names: Sequence[str]) -> np.ndarray:
    """A row for each random effect, with the number of each run's group."""
    groups = np.empty((len(names), len(frame)), dtype=np.int64)
    for row, name in zip(groups, names, strict=True):
        row[:], levels = levels_of(frame[name], name)
        refuse_gaps(row < 0, frame[name], name)
        if not 1 < len(levels) < len(frame):
            raise ValueError(
                f"The random effect {name!r} has {len(levels)} group(s) in {len(frame)} runs, so its "
                "variance cannot be estimated. It needs two groups or more, and one with several runs."
            )
    if (count := int((groups.max(axis=1) + 1).sum())) > MAX_GROUPS:
        raise ValueError(f"The random effects have {count:,} groups and the limit is {MAX_GROUPS:,}.")
    return groups


def range_notes(factors: Sequence[Factor], Y: np.ndarray) -> list[str]:
    """A sentence on each continuous factor whose range is not that of its coded settings in `Y`."""
    reaches = dict(zip(owners(factors), np.abs(Y).max(axis=0), strict=True))
    return [
        f"The settings of {factor.name!r} lie far outside {factor.min:g} to {factor.max:g}. Give its Factor "
        "a min and a max, so that main effects are measured at the centre of the design."
        for factor, reach in zip(factors, reaches.values(), strict=True)
        if factor.is_continuous and reach > FAR_OUTSIDE
    ]


def check_cells(columns: int, groups: np.ndarray) -> None:
    runs, width = groups.shape[1], columns + int((groups.max(axis=1) + 1).sum())
    if runs * width > MAX_CELLS:
        raise ValueError(
            f"{runs:,} runs by {width:,} columns and groups is over the limit of {MAX_CELLS:,} cells. "
            "Average the replicates, or use a smaller model."
        )
