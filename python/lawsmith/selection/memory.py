"""How much shorter the description of residuals gets when dependent rows foretell one another.

Every equation gets this saving, the constant above all. Without it, any formula that wiggles through a
slow drift or a few cluster means would seem to explain the target.
"""

from __future__ import annotations

import math

import numpy as np

from lawsmith.selection.dependence import MIN_SETTINGS
from lawsmith.selection.rows import Rows

# An autoregression follows what more lags or shorter runs would.
MOST_LAGS = 3
MOST_RUNS = 256
# The nats that a fitted constant costs.
PARAMETER = 5.0
# The variance between clusters, as a multiple of that within them.
RATIOS = np.geomspace(0.03, 1e8, 20)[:, None]


def foretold(residuals: np.ndarray, rows: Rows) -> float:
    """The nats saved by the best model of dependence among standardised residuals, net of its cost."""
    # The more columns there are, the more ways a formula has to fit a few means beyond what it pays for.
    variance_cost = PARAMETER / rows.X.shape[1]
    if rows.steps is not None:
        return max(_by_lags(residuals), _by_runs(residuals, rows.steps) - variance_cost)
    if rows.clusters is not None:
        sums, sizes = np.bincount(rows.clusters, residuals), np.bincount(rows.clusters)
        return max(_by_clusters(residuals, sums, sizes) - variance_cost, 0.0)
    return 0.0


def _by_lags(residuals: np.ndarray) -> float:
    """An autoregression."""
    count = len(residuals) - MOST_LAGS
    if count < 2 * MOST_LAGS:
        return 0.0
    lagged = np.column_stack([residuals[MOST_LAGS - lag :][:count] for lag in (*range(1, MOST_LAGS + 1), 0)])
    parts = np.asarray(np.linalg.qr(lagged, mode="r"))[:, -1] ** 2 + np.finfo(float).tiny
    left = np.log(parts[::-1].cumsum()[::-1])
    return float(np.max(count / 2 * (left[0] - left) - PARAMETER * np.arange(MOST_LAGS + 1)))


def _by_runs(residuals: np.ndarray, steps: np.ndarray) -> float:
    """Clusters of consecutive rows, which end where the columns take their largest steps."""
    count = len(residuals)
    largest, totals = np.argsort(-steps[1:]) + 1, np.append(0, residuals.cumsum())
    best = 0.0
    most = min(int(np.count_nonzero(steps)), count // 2, MOST_RUNS)
    if most < MIN_SETTINGS - 1:  # a table sorted by the few levels of a design
        return best
    for cuts in np.unique(np.geomspace(1, most, 14).round().astype(int)):
        edges = np.concatenate([[0], np.sort(largest[:cuts]), [count]])
        best = max(best, _by_clusters(residuals, np.diff(totals[edges]), np.diff(edges)))
    return best


def _by_clusters(residuals: np.ndarray, sums: np.ndarray, sizes: np.ndarray) -> float:
    """A random effect for each cluster."""
    total = residuals @ residuals
    if not 0 < total < math.inf:
        return 0.0
    spread = 1 + RATIOS * sizes
    left = 1 - (RATIOS / spread) @ sums**2 / total
    return max(float(np.max(-len(residuals) * np.log(left) - np.log(spread).sum(axis=1))) / 2, 0.0)
