"""Decide what each column of text holds, and never guess between two readings of a value."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

# These mean "no value" anywhere. The longer list holds only among numbers: None, - and Na can be real labels.
_MISSING_LABELS = ["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"]
_MISSING = (
    r"(?i)|n\.?/?[ad]\.?|-?nan|nat|<na>|null|none|nil|missing|\\n|[-–—?.]+"  # noqa: RUF001
    "|#(n/a|div/0!|value!|num!|ref!)"
)

_GROUPING = "[ '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}\N{RIGHT SINGLE QUOTATION MARK}]"
_CURRENCY = "[$€£¥₹]"
# A unit after the digits, as in "5 mg" or "12%".
_SUFFIX = rf"{_GROUPING}?(?:%|{_CURRENCY}|°[CF]?)|{_GROUPING}[A-Za-zµμΩ][^ ]*"
_SIGN = "[-+\N{MINUS SIGN}]"
# Whatever was meant as a number, including what cannot be read as one, such as "<0.01" or "(3.5)".
_NUMERIC = (
    rf"[(<>≤≥~ ]*{_SIGN}?{_CURRENCY}?-? ?[.,]?[0-9](?:[0-9.,]|{_GROUPING})*(?:[eEdD]{_SIGN}?[0-9]+)?"
    rf"(?:{_SUFFIX})?[)*]?"
)
_SHOWS_POINT = re.compile(r"-?(0\.[0-9]+|[0-9]+\.([0-9]{1,2}|[0-9]{4,}))")
_SHOWS_COMMA = re.compile(r"-?(0,[0-9]+|[0-9.]+,([0-9]{1,2}|[0-9]{4,}))")
_TRUTH = "(?i)true|false"
_OTHER_MARK = {".": ",", ",": "."}
_DAY_MONTH_YEAR = r"[0-9]{1,2}[-/.][0-9]{1,2}[-/.](?:[0-9]{2}|[0-9]{4})(?: .*)?"
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?"
_NAMED_MONTH = rf"(?:[0-9]{{1,2}}[- ]{_MONTH}|{_MONTH} [0-9]{{1,2}}),?[- ][0-9]{{2,4}}(?: .*)?"
_YEAR_MONTH_DAY = r"[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}(?:[T ].*)?"
# "1:30" is left out: it could be hours, minutes or a ratio.
_DURATION = r"(?:-?[0-9]+ days?,? \+?|-)?[0-9]+:[0-5][0-9]:[0-5][0-9](?:[.,][0-9]+)?"


def is_missing(cells: pd.Series) -> np.ndarray:
    return _matches(cells, _MISSING)


def looks_numeric(cells: pd.Series) -> np.ndarray:
    return _matches(cells, _NUMERIC)


def shared_unit(cells: pd.Series) -> str:
    """What follows the digits in every cell that has a value, such as "%" or " mg"; "" if nothing does."""
    first = next((cell for cell in cells if not re.fullmatch(_MISSING, cell)), "")
    unit = re.search(f"(?<=[0-9.,])(?:{_SUFFIX})$", first)
    return unit[0] if unit and cells[~is_missing(cells)].str.endswith(unit[0]).all() else ""


class Dialect(NamedTuple):
    """What is known of how a file writes its numbers."""

    delimiter: str | None = None
    decimal: str | None = None


def typed(
    rows: pd.DataFrame, names: Sequence[str], labels: Collection[str], dialect: Dialect, stored: pd.DataFrame
) -> pd.DataFrame:
    """Numbers, dates, durations, booleans or text for the columns `names`. Those in `labels` stay text.

    `stored` has the cells that a workbook holds as numbers, whose text is not read, and NaN for the others.
    """
    columns: dict[str, pd.Series] = {}
    numbers: dict[str, dict[str, pd.Series]] = {}
    for name in names:
        cells = rows[name]
        if name in labels:
            columns[name] = _labels(cells)
            continue
        if name not in stored and not dialect.decimal and (plain := _plain_numbers(cells)) is not None:
            numbers[name] = plain
            continue
        values = cells[~is_missing(cells)]
        if _is_mostly(_matches(values, f"{_DAY_MONTH_YEAR}|{_YEAR_MONTH_DAY}|{_NAMED_MONTH}")):
            columns[name] = _dates(values)
        elif _is_mostly(_matches(values, _DURATION)):
            columns[name] = _durations(values)
        elif _is_mostly(looks_numeric(values)) or (values.empty and not _matches(cells, "[-+]").all()):
            written = values[stored[name].isna()] if name in stored else values
            numbers[name] = _readings(written, shared_unit(values), dialect.decimal)
        elif _matches(values, _TRUTH).all() and len(values):
            columns[name] = (values.str.lower() == "true").astype(object)
        else:
            columns[name] = _spelled_alike(_labels(cells))
    shown = {mark for readings in numbers.values() if len(readings) == 1 for mark in readings}
    # Commas between cells go with decimal points. So do tabs, unless any column has decimal commas.
    point = dialect.delimiter == "," or not (shown or dialect.delimiter == ";" or shows_decimal_comma(rows))
    for name, readings in numbers.items():
        read = _choose(rows[name], readings, shown, point)
        columns[name] = stored[name].fillna(read) if name in stored else read
    return pd.DataFrame({name: columns[name] for name in names}, index=rows.index)


def shows_decimal_comma(rows: pd.DataFrame) -> bool:
    return any(_SHOWS_COMMA.fullmatch(str(cell)) for cell in rows.head(100).to_numpy().flat)


def _plain_numbers(cells: pd.Series) -> dict[str, pd.Series] | None:
    """The quick way, for a column of bare numbers whose first rows prove that it uses a decimal point."""
    if not any(map(_SHOWS_POINT.fullmatch, islice(cells, 100))):
        return None
    try:
        return {".": _floats(cells)}
    except ValueError:
        return None


def _readings(values: pd.Series, unit: str, decimal: str | None) -> dict[str, pd.Series]:
    """The column's values under each decimal mark that can read them all."""
    bare = values.str.replace("\N{MINUS SIGN}", "-").str.replace(rf"^([-+]?){_CURRENCY} ?", r"\1", regex=True)
    bare = bare.str.removesuffix(unit) if unit else bare
    readable = {mark: _matches(bare, _number_pattern(mark)) for mark in decimal or _OTHER_MARK}
    readings = {
        mark: _floats(
            bare.str.replace(f"[{_OTHER_MARK[mark]}]|{_GROUPING}|^[+]", "", regex=True)
            .str.replace(mark, ".")
            .str.replace("[dD]", "e", regex=True)
        )
        for mark, fits in readable.items()
        if fits.all()
    }
    if not readings:
        row = values.index[np.argmin(max(readable.values(), key=np.sum))]
        raise ValueError(
            f"column {values.name!r} holds numbers, but row {row} has {values[row]!r}. Correct or empty "
            "that cell, or name the column in --categorical or --ignore."
        )
    return readings


def _number_pattern(mark: str) -> str:
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:(?:[{_OTHER_MARK[mark]}]|{_GROUPING})[0-9]{{3}})+"
    return (
        rf"[-+]?(?:(?:(?:{whole})(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eEdD][-+]?[0-9]+)?|(?i:inf|infinity))"
    )


def _choose(cells: pd.Series, readings: dict[str, pd.Series], shown: set[str], point: bool) -> pd.Series:
    """One reading, where 1,234 could be two numbers: by the marks `shown`, and whether a `point` is usual."""
    first, *others = readings.values()
    if not others or first.equals(others[0]):
        return first
    marks = shown | ({"."} if point and not cells.str.contains(",").any() else set())
    if len(marks) == 1:
        return readings[marks.pop()]
    row = (first != others[0]).idxmax()
    raise ValueError(
        f"{cells[row]!r} in column {cells.name!r}, row {row}, could be {first[row]:.15g} or "
        f"{others[0][row]:.15g}. Name the decimal mark with --decimal . or --decimal ,"
    )


def _dates(values: pd.Series) -> pd.Series:
    if _is_mostly(_matches(values, _YEAR_MONTH_DAY)):
        readings = [pd.to_datetime(values, format="ISO8601", errors="coerce", utc=True)]
    elif _is_mostly(_matches(values, _NAMED_MONTH)):
        readings = [pd.to_datetime(values, format="mixed", dayfirst=True, errors="coerce", utc=True)]
    else:
        text = values.str.replace("[-.]", "/", n=2, regex=True)
        year = "%Y" if re.match("[0-9]+/[0-9]+/[0-9]{4}", text.iloc[0]) else "%y"
        time = ("", " %H:%M", " %H:%M:%S")[min(text.iloc[0].count(":"), 2)]
        orders = ("%d/%m",) if "." in values.iloc[0][:3] else ("%d/%m", "%m/%d")
        readings = [
            pd.to_datetime(text, format=f"{o}/{year}{time}", errors="coerce", utc=True) for o in orders
        ]
    whole = [reading for reading in readings if reading.notna().all()]
    if whole and whole[0].equals(whole[-1]):
        return whole[0].dt.tz_localize(None)
    row = (whole[0] != whole[1] if whole else max(readings, key=pd.Series.count).isna()).idxmax()
    cause = "could have its day or its month first" if whole else "is not a date like the others"
    raise ValueError(
        f"{values[row]!r} in column {values.name!r}, row {row}, {cause}. "
        "Write dates as 2024-01-31, or name the column in --ignore."
    )


def _durations(values: pd.Series) -> pd.Series:
    text = values.where(_matches(values, _DURATION)).str.replace(",(?=[0-9])", ".", regex=True)
    durations = pd.to_timedelta(text.astype(object), errors="coerce")
    if durations.isna().any():
        row = durations.isna().idxmax()
        raise ValueError(
            f"{values[row]!r} in column {values.name!r}, row {row}, is not a duration like the others. "
            "Write durations as 1:30:00, or name the column in --categorical or --ignore."
        )
    return durations


def _labels(cells: pd.Series) -> pd.Series:
    labels = cells[~cells.isin(_MISSING_LABELS)].str.strip("\0")
    if len(labels) and _matches(labels, _TRUTH).all():
        labels = labels.str.capitalize()
    return labels.astype(object).map(partial(unicodedata.normalize, "NFC"))


def _spelled_alike(labels: pd.Series) -> pd.Series:
    """The labels, unless two of them may be one label typed in two ways."""
    distinct = labels.drop_duplicates()
    seen: dict[str, str] = {}
    for row, label in distinct.items() if len(distinct) * 2 <= len(labels) + 2 else ():
        other = seen.setdefault(unicodedata.normalize("NFKC", label).casefold().rstrip("."), label)
        if other != label:
            raise ValueError(
                f"column {labels.name!r} has both {other!r} and, in row {row}, {label!r}. "
                "Spell them alike, or name the column in --categorical to keep them apart."
            )
    return labels


def _floats(cells: pd.Series) -> pd.Series:
    return pd.Series(np.asarray(pa.array(cells.array).cast(pa.float64())), cells.index)


def _matches(cells: pd.Series, pattern: str) -> np.ndarray:
    return cells.str.fullmatch(f"(?:{pattern.removeprefix('(?i)')})", case="(?i)" not in pattern).to_numpy(
        bool
    )


def _is_mostly(flags: np.ndarray) -> bool:
    return bool(flags.size and flags.mean() >= 0.5)
