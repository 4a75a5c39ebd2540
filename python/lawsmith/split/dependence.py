"""Find rows that may depend on one another. The residuals of the best equation have the last word."""

from __future__ import annotations

import math

import numpy as np

from lawsmith.split.correlation import SERIAL_ROWS, TINY, lag_correlation, ranks
from lawsmith.split.rows import Rows

# A few settings that each recur often are the levels of a design, whose runs are independent.
MIN_SETTINGS = 6
MANY_SETTINGS = 40
MOST_REPEATS = 12
# Correlations between neighbours in the target and in a column inflate the variance of a test by about
# twice their product, so a smaller product than this is harmless.
HARMLESS_PRODUCT = 0.04
# A target whose ranks follow the order of the rows this closely may have set that order, as in a league
# table.
RANKED = 0.7
# A column whose ranks follow it this closely was sorted by eye, or by an earlier estimate of itself.
NEARLY_SORTED = 0.95
# Sorting by the target makes its causes drift too, but leaves them no correlation this strong of their own.
OWN_CORRELATION = 0.45
# A block loses its two ends to `whiten`, and a t-test on fewer blocks has little power.
MIN_BLOCK = 6
MIN_BLOCKS = 10


def with_dependence(rows: Rows, order: str = "auto", *, merge_above: float = math.inf) -> Rows:
    """`rows` with the dependence that they suggest, unless the user has named their clusters.

    Replicates become one cluster, or one row if there are more settings than `merge_above`. A series is cut
    in blocks. `order` is the user's word on it: "auto", "independent" or "series".
    """
    if rows.clusters is not None or order == "independent":
        return rows
    labels = replicates(rows.X) if order == "auto" else None
    merged = rows if labels is None else averaged(rows, labels)
    if len(merged.y) > merge_above:
        rows, labels = merged, None
    rows = rows._replace(clusters=labels, replicated=labels is not None)
    if order == "auto" and not is_serial(merged.X, merged.y):
        return rows
    count = len(rows.y)
    if labels is None or merge_above == math.inf:
        length = max(MIN_BLOCK, math.sqrt(count) / 2)
        rows = rows._replace(clusters=blocks(count, round(count / length)), replicated=False)
    return rows._replace(steps=_steps(rows.X))


def in_order_of_contents(rows: Rows) -> Rows:
    """The rows in an order that their contents set, so that the table's own order changes nothing.

    A series keeps its order, unless its one column gives that.
    """
    column = only_column(rows.X)
    if rows.serial and (column is None or not is_sorted(rows.X)):
        return rows
    first = rows.X[:, column or 0]
    order = np.argsort(first)
    if not np.diff(first[order]).all():
        # Among equal inputs, an order by the target would pass for a pattern.
        order = np.lexsort((rows.y, *rows.X.T[::-1]))[np.random.default_rng(0).permutation(len(order))]
        order = order[np.argsort(first[order], kind="stable")]
    ordered = rows.take(order)
    if rows.serial:
        return ordered._replace(
            clusters=ordered.clusters if rows.replicated else rows.clusters, steps=_steps(ordered.X)
        )
    if ordered.clusters is None:
        return ordered
    firsts = np.unique(ordered.clusters, return_index=True)[1]
    return ordered._replace(clusters=np.argsort(np.argsort(firsts))[ordered.clusters])


def only_column(X: np.ndarray) -> int | None:
    """The column that varies, if only one does."""
    if np.count_nonzero(X[0] != X[-1]) > 1:
        return None
    varying = np.flatnonzero((X[0] != X).any(axis=0))
    return int(varying[0]) if len(varying) == 1 else None


def is_sorted(X: np.ndarray) -> bool:
    """Whether some column only rises or only falls. A table's only column may do so roughly."""
    column, X = only_column(X), X[:SERIAL_ROWS]
    steps = np.diff(X, axis=0)
    if ((steps >= 0).all(axis=0) ^ (steps <= 0).all(axis=0)).any():
        return True
    if column is None:
        return False
    return bool(abs(np.corrcoef(ranks(X[:, column]), np.arange(len(X)))[0, 1]) > NEARLY_SORTED)


def _steps(X: np.ndarray) -> np.ndarray:
    """How far each row lies from the one before it, mostly in the columns that seldom move far."""
    standard = (X - X.mean(axis=0)) / (np.ptp(X, axis=0) + TINY)
    moves = np.diff(standard, axis=0, prepend=standard[:1]) ** 2
    return moves @ (np.maximum(lag_correlation(standard), 0) ** 2 / np.maximum(moves.mean(axis=0), 1e-30))


def replicates(X: np.ndarray) -> np.ndarray | None:
    """A label for each row, shared by rows with the same inputs and rising with first appearance.

    None when no setting is repeated, or when the settings are the few levels of a design.
    """
    ordered = np.sort(X[:, 0])
    if (ordered[1:] > ordered[:-1]).all():
        return None
    as_bytes = np.ascontiguousarray(X + 0.0).view(f"V{X.itemsize * X.shape[1]}").ravel()
    _, first, labels = np.unique(as_bytes, return_index=True, return_inverse=True)
    settings = len(first)
    levels = settings < MIN_SETTINGS or (settings < MANY_SETTINGS and len(X) > MOST_REPEATS * settings)
    return None if levels or settings == len(X) else np.argsort(np.argsort(first))[labels]


def averaged(rows: Rows, labels: np.ndarray) -> Rows:
    """One row for each label in order of appearance, with its mean response and its total weight."""
    weights = np.ones(len(labels)) if rows.weights is None else rows.weights
    totals = np.bincount(labels, weights)
    first = np.unique(labels, return_index=True)[1]
    means = np.bincount(labels, weights * rows.y) / totals
    within = float(np.average((rows.y - means[labels]) ** 2, weights=weights))
    steps = None if rows.steps is None else rows.steps[first]
    return Rows(rows.X[first], means, totals, None, steps, within).take(np.argsort(first))


def is_serial(X: np.ndarray, y: np.ndarray) -> bool:
    """Whether neighbouring rows resemble each other in the target and in some column.

    It takes both to mislead a test. Where the target set the order, a column must drift beyond what follows
    it.
    """
    X, y = X[:SERIAL_ROWS], y[:SERIAL_ROWS]
    chance = 1 / math.sqrt(len(y))
    target = ranks(y)
    of_target = float(lag_correlation(target))
    # Short tables understate a correlation, so they are held to less than two standard errors.
    if abs(of_target + chance**2) < (2 - 2 * chance) * chance:
        return False
    columns = np.column_stack([ranks(column) for column in X.T])
    least = max(
        HARMLESS_PRODUCT / abs(of_target), (math.sqrt(2 * math.log(8 * X.shape[1])) - 2 * chance) * chance
    )
    places = ranks(np.arange(len(y)))
    if abs(places @ target) > RANKED * math.sqrt((places @ places) * (target @ target)):
        columns -= np.outer(target, target @ columns / (target @ target))
        least = max(least, OWN_CORRELATION * (not is_sorted(X) or is_sorted(y[:, None])))
    return bool((lag_correlation(columns) * np.sign(of_target) > least).any())


def blocks(rows: int, count: int) -> np.ndarray:
    """Labels that cut the rows into `count` consecutive blocks."""
    return np.arange(rows) * min(max(count, 1), rows) // rows


def in_long_blocks(rows: Rows) -> Rows:
    """A series in blocks that are long beside its memory, as a jackknife needs; other rows as they are."""
    count = len(rows.y)
    if not rows.serial:
        return rows
    return rows._replace(clusters=blocks(count, max(MIN_BLOCKS, round(2 * count ** (1 / 3)))))
