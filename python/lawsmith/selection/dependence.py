"""Find rows that are not independent of one another, and undo serial correlation."""

from __future__ import annotations

import math

import numpy as np

from lawsmith.selection.rows import Rows

# A few settings that each recur often are the levels of a design, whose runs are independent.
MIN_SETTINGS = 6
MANY_SETTINGS = 40
MOST_REPEATS = 12
# Correlations between neighbours in the target and in a column inflate the variance of a test by about
# twice their product, so a smaller product than this is harmless.
HARMLESS_PRODUCT = 0.04
# Sorting by the target makes its causes drift too, but leaves them no correlation this strong of their own.
OWN_CORRELATION = 0.5
# Serial correlation is measured on this many leading rows, to a standard error of 0.015.
SERIAL_ROWS = 4096
# A block loses its two ends to `whiten`, and a t-test on fewer blocks has little power.
MIN_BLOCK = 6
MIN_BLOCKS = 10
CORRELATIONS = np.array([-0.9, -0.6, -0.3, 0, 0.15, 0.3, 0.45, 0.6, 0.7, 0.8, 0.87, 0.93, 0.97, 1])
# One standard error above the best estimate, which is biased low.
PLAUSIBLE_NATS = 0.5


def with_dependence(rows: Rows, *, merge: bool) -> Rows:
    """`rows` with the dependence that they reveal, unless the user has named their clusters.

    Replicates become one row if `merge` is set, and otherwise one cluster. A series is cut in blocks.
    """
    if rows.clusters is not None:
        return rows
    labels = replicates(rows.X)
    merged = rows if labels is None else averaged(rows, labels)
    if merge:
        rows, labels = merged, None
    if not is_serial(merged.X, merged.y):
        return rows._replace(clusters=labels)
    count = len(rows.y)
    length = max(MIN_BLOCK, math.sqrt(count) / 2)
    return rows._replace(clusters=blocks(count, round(count / length)), steps=_steps(rows.X))


def _steps(X: np.ndarray) -> np.ndarray:
    """How far each row lies from the one before it, mostly in the columns that seldom move far."""
    standard = (X - X.mean(axis=0)) / (np.ptp(X, axis=0) + np.finfo(float).tiny)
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
    """One row for each label, with the mean of its responses and the sum of their weights."""
    weights = np.ones(len(labels)) if rows.weights is None else rows.weights
    totals = np.bincount(labels, weights)
    first = np.unique(labels, return_index=True)[1]
    means = np.bincount(labels, weights * rows.y) / totals
    return Rows(
        rows.X[first], means, totals, within=float(np.average((rows.y - means[labels]) ** 2, weights=weights))
    )


def is_serial(X: np.ndarray, y: np.ndarray) -> bool:
    """Whether neighbouring rows resemble each other in the target and in some column.

    It takes both to mislead a test. A table that was only sorted by its target has independent rows.
    """
    X, y = X[:SERIAL_ROWS], y[:SERIAL_ROWS]
    chance = 1 / math.sqrt(len(y))
    target = _ranks(y)
    of_target = float(lag_correlation(target))
    # Short tables understate a correlation, so they are held to less than two standard errors.
    if abs(of_target + chance**2) < (2 - 2 * chance) * chance:
        return False
    columns = np.column_stack([_ranks(column) for column in X.T])
    least = max(
        HARMLESS_PRODUCT / abs(of_target), (math.sqrt(2 * math.log(8 * X.shape[1])) - 2 * chance) * chance
    )
    steps = np.diff(y)
    if (steps >= 0).all() or (steps <= 0).all():
        columns -= np.outer(target, target @ columns / (target @ target))
        least = max(least, OWN_CORRELATION)
    return bool((lag_correlation(columns) * np.sign(of_target) > least).any())


def _ranks(values: np.ndarray) -> np.ndarray:
    """Centred ranks, which no outlier can sway; ties share theirs."""
    ordered = np.sort(values)
    return (ordered.searchsorted(values) + ordered.searchsorted(values, "right") - len(values)) / 2


def lag_correlation(centred: np.ndarray) -> np.ndarray:
    """The correlation of each column with itself one row later; zero for a column of zeros."""
    return (centred[1:] * centred[:-1]).sum(0) / np.maximum((centred * centred).sum(0), np.finfo(float).tiny)


def blocks(rows: int, count: int) -> np.ndarray:
    """Labels that cut the rows into `count` consecutive blocks."""
    return np.arange(rows) * min(max(count, 1), rows) // rows


def in_long_blocks(rows: Rows) -> Rows:
    """A series in blocks that are long beside its memory, as a jackknife needs; other rows as they are."""
    count = len(rows.y)
    return (
        rows._replace(clusters=blocks(count, max(MIN_BLOCKS, round(2 * count ** (1 / 3)))))
        if rows.serial
        else rows
    )


def whiten(values: np.ndarray, blocks: np.ndarray, rho: float) -> tuple[np.ndarray, np.ndarray]:
    """The part of each block of a first-order autoregression that its two end rows do not foretell.

    Given its end rows, a block is independent of everything outside it. So what is left is news to a
    search that saw the ends and all the other blocks, even in a random walk. Returns the whitened columns
    and the positions of the rows that they stand for.
    """
    kept = np.flatnonzero(blocks[1:] == blocks[:-1]) + 1
    innovations = values[kept] - rho * values[kept - 1]
    _, starts, labels, sizes = np.unique(blocks[kept], True, True, True)
    reach = rho ** ((starts + sizes - 1)[labels] - np.arange(len(kept)))
    foretold = (
        np.add.reduceat(reach[:, None] * innovations, starts) / np.add.reduceat(reach**2, starts)[:, None]
    )
    return innovations - reach[:, None] * foretold[labels], kept


def autoregression(table: np.ndarray, blocks: np.ndarray) -> float:
    """The highest plausible serial correlation of the errors, when the last column is regressed on the rest.

    The regression is redone for each value (Hildreth-Lu), because the residuals of a spurious regression
    look far less correlated than its errors are.
    """
    later = np.flatnonzero(blocks[1:SERIAL_ROWS] == blocks[:SERIAL_ROWS][:-1]) + 1
    width = table.shape[1]
    if len(later) <= width:
        return 0.0
    reduced = np.asarray(np.linalg.qr(np.hstack([table[later], table[later - 1]]), mode="r"))
    innovations = reduced[:, :width] - CORRELATIONS[:, None, None] * reduced[:, width:]
    scatter = np.abs(np.linalg.qr(innovations, mode="r"))[:, -1, -1]
    return float(CORRELATIONS[scatter <= scatter.min() * math.exp(PLAUSIBLE_NATS / len(later))].max())
