"""How much shorter the description of residuals gets when dependent rows predict one another.

Every equation gets this saving, the constant above all. Without it, any formula that wiggles through a
slow drift or a few cluster means would seem to explain the target.
"""

from __future__ import annotations

import math

import numpy as np

from lawsmith.split.dependence import MIN_SETTINGS, is_sorted
from lawsmith.split.rows import Rows

# An autoregression follows what shorter runs would.
MOST_RUNS = 256
# The nats that a variance between clusters costs, on a table of one column.
VARIANCE_NATS = 3.0
# The nats of a correlation between neighbours, and more where sorting by a column explains their order.
LAG_NATS = 1.5
SORTED_NATS = 1.0
# The variance between clusters as a multiple of that within them, and the correlation between neighbours.
RATIOS = np.geomspace(0.03, 1e8, 20)[:, None]
CORRELATIONS = np.array([-0.8, -0.5, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99])


def dependence_saving(residuals: np.ndarray, rows: Rows, *, along_column: bool = False) -> float:
    """The nats saved by the best model of dependence among standardised residuals, net of its cost.

    With `along_column` the rows follow their one column, and a smooth lack of fit counts as dependence.
    """
    if not 0 < (total := residuals @ residuals) < math.inf:
        return 0.0
    # The more columns there are, the more ways a formula has to fit a few means beyond what it pays for.
    savings, variance_nats = [0.0], VARIANCE_NATS / rows.X.shape[1]
    if rows.serial or along_column:
        correlations = CORRELATIONS if rows.serial else CORRELATIONS[CORRELATIONS > 0]
        savings.append(_by_lag(residuals, total, correlations) - LAG_NATS - SORTED_NATS * is_sorted(rows.X))
    if rows.steps is not None and not along_column:
        savings.append(_by_runs(residuals, total, rows.steps) - variance_nats)
    if rows.clusters is not None and (rows.replicated or not rows.serial):
        sums, sizes = np.bincount(rows.clusters, residuals), np.bincount(rows.clusters)
        # The more often a setting recurs, the likelier it is a level of a design, whose runs are independent.
        design_nats = max(math.log(sizes.mean() / 2), 0.0) * rows.replicated
        savings.append(_by_clusters(total, sums, sizes) - variance_nats - design_nats)
    return max(savings)


def drift_saving(residuals: np.ndarray, edges: list[int]) -> float:
    """The nats that an autoregression saves within specimens, each of which has a mean of its own (REML)."""
    starts, sizes, lengths = np.array(edges[:-1]), np.diff(edges), []
    for correlation in (0.0, *CORRELATIONS[CORRELATIONS > 0]):
        # Prais and Winsten's transformation, of the residuals and of a column of ones.
        moved, ones = (
            residuals - correlation * np.roll(residuals, 1),
            np.full(len(residuals), 1 - correlation),
        )
        ones[starts] = math.sqrt(1 - correlation**2)
        moved[starts] = residuals[starts] * ones[starts]
        weights = np.add.reduceat(ones**2, starts)
        left = moved @ moved - np.sum(np.add.reduceat(moved * ones, starts) ** 2 / weights)
        spread = np.log(weights / (1 - correlation**2)).sum()
        lengths.append(((sizes - 1).sum() * math.log(max(left, 1e-300)) + spread) / 2)
    return lengths[0] - min(lengths[1:]) - LAG_NATS


def _by_lag(residuals: np.ndarray, total: float, correlations: np.ndarray) -> float:
    """A first-order autoregression."""
    inner, lagged = total - residuals[0] ** 2 - residuals[-1] ** 2, residuals[1:] @ residuals[:-1]
    left = (total + correlations**2 * inner - 2 * correlations * lagged) / total
    return float(np.max(np.log1p(-(correlations**2)) - len(residuals) * np.log(left))) / 2


def _by_runs(residuals: np.ndarray, total: float, steps: np.ndarray) -> float:
    """Clusters of consecutive rows, which end where the columns take their largest steps."""
    count = len(residuals)
    most = min(int(np.count_nonzero(steps)), count // 2, MOST_RUNS)
    if most < MIN_SETTINGS - 1:  # a table sorted by the few levels of a design
        return 0.0
    largest, totals = np.argsort(-steps[1:]) + 1, np.append(0, residuals.cumsum())
    every = (
        np.r_[0, np.sort(largest[:cuts]), count]
        for cuts in set(np.geomspace(1, most, 14).round().astype(int))
    )
    return max(_by_clusters(total, np.diff(totals[edges]), np.diff(edges)) for edges in every)


def _by_clusters(total: float, sums: np.ndarray, sizes: np.ndarray) -> float:
    """A random effect for each cluster."""
    spread = 1 + RATIOS * sizes
    left = np.maximum(1 - (RATIOS / spread) @ sums**2 / total, 1e-300)
    return float(np.max(-sizes.sum() * np.log(left) - np.log(spread).sum(axis=1))) / 2
