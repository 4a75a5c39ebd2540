"""Measure the correlation among rows, undo it in a series, and say how far it inflates a test's variance."""

from __future__ import annotations

import math

import numpy as np

from lawsmith.split.rows import Rows

TINY = np.finfo(float).tiny
# Serial correlation is measured on this many leading rows, to a standard error of 0.015.
SERIAL_ROWS = 4096
CORRELATIONS = np.array([-0.9, -0.6, -0.3, 0, 0.15, 0.3, 0.45, 0.6, 0.7, 0.8, 0.87, 0.93, 0.97, 1])
# One standard error above the best estimate, which is biased low.
PLAUSIBLE_NATS = 0.5


def ranks(values: np.ndarray) -> np.ndarray:
    """Centred ranks, which no outlier can sway; ties share theirs."""
    ordered = np.sort(values)
    return (ordered.searchsorted(values) + ordered.searchsorted(values, "right") - len(values)) / 2


def lag_correlation(centred: np.ndarray) -> np.ndarray:
    """The correlation of each column with itself one row later; zero for a column of zeros."""
    return (centred[1:] * centred[:-1]).sum(0) / np.maximum((centred * centred).sum(0), TINY)


def standardised(columns: np.ndarray) -> np.ndarray:
    """Centred columns of at most size one."""
    centred = columns - columns.mean(axis=0)
    return centred / (np.abs(centred).max(axis=0) + TINY)


def design_effects(residual: np.ndarray, regressors: np.ndarray, rows: Rows) -> np.ndarray:
    """For each regressor, how many of these rows are worth one independent row.

    It is the sum, over each row's neighbours, of the residual's correlation times the regressor's: by
    Bartlett's formula in a series, and by Kish's in clusters.
    """
    if rows.clusters is None and not rows.serial:
        return np.ones(regressors.shape[1])
    series = standardised(np.column_stack([residual, regressors]))
    if rows.serial:
        series = standardised(series[:SERIAL_ROWS]).T
        count = series.shape[1]
        covariances = np.fft.irfft(np.abs(np.fft.rfft(series, 1 << (2 * count - 1).bit_length())) ** 2)
        correlations = covariances[:, 1 : count // 4] / (covariances[:, :1] + TINY)
        return np.maximum(1 + 2 * correlations[1:] @ correlations[0], 1.0)
    shared = np.maximum(
        (rows.cluster_sums(series) ** 2).sum(axis=0) / ((series**2).sum(axis=0) + TINY) - 1, 0
    )
    neighbours = rows.cluster_sums(np.ones((len(series), 1))) ** 2
    return 1 + shared[0] * shared[1:] / max(neighbours.sum() / len(series) - 1, TINY)


def whiten(values: np.ndarray, blocks: np.ndarray, rho: float) -> tuple[np.ndarray, np.ndarray]:
    """The part of each block of a first-order autoregression that its two end rows do not predict.

    Given its end rows, a block is independent of everything outside it. So what is left is news to a
    search that saw the ends and all the other blocks, even in a random walk. Returns the whitened columns
    and the positions of the rows that they stand for.
    """
    kept = np.flatnonzero(blocks[1:] == blocks[:-1]) + 1
    innovations = values[kept] - rho * values[kept - 1]
    _, starts, labels, sizes = np.unique(blocks[kept], True, True, True)
    reach = rho ** ((starts + sizes - 1)[labels] - np.arange(len(kept)))
    predicted = (
        np.add.reduceat(reach[:, None] * innovations, starts) / np.add.reduceat(reach**2, starts)[:, None]
    )
    return innovations - reach[:, None] * predicted[labels], kept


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
