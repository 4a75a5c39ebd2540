"""Which rows a search and a fit can use when a table has gaps."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from lawsmith.table.intake import Intake

# Complete rows are preferred to filled ones, which break an exact law, while this share of the table is
# left, or this many rows, which is all that a search looks at.
ENOUGH_SHARE = 0.5
ENOUGH_ROWS = 1000


class Searchable(NamedTuple):
    """The part of a table that a search can read."""

    #: Positions in the intake; None for every row.
    rows: np.ndarray | None
    #: What stands in for the gaps that these rows still have, by encoded column.
    fill: dict[int, float]
    idle: tuple[int, ...]
    notes: tuple[str, ...]

    def take(self, X: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """A copy of some of the searchable rows, with gaps filled and idle columns at zero."""
        part = X[rows]
        part[:, list(self.idle)] = 0.0
        for column, value in self.fill.items():
            part[np.isnan(part[:, column]), column] = value
        return part


def searchable(table: Intake) -> Searchable:
    """Keep the complete rows while enough remain, and fill the columns with the most gaps."""
    total, names = len(table.y), table.encoding.names
    gaps = {column: np.isnan(table.X[:, column]) for column in table.gappy}
    complete = np.ones(total, dtype=bool)
    fill = {}
    for column in sorted(gaps, key=lambda column: gaps[column].sum()):
        remaining = complete & ~gaps[column]
        if remaining.sum() >= max(2, min(ENOUGH_SHARE * total, ENOUGH_ROWS)):
            complete = remaining
        else:
            fill[column] = float(np.quantile(table.X[~gaps[column], column], 0.5, method="lower"))
    notes = []
    if not complete.all():
        notes.append(f"The search passed over {total - complete.sum()} of {total} rows, which have gaps.")
    if fill:
        listed = ", ".join(repr(names[column]) for column in sorted(fill)[:5]) + ", ..." * (len(fill) > 5)
        notes.append(f"For the search alone, the median stood in for the gaps in {listed}.")
    rows = None if complete.all() else np.flatnonzero(complete)
    return Searchable(rows, fill, table.encoding.idle, tuple(notes))


def complete_rows(table: Intake, used: Iterable[int]) -> np.ndarray | None:
    """A mask of the rows without a gap in the `used` columns; None when that is every row."""
    gappy = sorted(set(used).intersection(table.gappy))
    return ~np.isnan(table.X[:, gappy]).any(axis=1) if gappy else None
