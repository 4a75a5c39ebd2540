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

TEXT = "string[pyarrow]"
# Enough rows to outvote a long preamble when looking for the delimiter and the header.
SAMPLE_ROWS = 500
# In order of preference: a comma may be a decimal mark, and a space may be part of any text.
DELIMITERS = ("\t", ";", "|", ",", " ")
_NUMBER = re.compile(r"[-+]?[0-9]*[.,]?[0-9]+([eE][-+]?[0-9]+)?")


def read_delimited(path: Path, encoding: str, delimiter: str | None) -> tuple[pd.DataFrame, str]:
    """The cells of a text file, and the delimiter between them."""
    try:
        with path.open(encoding=encoding, newline="") as file:
            lines = list(islice(file, SAMPLE_ROWS))
        if not any(map(str.strip, lines)):
            raise ValueError("it is empty.")
        if "\0" in lines[0]:
            raise UnicodeError
        delimiter = delimiter or _delimiter(lines)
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
    return trimmed(cells), delimiter


def _split(lines: list[str], delimiter: str) -> list[list[str]]:
    if delimiter == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    return list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))


def _delimiter(lines: list[str]) -> str:
    """Of the delimiters that cut most lines into the same number of cells, the one that leaves a table."""
    lines = [line for line in lines if line.strip() and not line.startswith("#")] or lines
    tables, shares = {}, {}
    for delimiter in DELIMITERS:
        rows = _split(lines, delimiter)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        width = max(widths, key=widths.__getitem__, default=0)
        tables[delimiter] = [row for row in rows if len(row) == width]
        shares[delimiter] = len(tables[delimiter]) / len(rows)
    marks = {mark: share for mark, share in shares.items() if mark != " "}
    if shares[" "] > 0.5 > max(marks.values()):
        return " "
    likely = [mark for mark, share in marks.items() if share >= 0.8 * max(marks.values())]
    return likely[0] if len(likely) == 1 else max(likely, key=lambda mark: _likeness(tables[mark]))


def _likeness(rows: list[list[str]]) -> tuple[bool, int, int]:
    """How much rows look like a table: first by a header, then by the digits in their numbers.

    A mark that stands only inside cells does not cut the header, so its first row is one of data.
    """
    pieces = re.split(f"[{''.join(DELIMITERS[:-1])}]", "\t".join(rows[0] if rows else ()))
    headed = not any(_NUMBER.fullmatch(piece.strip('" ')) for piece in pieces)
    return (
        headed,
        sum(len(cell) for row in rows for cell in row if _NUMBER.fullmatch(cell.strip())),
        len(rows),
    )


def trimmed(cells: pd.DataFrame) -> pd.DataFrame:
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
