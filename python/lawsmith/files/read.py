"""Read CSV, TSV, Excel, OpenDocument and Parquet files."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from pandas.api.types import infer_dtype

from lawsmith.files.cells import Dialect, shared_unit, typed
from lawsmith.files.grid import TEXT, read_delimited
from lawsmith.files.header import named_rows
from lawsmith.files.workbook import WORKBOOKS, Sheet, read_sheet

PARQUET = (".parquet", ".pq")


@dataclass(frozen=True)
class TableFile:
    """A file's table as it was written, indexed by row number. `values` interprets the columns asked for."""

    path: Path
    cells: pd.DataFrame
    #: How many columns of the file lie to the left of each.
    positions: dict[str, int]
    dialect: Dialect
    sheet: Sheet | None = None

    @property
    def is_parquet(self) -> bool:
        return self.path.suffix.lower() in PARQUET

    def values(self, columns: Sequence[str] | None = None, labels: Collection[str] = ()) -> pd.DataFrame:
        """Numbers, dates and text. The columns in `labels` are text even where they look like numbers.

        A number that is written as text comes without its `unit`, so that "28%" is 28.
        """
        names = list(self.cells if columns is None else columns)
        with _blaming(self.path):
            if self.is_parquet:
                return pd.DataFrame({name: _from_parquet(self.cells[name], name in labels) for name in names})
            return typed(self.cells, names, labels, self.dialect, self._stored(names))

    def unit(self, name: str) -> str:
        """What is written after every number of a column, such as "%" or "mg"."""
        return "" if self.is_parquet else shared_unit(self.cells[name]).strip()

    def stores_percent(self, name: str) -> bool | None:
        """Whether a workbook's column stores 0.28 and shows 28%. None if its kind of file does not tell."""
        row = self._stored([name])[name].first_valid_index() if self.sheet else None
        return (
            False
            if self.sheet is None or row is None
            else self.sheet.shows_percent(row, self.positions[name])
        )

    def _stored(self, names: Sequence[str]) -> pd.DataFrame:
        if self.sheet is None:
            return pd.DataFrame()
        places = [self.positions[name] for name in names]
        return self.sheet.numbers.loc[self.cells.index, places].set_axis(names, axis=1)


def read_file(
    path: Path,
    sheet: str | None = None,
    encoding: str = "utf-8-sig",
    decimal: str | None = None,
    delimiter: str | None = None,
) -> TableFile:
    """The table in a file, whose format is told by its suffix."""
    with _blaming(path):
        if path.suffix.lower() in PARQUET:
            cells = pd.read_parquet(path).rename(columns=str)
            cells = cells.reset_index(drop=None in cells.index.names)
            cells.index += 1
            return TableFile(path, cells, {name: j for j, name in enumerate(cells)}, Dialect(None, decimal))
        if path.suffix.lower() in WORKBOOKS:
            grid, found = read_sheet(path, sheet)
            return TableFile(path, *named_rows(grid), Dialect(None, decimal), found)
        grid, delimiter = read_delimited(path, encoding, delimiter)
        return TableFile(path, *named_rows(grid), Dialect(delimiter, decimal))


def _from_parquet(cells: pd.Series, as_labels: bool) -> pd.Series:
    """pandas leaves decimals, times and bytes as objects, which would pass for labels."""
    kind = infer_dtype(cells)
    if kind == "bytes":
        try:
            cells = cells.map(bytes.decode, na_action="ignore")
        except UnicodeError:
            raise ValueError(f"column {cells.name!r} holds binary data. Name it in --ignore.") from None
    if as_labels:
        return cells.astype("string")
    if kind == "time":
        return pd.to_timedelta(cells.astype(TEXT))
    return cells.astype(float) if kind == "decimal" else cells


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"Cannot read {path}: {error}") from None
