"""Find the table in a grid: its header, below any title, and its rows, above any footnote."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter

import numpy as np
import pandas as pd

from lawsmith.files.cells import is_missing, looks_numeric
from lawsmith.files.grid import SAMPLE_ROWS, TEXT

# A wide table shows its header in fewer rows, since a title cannot be taken for one of them.
SAMPLE_CELLS, WIDE_SAMPLE_ROWS = 20_000, 50
_SUMMARY = r"(?i)(grand |sub)?(totals?|sum|mean|average):?"


def named_rows(grid: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, int]]:
    """The rows of data, still as text, under the names of their columns; and where each column is."""
    if grid.empty:
        raise ValueError("it is empty.")
    top = _header_position(grid.iloc[: min(SAMPLE_ROWS, WIDE_SAMPLE_ROWS + SAMPLE_CELLS // grid.shape[1])])
    header, rows = grid.iloc[top], grid.iloc[top + 1 :]
    names = [unicodedata.normalize("NFC", " ".join(name.split())) for name in header]
    names[0] = names[0].removeprefix("# ")
    if _starts_with_units(rows.iloc[:SAMPLE_ROWS]):
        units = [re.sub(r"(?i)^[\[(](.*)[\])]$|^(?:-|n/?a|nan)$", r"\1", cell) for cell in rows.iloc[0]]
        names = [f"{name} [{unit}]" if unit else name for name, unit in zip(names, units, strict=True)]
        rows = rows.iloc[1:]
    rows = _without_remarks(rows, header)
    if rows.empty:
        raise ValueError("it has a header but no rows of data.")
    keep = [i for i, name in enumerate(names) if name or not _needs_no_name(rows.iloc[:, i], i)]
    rows = rows.iloc[:, keep].set_axis([names[i] for i in keep], axis=1)
    name, count = Counter(rows.columns).most_common(1)[0]
    if count > 1:
        raise ValueError(f"{count} columns are called {name!r}. Give each its own name.")
    return rows, {names[i]: int(grid.columns[i]) for i in keep}


def _header_position(sample: pd.DataFrame) -> int:
    """The top of the run of full rows that ends just above the first row of numbers."""
    stacked = pd.Series(sample.to_numpy().ravel(), dtype=sample.dtypes.iloc[0])
    filled = (stacked != "").to_numpy(bool).reshape(sample.shape)
    numeric, missing = (test(stacked).reshape(sample.shape) for test in (looks_numeric, is_missing))
    usual = np.median(filled.sum(axis=1))
    full = (filled.sum(axis=1) > usual / 2) & (filled.sum(axis=1) >= min(usual, 2))
    measured = numeric[full].sum(axis=0) * 2 >= (~missing[full]).sum(axis=0).clip(1)
    data = full & (numeric | missing)[:, measured].all(axis=1) & numeric[:, measured].any(axis=1)
    top = int(np.argmax(data if data.any() else full))
    if data.any() and full[:top].any():
        top = int(np.flatnonzero(full[:top])[-1])
        whole = full & (filled | ~measured)[:, 1:].all(axis=1)
        while top and whole[top - 1] and sample.index[top - 1] == sample.index[top] - 1:
            if sample.iloc[top - 1, 0].startswith("#"):
                break
            top -= 1
        if top and not whole[top] and full[top - 1]:  # a row of units, with gaps where there is none
            top -= 1
    if (numeric | missing)[top].all():
        raise ValueError(
            f"row {sample.index[top]} holds numbers, not names. Add a header that names each column."
        )
    return top


def _starts_with_units(rows: pd.DataFrame) -> bool:
    """Whether the first row, as in `s, [m], -`, has words and no number above the columns of numbers."""
    if len(rows) < 2 or looks_numeric(first := rows.iloc[0].astype(TEXT)).any():
        return False
    measured = np.array([looks_numeric(cells.iloc[1:]).any() for _, cells in rows.items()])
    labels = [first.iloc[i] in set(rows.iloc[1:, i]) - {""} for i in np.flatnonzero(~measured)]
    return not any(labels) and bool((first[measured] != "").any())


def _without_remarks(rows: pd.DataFrame, header: pd.Series) -> pd.DataFrame:
    """Without comments, footnotes, and the headers that joining files leaves between the rows."""
    if rows.empty:
        return rows
    first = rows.iloc[:, 0]
    remark = _reading(rows, header.tolist())
    if (header != "").sum() > 1:
        alone = _reading(rows.iloc[:, 1:], [""] * (len(header) - 1))
        words = ~looks_numeric(first) & ~is_missing(first)
        comment = first.str.startswith("#").to_numpy(bool) & (alone | (words.mean() < 0.5))
        # A label that full rows also bear starts a row whose other cells are missing.
        lone = first.isin(first[alone & words].unique()).to_numpy(bool)
        note = alone & ~first.isin(first[lone & ~alone].unique()).to_numpy(bool)
        remark = remark | words & (comment | np.logical_and.accumulate(note[::-1])[::-1])
    rows = rows[~remark] if remark.any() else rows
    for _, cells in rows.items():
        if len(rows) and re.fullmatch(_SUMMARY, last := cells.iloc[-1]) and (cells == last).sum() == 1:
            raise ValueError(
                f"row {rows.index[-1]} is labelled {last!r}, so it is no measurement. Delete it."
            )
    return rows


def _reading(rows: pd.DataFrame, texts: list[str]) -> np.ndarray:
    """Which rows hold exactly these texts. Usually the first column already rules them all out."""
    same = np.ones(len(rows), dtype=bool)
    for (_, cells), text in zip(rows.items(), texts, strict=True):
        same &= (cells == text).to_numpy(bool)
        if not same.any():
            break
    return same


def _needs_no_name(cells: pd.Series, position: int) -> bool:
    """Whether a column without a name is empty, or is the row labels that pandas and R write first."""
    values = cells[cells != ""]
    if values.empty or (
        position == 0 and values.is_unique and not values.str.fullmatch(r"-?\d*[.,]\d+").any()
    ):
        return True
    raise ValueError(
        f"row {values.index[0]} has {values.iloc[0]!r} in a column without a name. "
        "Name that column, or put quotes around a cell that holds a delimiter."
    )
