"""How one column of numbers, text, dates or durations becomes columns of floats."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from lawsmith.table.frames import NUMBERS, as_floats

# An equation of about 15 terms cannot name more levels than this; rarer ones share the baseline.
MAX_LEVELS = 32
# Text with more distinct values than this share of its rows names the rows instead of grouping them.
IDENTIFIER_SHARE = 0.5
# Text with this share of numbers among its distinct values is a numeric column with faulty cells.
MOSTLY_NUMBERS = 0.8

_NUMERIC = {"floating", "integer", "mixed-integer-float", "decimal", "boolean", "empty"}
_DATES = {"datetime64", "datetime", "date"}
_DURATIONS = {"timedelta64", "timedelta"}
_LEVEL_NUMBER = re.compile(r"([-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?) ?(%?)")
_ISO_DATE = r"\d{4}-\d\d-\d\d([T ][\d:.]+(Z|[+-][\d:]+)?)?"


class Column(NamedTuple):
    """One column of the encoded table, and where it comes from."""

    name: str
    #: The position of the user's column.
    source: int
    #: "number", "indicator", "date" or "duration".
    kind: str = "number"
    #: The level that an indicator marks, or the day from which a date is counted.
    reference: str | None = None


def spelling(value: Any) -> str:
    """One text for a level, whether a file reader gave it as 2, 2.0 or "2 "."""
    if isinstance(value, float | np.floating) and value.is_integer():
        value = int(value)
    return (value.decode() if isinstance(value, bytes) else str(value)).strip()


def level_number(level: str) -> float | None:
    """The number that a spreadsheet makes of a level such as "1.0", "007", "1,5" or "5%", if any."""
    match = _LEVEL_NUMBER.fullmatch(re.sub(r",(?![0-9]{3}$)", ".", level))
    return float(Decimal(match[1]).scaleb(-2 if match[2] else 0)) if match else None


def levels_of(values: pd.Series, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Each row's level as a code, which is -1 for a gap or blank text, and the sorted levels."""
    try:
        codes, distinct = pd.factorize(values)
    except TypeError as error:
        raise TypeError(
            f"Column {name!r} holds an {error}. Each cell of the argument must be a string or a number."
        ) from None
    try:
        spellings = np.array([spelling(value) or None for value in distinct.tolist()], dtype=object)
    except UnicodeError:
        raise ValueError(f"Column {name!r} holds binary data. Decode it to text, or leave it out.") from None
    merged, levels = pd.factorize(spellings, sort=True)
    return np.append(merged, -1)[codes], levels


def _parsed(levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The levels as numbers, and which of them are not numbers."""
    numbers = np.asarray(pd.to_numeric(levels, errors="coerce"), dtype=np.float64)
    words = np.isnan(numbers) & (levels != "nan") & (levels != "NaN")
    # pandas finds the numbers, but only Python's parser rounds them correctly.
    numbers[~words] = levels[~words].astype(np.float64)
    return numbers, words


def _not_a_number(name: str, word: str) -> ValueError:
    return ValueError(
        f"Column {name!r} holds {word!r} where a number is expected. Correct that cell, or leave it empty "
        "if the value is missing. For a column of labels, use a categorical type."
    )


def numbers_of(values: pd.Series, name: str) -> np.ndarray:
    """A column as floats, with NaN for its gaps."""
    if isinstance(values.dtype, np.dtype) and values.dtype.kind in NUMBERS:
        return as_floats(values.to_numpy())
    kind = infer_dtype(values)
    if kind == "complex":
        raise ValueError(f"Complex data not supported: split column {name!r} into two real columns.")
    if kind in _NUMERIC:
        return as_floats(values.to_numpy(np.float64, na_value=np.nan))
    codes, levels = levels_of(values, name)
    numbers, words = _parsed(levels)
    if words.any():
        raise _not_a_number(name, levels[words][0])
    return np.append(numbers, np.nan)[codes]


def _moments(values: pd.Series, name: str) -> pd.Series:
    try:
        return pd.to_datetime(values, utc=True, format="ISO8601")
    except (TypeError, ValueError):
        raise ValueError(
            f"Column {name!r} must hold dates, written as 2024-03-31 if they are text."
        ) from None


def _durations(values: pd.Series, name: str) -> pd.Series:
    # pandas would take a bare number for nanoseconds.
    if values.dtype.kind == "m" or pd.to_numeric(values.astype(str), errors="coerce").isna().all():
        with suppress(TypeError, ValueError):
            return pd.to_timedelta(values)
    raise ValueError(f"Column {name!r} must hold durations, written as 1:30:00 if they are text.")


def _date_column(values: pd.Series, name: str, source: int) -> list[Column]:
    first = _moments(values, name).min()
    origin = "1970-01-01" if pd.isna(first) else first.date().isoformat()
    return [Column(f"{name} (days since {origin})", source, "date", origin)]


def describe(values: pd.Series, name: str, source: int) -> tuple[list[Column], tuple[str, ...]]:
    """The encoded columns for one of the user's (none for identifiers), and the levels that it has."""
    kind = infer_dtype(values)
    if kind in _NUMERIC or kind == "complex":
        return [Column(name, source)], ()
    if kind in _DATES:
        return _date_column(values, name, source), ()
    if kind in _DURATIONS:
        return [Column(f"{name} (seconds)", source, "duration")], ()
    codes, levels = levels_of(values, name)
    counts = np.bincount(codes + 1, minlength=len(levels) + 1)[1:]
    if kind != "categorical":
        words = _parsed(levels)[1]
        if not words.any():
            return [Column(name, source)], ()
        if words.mean() <= 1 - MOSTLY_NUMBERS and len(levels) > 10:
            raise _not_a_number(name, levels[words][0])
        if pd.Series(levels).str.fullmatch(_ISO_DATE).all():
            return _date_column(values, name, source), ()
    if len(levels) > max(2, IDENTIFIER_SHARE * counts.sum()):
        return [], ()
    marked = (
        levels[-1:] if len(levels) <= 2 else levels[np.sort(np.argsort(-counts, kind="stable")[:MAX_LEVELS])]
    )
    return [Column(f"[{name}={level}]", source, "indicator", level) for level in marked], tuple(levels)


def encode(values: pd.Series, name: str, columns: Sequence[Column]) -> tuple[list[np.ndarray], Sequence[str]]:
    """The floats of encoded columns that share one source, and the levels met on the way."""
    first = columns[0]
    if first.kind == "number":
        return [numbers_of(values, name)], ()
    if first.kind == "indicator":
        codes, levels = levels_of(values, name)
        return [np.append(levels == column.reference, np.nan)[codes] for column in columns], levels.tolist()
    if first.kind == "date":
        elapsed = (_moments(values, name) - pd.Timestamp(first.reference, tz="UTC")) / pd.Timedelta(days=1)
    else:
        elapsed = _durations(values, name) / pd.Timedelta(seconds=1)
    return [elapsed.to_numpy(np.float64, na_value=np.nan)], ()
