"""A sheet of an Excel or OpenDocument workbook, whose numbers are stored apart from how they are shown."""

from __future__ import annotations

import math
import re
import warnings
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import python_calamine

from lawsmith.files.grid import TEXT, trimmed

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


class Sheet(NamedTuple):
    path: Path
    name: str
    #: What each cell stores if that is a number, or else NaN, by row number and position.
    numbers: pd.DataFrame

    def shows_percent(self, row: int, position: int) -> bool | None:
        """Whether a cell that stores 0.28 shows 28%. None for a kind of workbook that does not tell."""
        if self.path.suffix.lower() not in (".xlsx", ".xlsm"):
            return None
        import openpyxl

        # openpyxl warns of the parts of a workbook that it could not save again.
        with self.path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            try:
                sheet = openpyxl.load_workbook(file, read_only=True)[self.name]
                shown = sheet.cell(row, position + 1).number_format
            except (LookupError, OSError, TypeError, ValueError):  # it is stricter than calamine
                return None
        # A quoted or escaped sign is only text.
        return "%" in re.sub(r'"[^"]*"|\\.', "", shown or "")


def read_sheet(path: Path, sheet: str | None) -> tuple[pd.DataFrame, Sheet]:
    """The cells of the named sheet, or of the only sheet that holds a table, as text."""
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
    cells = sheets[sheet]
    numbers = cells.map(lambda cell: cell if type(cell) in (int, float) else math.nan).astype(float)
    return trimmed(cells.map(_as_shown).astype(TEXT)), Sheet(path, sheet, numbers.set_axis(cells.index + 1))


def _as_shown(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
