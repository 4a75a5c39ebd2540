"""Variance components by restricted maximum likelihood (REML)."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from lawsmith.doe.rotation import ALIASED, independent_columns

# Scoring ends after two steps on a balanced design, and after about ten on an unbalanced one.
MAX_STEPS = 200
TOLERANCE = 1e-9
# The residual variance stays above this share of the total, so that the covariance can be inverted.
LEAST_RESIDUAL = 1e-10
# The variance that rounding leaves in a response of unit variance that is fitted exactly.
ROUNDING = 1e-26


class Components(NamedTuple):
    """Estimates of the residual variance and then of each random effect's."""

    variances: np.ndarray
    #: Their covariance, from the expected information. A variance at zero is taken as known.
    covariance: np.ndarray
    #: Rows of changes in the variances that the data cannot show.
    hidden: np.ndarray
    #: The variances that are set to zero only because they are among those.
    unknown: np.ndarray


def estimate_variances(residuals: np.ndarray, kernels: np.ndarray, zeros: int) -> Components:
    """Fit by Fisher scoring, with no variance below zero.

    `residuals` are error contrasts with covariance `sum(variance * kernel)`, whose first kernel is the
    identity. `zeros` further contrasts are zero and have the residual variance alone.
    """
    count = len(kernels)
    flat = np.column_stack([kernels.reshape(count, -1), np.sqrt(zeros) * np.eye(count)[0]]).T
    flat = flat * (np.linalg.norm(flat, axis=0) > ALIASED)
    known = independent_columns(flat)
    unknown = np.delete(np.arange(count), known)
    hidden = np.eye(count)[unknown]
    if len(unknown):
        hidden[:, known] = -np.linalg.lstsq(flat[:, known], flat[:, unknown], rcond=None)[0].T

    variances, covariance = np.zeros(count), np.zeros((count, count))
    variances[known], information = _score(residuals, kernels[known], zeros)
    positive = variances[known] > 0
    scales = np.outer(*[np.sqrt(information.diagonal()[positive])] * 2)
    inverse = np.linalg.inv(information[np.ix_(positive, positive)] / scales) / scales
    covariance[np.ix_(known[positive], known[positive])] = inverse
    return Components(variances, covariance, hidden, unknown)


def _score(residuals: np.ndarray, kernels: np.ndarray, zeros: int) -> tuple[np.ndarray, np.ndarray]:
    """The variances that maximize the likelihood, and the expected information there."""

    def evaluate(variances: np.ndarray) -> tuple[float, np.ndarray]:
        covariance = np.tensordot(variances, kernels, 1)
        precision = np.linalg.inv(covariance)
        spread = np.linalg.slogdet(covariance)[1] + zeros * np.log(variances[0])
        return spread + residuals @ precision @ residuals, precision

    variances = np.full(len(kernels), max(residuals @ residuals / (len(residuals) + zeros), ROUNDING))
    deviance, precision = evaluate(variances)
    for _ in range(MAX_STEPS):
        products, weighted = precision @ kernels, precision @ residuals
        traces = np.einsum("iab,jba->ij", products, products)
        traces[0, 0] += zeros / variances[0] ** 2
        # The scoring step solves traces @ variances = squares: here in least squares, with none negative.
        scales = np.sqrt(traces.diagonal())
        root = np.linalg.cholesky(traces / np.outer(scales, scales) + 1e-14 * np.eye(len(scales)))
        target = nnls(root.T, np.linalg.solve(root, kernels @ weighted @ weighted / scales))[0] / scales
        target[0] = max(target[0], LEAST_RESIDUAL * target.sum(), ROUNDING)
        while (np.abs(target - variances) * scales).max() > TOLERANCE:
            lower, precision = evaluate(target)
            if lower <= deviance + TOLERANCE * 1e-3:
                break
            target = (target + variances) / 2
        else:
            break
        variances, deviance = target, lower
    return variances, traces / 2
