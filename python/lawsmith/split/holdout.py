"""Divide a table into the rows that the search may see and the rows that judge what it finds."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from lawsmith.split.dependence import averaged
from lawsmith.split.rows import Rows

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

    def as_independent(self) -> Split:
        """The same parts once the rows have turned out independent. No tested row was seen by the search."""

        def plain(rows: Rows) -> Rows:
            return rows._replace(clusters=None, steps=None, replicated=False)

        def unseen(rows: Rows) -> Rows:
            return plain(rows.take(~_ends(rows)) if rows.serial else rows)

        rows = plain(self.rows)
        if self.whole:
            return Split(rows, rows, rows)
        return Split(rows, plain(self.search), unseen(self.selection), self.retest and unseen(self.retest))

    def averaged(self) -> Split:
        """With one row for each set of replicates. Only a table searched whole holds such sets."""
        if not self.rows.replicated or self.rows.clusters is None or not self.whole:
            return self
        rows = averaged(self.rows, self.rows.clusters)
        return Split(rows, rows, rows)


def split(rows: Rows, informative: int, holdout: float | None, retest: float | None, seed: int) -> Split:
    """Hold out whole clusters, a share `holdout` of them, and set a share `retest` of those aside.

    The rows are worth `informative` measurements.
    """
    count, size, rng = rows.n_clusters, len(rows.y), np.random.default_rng(seed)
    is_small = informative <= SMALL_TABLE or (rows.replicated and count <= SMALL_TABLE)
    if is_small and rows.serial and not rows.replicated:
        rows = rows._replace(clusters=None)
    if holdout is None or is_small or count < 2 * MIN_CLUSTERS:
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
