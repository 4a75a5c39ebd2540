"""Read CSV, TSV, Excel, OpenDocument and Parquet files."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from lawsmith.files.cells import typed
from lawsmith.files.grid import WORKBOOKS, read_delimited, read_sheet
from lawsmith.files.header import named_rows

PARQUET = (".parquet", ".pq")


@dataclass(frozen=True)
class TableFile:
    """A file's table as it was written, indexed by row number. `values` interprets the columns asked for."""

    path: Path
    cells: pd.DataFrame
    #: How many columns of the file lie to the left of each.
    positions: dict[str, int]
    delimiter: str = ","
    decimal: str | None = None

    def values(self, columns: Sequence[str] | None = None, labels: Collection[str] = ()) -> pd.DataFrame:
        """Numbers, dates and text. The columns in `labels` are text even where they look like numbers."""
        cells = self.cells if columns is None else self.cells[list(columns)]
        if self.path.suffix.lower() in PARQUET:
            return cells.astype({name: "string" for name in cells if name in labels})
        with _blaming(self.path):
            return typed(cells, labels, self.decimal, self.delimiter)


def read_file(
    path: Path, sheet: str | None = None, encoding: str = "utf-8-sig", decimal: str | None = None
) -> TableFile:
    """The table in a file, whose format is told by its suffix."""
    delimiter = ","
    with _blaming(path):
        if path.suffix.lower() in PARQUET:
            cells = pd.read_parquet(path).rename(columns=str)
            cells = cells.reset_index(drop=None in cells.index.names)
            cells.index += 1
            positions = {name: place for place, name in enumerate(cells)}
        elif path.suffix.lower() in WORKBOOKS:
            cells, positions = named_rows(read_sheet(path, sheet))
        else:
            grid, delimiter = read_delimited(path, encoding)
            cells, positions = named_rows(grid)
    return TableFile(path, cells, positions, delimiter, decimal)


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"Cannot read {path}: {error}") from None
