"""Divide a table into the rows that the search may see and the rows that judge what it finds."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from lawsmith.selection.rows import Rows

# Up to here, a third of the rows would be too few to test on and too many to take from the search.
SMALL_TABLE = 50
# A test needs this many independent pieces, and so does a search.
MIN_CLUSTERS = 3
MIN_ROWS = 10


class Split(NamedTuple):
    """A table and its parts. When it is searched whole, `search` and `selection` are both `rows`."""

    rows: Rows
    search: Rows
    selection: Rows
    #: Rows kept from the screen too, for a last test of the equation that it chose.
    retest: Rows | None = None

    @property
    def whole(self) -> bool:
        """Whether the search sees the rows that test its result."""
        return self.selection is self.rows


def split(rows: Rows, holdout: float | None, retest: float | None, rng: np.random.Generator) -> Split:
    """Hold out whole clusters, a share `holdout` of them, and set a share `retest` of those aside."""
    count, size = rows.n_clusters, len(rows.y)
    if size <= SMALL_TABLE and rows.serial:
        rows = rows._replace(clusters=None)
    if holdout is None or size <= SMALL_TABLE or count < 2 * MIN_CLUSTERS:
        return Split(rows, rows, rows)
    least = min(max(MIN_CLUSTERS, -(-MIN_ROWS * count // size)), count // 2)
    held = min(max(round(holdout * count), least), count - least)
    order = _spread(count, held, rng) if rows.serial else rng.permutation(count)
    aside = round((retest or 0) * held)
    aside = aside if least <= aside <= held - least else 0
    searched = ~_members(rows, order[:held])
    if not MIN_ROWS <= np.count_nonzero(searched) <= size - MIN_ROWS:  # one group is most of the table
        return Split(rows, rows, rows)
    if rows.serial:  # the ends of a block carry no evidence: see `whiten`
        searched |= _ends(rows)
    return Split(
        rows,
        rows.take(searched),
        rows.take(_members(rows, order[aside:held])),
        rows.take(_members(rows, order[:aside])) if aside else None,
    )


def _spread(count: int, held: int, rng: np.random.Generator) -> np.ndarray:
    """Evenly spaced blocks, so that both parts cover the whole range of a sorted table."""
    return rng.permutation(((np.arange(held) + rng.uniform(0.35, 0.65)) * count / held).astype(int))


def _members(rows: Rows, clusters: np.ndarray) -> np.ndarray:
    chosen = np.zeros(rows.n_clusters, dtype=bool)
    chosen[clusters] = True
    return chosen if rows.clusters is None else chosen[rows.clusters]


def _ends(rows: Rows) -> np.ndarray:
    assert rows.clusters is not None
    changes = np.diff(rows.clusters, prepend=-1, append=-1) != 0
    return changes[1:] | changes[:-1]
