"""A file as the grid of text that a spreadsheet would show, indexed by row number."""

from __future__ import annotations

import csv
import re
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import python_calamine

TEXT = "string[pyarrow]"
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
# Enough rows to outvote a long preamble when looking for the delimiter and the header.
SAMPLE_ROWS = 500
# In order of preference: a comma may be a decimal mark, and a space may be part of any text.
DELIMITERS = ("\t", ";", "|", ",", " ")


def read_delimited(path: Path, encoding: str) -> tuple[pd.DataFrame, str]:
    """The cells of a text file, and the delimiter between them."""
    try:
        with path.open(encoding=encoding, newline="") as file:
            lines = list(islice(file, SAMPLE_ROWS))
        if not any(map(str.strip, lines)):
            raise ValueError("it is empty.")
        if "\0" in lines[0]:
            raise UnicodeError
        delimiter = _delimiter(lines)
        cells = pd.read_csv(
            path,
            sep=r"\s+" if delimiter == " " else delimiter,
            encoding=encoding,
            header=None,
            names=range(max(map(len, _split(lines, delimiter))) + 1),
            dtype=TEXT,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except UnicodeError:
        raise ValueError(
            f"it is not {encoding.removesuffix('-sig')} text. Save it as 'CSV UTF-8', "
            "or name its encoding, as in --encoding cp1252 or --encoding utf-16."
        ) from None
    except (csv.Error, pd.errors.ParserError) as error:
        long = re.search(r"fields in line (\d+)", str(error))
        raise ValueError(
            f"row {long[1]} has more cells than the header. Put quotes around a cell that holds a delimiter."
            if long
            else f"a quotation mark is never closed ({str(error).strip()})."
        ) from None
    return _trimmed(cells), delimiter


def read_sheet(path: Path, sheet: str | None) -> pd.DataFrame:
    """The cells of the named sheet, or of the only sheet that holds a table."""
    try:
        with path.open("rb") as file, python_calamine.load_workbook(file) as book:
            sheets = {
                name: pd.DataFrame(
                    book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False),
                    dtype=object,
                )
                for name in book.sheet_names
            }
    except python_calamine.CalamineError as error:
        raise ValueError(f"it is not a readable workbook ({error}).") from None
    tables = [name for name, cells in sheets.items() if min(cells.shape) > 1] or list(sheets)[:1]
    if sheet is None and len(tables) == 1:
        sheet = tables[0]
    if sheet not in sheets:
        cause = "it has several sheets" if sheet is None else f"it has no sheet {sheet!r}"
        raise ValueError(f"{cause}. Choose one with --sheet: {', '.join(map(repr, tables))}.")
    return _trimmed(sheets[sheet].map(_as_shown).astype(TEXT))


def _as_shown(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _split(lines: list[str], delimiter: str) -> list[list[str]]:
    if delimiter == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    return list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))


def _delimiter(lines: list[str]) -> str:
    """The first delimiter that cuts most lines into the same number of cells."""
    lines = [line for line in lines if line.strip() and not line.startswith("#")] or lines
    shares = {}
    for delimiter in DELIMITERS:
        rows = _split(lines, delimiter)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        shares[delimiter] = max(widths.values(), default=0) / len(rows)
    marks = {mark: share for mark, share in shares.items() if mark != " "}
    if shares[" "] > 0.5 > max(marks.values()):
        return " "
    return next(mark for mark, share in marks.items() if share >= 0.8 * max(marks.values()))


def _trimmed(cells: pd.DataFrame) -> pd.DataFrame:
    """Without padding in cells, and without empty rows and columns."""
    columns = {
        i: pc.utf8_trim_whitespace(pa.array(column.array).fill_null("")) for i, column in cells.items()
    }
    filled = {i: np.asarray(pc.binary_length(column)) > 0 for i, column in columns.items()}
    rows = np.flatnonzero(np.any(list(filled.values()), axis=0))
    kept = {
        i: pd.arrays.ArrowStringArray(column.take(rows)) for i, column in columns.items() if filled[i].any()
    }
    return pd.DataFrame(kept, index=rows + 1, copy=False)
