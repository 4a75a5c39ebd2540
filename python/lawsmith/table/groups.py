"""The clusters of rows, and the specimens, that the user names."""

from __future__ import annotations

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lawsmith.table.columns import levels_of
from lawsmith.table.frames import as_series, row_label
from lawsmith.table.intake import Intake


def group_labels(groups: Any, table: Intake, given_rows: int) -> np.ndarray:
    """The user's `groups` as labels 0, 1, ... for the rows of `table`."""
    if np.shape(groups) != (given_rows,):
        raise ValueError(
            f"groups has shape {np.shape(groups)}; it needs a label for each of {given_rows} rows."
        )
    kept = slice(None) if table.rows is None else table.rows
    labels, distinct = pd.factorize(as_series(groups).to_numpy()[kept])
    if (labels < 0).any():
        row = row_label(groups, np.arange(given_rows)[kept][labels.argmin()])
        raise ValueError(
            f"groups has no label in row {row}. Give that row a label, if need be one of its own."
        )
    if len(distinct) < 2:
        raise ValueError("groups has only one label, which leaves nothing independent to test on. Omit it.")
    return labels


class Labels(NamedTuple):
    """The specimens of a table."""

    column: str
    names: tuple[str, ...]
    #: Each row's position in `names`.
    codes: np.ndarray

    def take(self, index: np.ndarray) -> Labels:
        """Of some rows, without the specimens that have none."""
        codes = self.codes[index]
        present = np.bincount(codes, minlength=len(self.names)) > 0
        names = self.names if present.all() else tuple(np.array(self.names, dtype=object)[present])
        return Labels(self.column, names, (present.cumsum() - 1)[codes])


def specimen_labels(column: pd.Series) -> Labels:
    """Of a column without gaps. Labels that are numbers come in the order of their size."""
    if column.dtype.kind in "iu":
        codes, numbers = pd.factorize(column, sort=True)
        names = np.array(list(map(str, numbers.tolist())), dtype=object)
    else:
        codes, names = levels_of(column, str(column.name))
        with suppress(ValueError):
            order = np.argsort(names.astype(float))
            codes, names = np.argsort(order)[codes], names[order]
    if len(names) < 2:
        raise ValueError(
            f"Column {column.name!r} has only one label, so there are no specimens to tell apart."
        )
    if 2 * len(names) > len(codes):
        raise ValueError(
            f"Column {column.name!r} has {len(names)} labels in {len(codes)} rows. Each needs several."
        )
    return Labels(str(column.name), tuple(names), codes)
