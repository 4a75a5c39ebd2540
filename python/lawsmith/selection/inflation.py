"""How much dependence among rows inflates the variance of a regression's tests."""

from __future__ import annotations

import numpy as np

from lawsmith.selection.dependence import SERIAL_ROWS
from lawsmith.selection.rows import Rows

TINY = np.finfo(float).tiny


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
