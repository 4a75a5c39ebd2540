"""Take in a training table: its columns, its target and its weights."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from lawsmith.table.columns import Column, describe, levels_of, numbers_of
from lawsmith.table.encoding import Encoding
from lawsmith.table.frames import NUMBERS, Frame, as_floats, as_series, is_polars, row_label
from lawsmith.table.partitions import Partitions, gathered

# Five times the widest table that is benchmarked; the pair scan grows with the square of the width.
MAX_COLUMNS = 50_000
# Columns that differ on this many evenly spread rows need no full comparison.
FINGERPRINT_ROWS = 256


@dataclass(frozen=True, eq=False)
class Intake:
    """A training table as numbers. It holds the rows that have a target and a positive weight."""

    #: float64 of any layout, with NaN for gaps.
    X: np.ndarray
    #: float64; for classification, each row's position in `classes`.
    y: np.ndarray
    weights: np.ndarray | None
    #: Each row's position in the user's table; None when every row is kept.
    rows: np.ndarray | None
    encoding: Encoding
    target_name: str
    classes: np.ndarray | None
    #: The encoded columns that have gaps.
    gappy: tuple[int, ...]
    #: A sentence on each thing that was left out.
    notes: tuple[str, ...]
    #: The Dask DataFrame that these rows are a sample of, if they are.
    partitions: Partitions | None = None
    #: By their role, the columns that describe the rows and are no inputs.
    aside: Mapping[str, pd.Series] = field(default_factory=dict)

    def take(self, index: np.ndarray) -> Intake:
        """A copy of the rows at these positions, without the columns that were set aside."""
        weights = None if self.weights is None else self.weights[index]
        rows = index if self.rows is None else self.rows[index]
        described = self.encoding, self.target_name, self.classes, self.gappy, self.notes
        return Intake(self.X.take(index, axis=0), self.y[index], weights, rows, *described)

    def without_idle_columns(self) -> Intake:
        """For a search, which should not read a column that is constant or repeats another."""
        encoding = self.encoding
        idle = _idle_columns(self.X, encoding.ranges, encoding.names)
        notes = (f"Left out column {encoding.columns[j].name!r}, which {why}." for j, why in idle.items())
        gappy = tuple(j for j in self.gappy if j not in idle)
        return replace(
            self, encoding=replace(encoding, idle=tuple(idle)), gappy=gappy, notes=(*self.notes, *notes)
        )


def take_in(
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    classify: bool = False,
    aside: Mapping[str, Any] | None = None,
) -> Intake:
    """The table for a search."""
    return as_numbers(X, y, sample_weight, classify=classify, aside=aside).without_idle_columns()


def as_numbers(
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    classify: bool = False,
    aside: Mapping[str, Any] | None = None,
) -> Intake:
    """Check and encode what was passed to `fit`. A float64 array is not copied.

    `aside` gives the name or position of each column that is no input, by its role.
    """
    X, y, sample_weight, _ = gathered(X, y, sample_weight)
    frame = Frame(X)
    if not frame.rows:
        raise ValueError("X has 0 sample(s). An equation needs two or more rows.")
    if frame.width > MAX_COLUMNS:
        raise ValueError(f"X has {frame.width:,} columns and the limit is {MAX_COLUMNS:,}. Is it transposed?")
    if type(y) is np.ndarray and y.shape == (frame.rows,) and y.dtype.kind in NUMBERS and not classify:
        values, target_name, target, classes = y, "y", as_floats(y), None
    else:
        values, target_name = take_target(y, frame.rows)
        target, classes = _classes(values) if classify else (numbers_of(values, target_name), None)
    if np.isinf(target).any():
        row = row_label(values, np.isinf(target).argmax())
        raise ValueError(f"The target {target_name!r} holds infinity in row {row}. Correct it or write NaN.")
    weights = None if sample_weight is None else _weights(sample_weight, frame.rows)
    sources = frame.labels or tuple(f"x{j}" for j in range(frame.width))
    places = {role: _position(role, column, sources) for role, column in (aside or {}).items()}
    encoding, matrix, notes = _encode(frame, sources, set(places.values()))
    roles = {role: frame.column(j).rename(sources[j]) for role, j in places.items()}

    kept = ~np.isnan(target)
    if not kept.all():
        notes.append(f"Left out {frame.rows - kept.sum()} of {frame.rows} rows, where the target is missing.")
    for column in roles.values():
        if (gaps := kept & _gaps(column)).any():
            notes.append(f"Left out {gaps.sum()} of {frame.rows} rows, where {column.name!r} is missing.")
            kept &= ~gaps
    if weights is not None:
        kept &= weights > 0
    rows = None if kept.all() else np.flatnonzero(kept)
    whole = matrix
    if rows is not None:
        matrix, target, weights = matrix[rows], target[rows], None if weights is None else weights[rows]
        roles = {role: column.iloc[rows] for role, column in roles.items()}
    if len(target) < 2:
        raise ValueError(
            f"The table has {len(target)} sample(s) with a target that is not NaN and a weight above zero. "
            "An equation needs two or more."
        )

    ranges, gappy = _survey(matrix)
    if np.isinf(ranges).any():
        encoding.refuse_infinities(whole, np.flatnonzero(np.isinf(ranges).any(axis=1)), frame.data)
    encoding, gaps = replace(encoding, ranges=ranges), tuple(gappy.tolist())
    return Intake(
        matrix, target, weights, rows, encoding, target_name, classes, gaps, tuple(notes), None, roles
    )


def take_target(y: Any, rows: int) -> tuple[pd.Series, str]:
    """The target as a series of `rows` values, and its name."""
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None.")
    if (isinstance(y, pd.DataFrame) or is_polars(y)) and y.shape[1:] == (1,):
        y = y[y.columns[0]]
    name = getattr(y, "name", None)
    if not (isinstance(y, pd.Series) or (is_polars(y) and len(y.shape) == 1)):
        y = column_or_1d(y.astype(float).filled(np.nan) if np.ma.is_masked(y) else y, warn=True)
    if len(y) != rows:
        raise ValueError(f"X has {rows} rows and y has {len(y)}. They need one target for each row.")
    return as_series(y), name if isinstance(name, str) and name else "y"


def _classes(values: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    known = values.notna().to_numpy()
    codes, labels = pd.factorize(values[known])
    labels = np.asarray(labels)
    check_classification_targets(labels[:1] if labels.dtype == object else np.repeat(labels, 3))
    classes, order = np.unique(labels, return_inverse=True)
    target = np.full(len(values), np.nan)
    target[known] = order[codes]
    return target, classes


def _weights(sample_weight: Any, rows: int) -> np.ndarray:
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.shape not in ((), (rows,)):
        raise ValueError(
            f"sample_weight has shape {weights.shape}; it needs one weight for each of {rows} rows."
        )
    weights = np.broadcast_to(weights, rows).copy()
    faulty = ~(np.isfinite(weights) & (weights >= 0))
    if faulty.any():
        row = faulty.argmax()
        raise ValueError(
            f"sample_weight is {weights[row]} in row {row_label(sample_weight, row)}. Weights must be finite "
            "and not negative."
        )
    return weights


def _position(role: str, column: Any, sources: tuple[str, ...]) -> int:
    if isinstance(column, str | Integral) and str(column) in sources:
        return sources.index(str(column))
    if isinstance(column, Integral) and not isinstance(column, bool) and 0 <= int(column) < len(sources):
        return int(column)
    close = get_close_matches(column, sources, n=1) if isinstance(column, str) else []
    hint = f"Did you mean {close[0]!r}?" if close else "Add it to X as a column."
    raise ValueError(f"{role} must be the name or position of a column of X, not {column!r:.40}. {hint}")


def _gaps(column: pd.Series) -> np.ndarray:
    return (
        column.isna().to_numpy()
        if column.dtype.kind in "biufMm"
        else levels_of(column, str(column.name))[0] < 0
    )


def _encode(
    frame: Frame, sources: tuple[str, ...], aside: set[int]
) -> tuple[Encoding, np.ndarray, list[str]]:
    frame.positions()
    matrix = None if aside else frame.matrix()
    described = [
        ([], ())
        if j in aside
        else describe(frame.column(j), name, j)
        if matrix is None
        else ([Column(name, j)], ())
        for j, name in enumerate(sources)
    ]
    notes = [
        f"Left out column {name!r}, whose text names rows instead of grouping them."
        for j, (name, (made, _)) in enumerate(zip(sources, described, strict=True))
        if not made and j not in aside
    ]
    columns = tuple(column for made, _ in described for column in made)
    if not columns:
        raise ValueError(f"X has no column that an equation can read. {''.join(notes[:1])}".rstrip())
    if len(columns) > MAX_COLUMNS:
        raise ValueError(
            f"X needs {len(columns):,} columns with its indicators; the limit is {MAX_COLUMNS:,}."
        )
    if len({column.name for column in columns}) < len(columns):
        name = Counter(column.name for column in columns).most_common(1)[0][0]
        raise ValueError(f"Column {name!r} has the name that another is given in equations. Rename it.")
    levels = tuple(levels for _, levels in described)
    encoding = Encoding(sources, frame.labels is not None, columns, levels, np.empty((0, 2)))
    return encoding, encoding.encode(frame.data) if matrix is None else matrix, notes


def _survey(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's least and greatest value, and the columns that have gaps."""
    rows, width = matrix.shape
    # numpy reduces narrow row-major arrays slowly, so many rows are laid side by side first.
    fold = 1024 // width if matrix.flags.c_contiguous and rows > 1024 > width else 1
    head = rows - rows % fold

    def reduce(extreme: np.ufunc) -> np.ndarray:
        if fold == 1:
            return extreme.reduce(matrix)
        folded = extreme.reduce(matrix[:head].reshape(-1, fold * width)).reshape(fold, width)
        return extreme.reduce(np.vstack([folded, matrix[head:]]))

    least = reduce(np.minimum)
    gappy = np.isnan(least).nonzero()[0]
    return np.array([reduce(np.fmin) if len(gappy) else least, reduce(np.fmax)]).T.copy(), gappy


def _idle_columns(matrix: np.ndarray, ranges: np.ndarray, names: list[str]) -> dict[int, str]:
    """The columns that can add nothing to an equation, each with the reason."""
    sample = matrix[:: max(1, len(matrix) // FINGERPRINT_ROWS)].T
    alike: dict[int, list[int]] = {}
    idle = {}
    for j, (least, greatest) in enumerate(ranges.tolist()):
        if not least < greatest:
            idle[j] = "is constant" if least == greatest else "is empty"
            continue
        earlier = alike.setdefault(hash((least, greatest, sample[j].tobytes())), [])
        twin = next((k for k in earlier if np.array_equal(matrix[:, k], matrix[:, j], equal_nan=True)), None)
        if twin is None:
            earlier.append(j)
        else:
            idle[j] = f"repeats {names[twin]!r}"
    return idle
