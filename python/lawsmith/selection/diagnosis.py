"""Signs that a short equation is not the whole story."""

from __future__ import annotations

import numpy as np
from scipy.special import ndtri

from lawsmith.expression.numeric import evaluate
from lawsmith.selection.inflation import TINY, standardised
from lawsmith.selection.refit import Refit
from lawsmith.selection.rows import Rows

# An equation that leaves less than this share of the variance leaves too little to gain.
SETTLED = 0.002
# The p-value at which residuals show a pattern, and the rows that are enough to see one that matters.
PATTERN = 0.05
PATTERN_ROWS = 2000
# Probes lie this share of the way beyond one row, as seen from another.
STRETCH = 0.25
PROBES = 2000
# On them a tame equation stays within this many widths of the middle of its fitted range.
REACH = 3.0


def squared_error(fitted: Refit, rows: Rows, judge: Refit) -> float:
    """The mean squared error, without the rows that `judge` takes for gross errors."""
    errors = rows.y - fitted.values
    errors[[] if judge.noise is None else judge.noise.outliers] = 0.0
    return float(np.average(errors**2, weights=rows.weights)) + TINY


def unexplained(fitted: Refit, rows: Rows) -> float:
    """The share of the variance that an equation leaves, gross errors aside."""
    error = squared_error(fitted, rows, fitted)
    return error / (error + float(np.var(fitted.values)))


def leaves_a_pattern(fitted: Refit, rows: Rows) -> bool:
    """Whether the residuals are large enough to matter, and follow one of a column's first three powers."""
    if unexplained(fitted, rows) < SETTLED:
        return False
    some = slice(None, None, len(rows.y) // PATTERN_ROWS + 1)
    residual = (rows.y - fitted.values)[some] * (
        1.0 if fitted.weights is None else np.sqrt(fitted.weights[some])
    )
    columns = standardised(rows.X[some])
    power, strongest = np.ones_like(columns), 0.0
    for _ in range(3):
        power *= columns
        novel = power - power.mean(axis=0)
        spread = np.einsum("ij,ij->j", novel, novel) * np.mean(residual**2) + TINY
        strongest = max(strongest, (np.einsum("i,ij->j", residual, novel) ** 2 / spread).max())
    return strongest > ndtri(PATTERN / (6 * rows.X.shape[1])) ** 2


def is_tame(fitted: Refit, rows: Rows) -> bool:
    """Whether an equation is defined and near its fitted range, on rows a little beyond the table's."""
    columns = fitted.expression.columns()
    X = rows.X[:, columns]
    near, far = X[np.random.default_rng(0).integers(len(X), size=(2, PROBES))]
    lowest = X.min(axis=0)
    with np.errstate(all="ignore"):
        probes = np.where(lowest > 0, near * (near / far) ** STRETCH, near + STRETCH * (near - far))
    probes = np.maximum(probes, np.where(lowest >= 0, 0.0, -np.inf))
    values = evaluate(fitted.expression.map(column=columns.index), probes)
    least, greatest = fitted.values.min(), fitted.values.max()
    return bool((np.abs(values - (least + greatest) / 2) <= REACH * (greatest - least)).all())
