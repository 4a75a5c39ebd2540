"""Whether a given formula suits its rows: lack of fit, stated errors, and inseparable constants."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, fdtrc

from lawsmith.fit.constants import Fit, Refit
from lawsmith.fit.likelihood import Likelihood
from lawsmith.fit.uncertainty import inverse_root
from lawsmith.split.rows import Rows

# A constant whose variance the others inflate by this factor is fixed by rounding alone.
SINGULAR = 1e13
# Two constants trade off if they correlate this closely, and each lies within so many errors of zero.
CORRELATED = 0.99
LOOSE = 2.0
LEVEL = 0.05


def inseparable(fit: Fit, rows: int, has_scale: bool = True) -> list[int]:
    """The places among the free constants of those that the data cannot separate, or that have no effect."""
    if not len(fit.information):
        return []
    root = inverse_root(fit.information)
    covariance, dispersion = root @ root.T, fit.loss / max(rows - len(root), 1) if has_scale else 1.0
    variances, own = covariance.diagonal().tolist(), fit.information.diagonal().tolist()
    values = fit.expression.free_constants()
    loose = [i for i, value in enumerate(values) if variances[i] * dispersion * LOOSE**2 > value * value]

    def trades_off(i: int) -> bool:
        return any(
            j != i and covariance[i, j] ** 2 > CORRELATED**2 * variances[i] * variances[j] for j in loose
        )

    return [
        i
        for i in range(len(own))
        if not 0 < variances[i] * own[i] < SINGULAR or (i in loose and trades_off(i))
    ]


def lack_of_fit(values: np.ndarray, working: Rows, spent: int, has_scale: bool) -> float:
    """The p-value that residuals are only noise: by replicates, or by chi-squared if the noise is known."""
    weights = np.ones(len(values)) if working.weights is None else working.weights
    used = weights > 0
    residual, weights = (working.y - values)[used], weights[used]
    total, count = float(weights @ residual**2), len(residual)
    if not has_scale:
        return float(chdtrc(count - spent, total)) if count > spent else math.nan
    settings = np.unique(np.nan_to_num(working.X[used]), axis=0, return_inverse=True)[1].ravel()
    totals = np.bincount(settings, weights)
    between = float(totals @ (np.bincount(settings, weights * residual) / totals) ** 2)
    above, below = len(totals) - spent, count - len(totals)
    if min(above, below) < 1 or total - between <= 1e-12 * total:
        return math.nan
    return float(fdtrc(above, below, between / above / ((total - between) / below)))


def adequacy_notes(fitted: Refit, rows: Rows, likelihood: Likelihood) -> list[str]:
    """A sentence on the replicates' test, if there are replicates and the noise has no stated size."""
    if not (likelihood.relative_weights and fitted.noise.has_scale):
        return []
    p_value = lack_of_fit(fitted.values, fitted.noise.working(rows), len(fitted.fit.information), True)
    verdict = (
        "more than their own scatter explains"
        if p_value < LEVEL
        else "no more than their own scatter explains"
    )
    return [f"Lack of fit: the replicates depart from the formula by {verdict} (p = {p_value:.2g})."] * (
        p_value >= 0
    )


class ChiSquared(NamedTuple):
    statistic: float
    freedom: int
    p_value: float


def chi_squared(values: np.ndarray, rows: Rows, spent: int) -> ChiSquared:
    """For rows whose weights are their stated precisions."""
    assert rows.weights is not None
    statistic, freedom = float(rows.weights @ (rows.y - values) ** 2), len(values) - spent
    return ChiSquared(
        statistic, max(freedom, 0), float(chdtrc(freedom, statistic)) if freedom > 0 else math.nan
    )
