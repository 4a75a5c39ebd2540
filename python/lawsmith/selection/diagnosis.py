"""Signs that a short equation is not the whole story."""

from __future__ import annotations

import numpy as np
from scipy.special import ndtri

from lawsmith.fit.constants import Refit
from lawsmith.selection.choice import Choice
from lawsmith.split.correlation import TINY, standardised
from lawsmith.split.rows import Rows

# An equation that leaves less than this share of the variance leaves too little to gain.
SETTLED = 0.002
# The p-values at which residuals show a pattern worth a longer search, and one worth telling the user of.
PATTERN = 0.05
STRONG_PATTERN = 0.005
# So is a dependence among them that saves this many nats.
PATTERN_NATS = 2.0
# The rows that are enough to see a pattern that matters.
PATTERN_ROWS = 2000


def squared_error(fitted: Refit, rows: Rows, judge: Refit) -> float:
    """The mean squared error, without the rows that `judge` takes for gross errors."""
    errors = rows.y - fitted.values
    errors[judge.noise.outliers] = 0.0
    return float(np.average(errors**2, weights=rows.weights)) + TINY


def unexplained(fitted: Refit, rows: Rows) -> float:
    """The share of the variance that an equation leaves, gross errors aside."""
    error = squared_error(fitted, rows, fitted)
    return error / (error + float(np.var(fitted.values)))


def leaves_a_pattern(fitted: Refit, rows: Rows, level: float = PATTERN) -> bool:
    """Whether the residuals are large enough to matter, and follow one of a column's first three powers."""
    if unexplained(fitted, rows) < SETTLED:
        return False
    some = slice(None, None, len(rows.y) // PATTERN_ROWS + 1)
    residual = (fitted.noise.working(rows).y - fitted.values)[some] * np.sqrt(fitted.noise.weights[some])
    columns = standardised(rows.X[some])
    power, strongest = np.ones_like(columns), 0.0
    for _ in range(3):
        power *= columns
        novel = power - power.mean(axis=0)
        spread = np.einsum("ij,ij->j", novel, novel) * np.mean(residual**2) + TINY
        strongest = max(strongest, (np.einsum("i,ij->j", residual, novel) ** 2 / spread).max())
    return bool(strongest > ndtri(level / (6 * rows.X.shape[1])) ** 2)


def is_incomplete(choice: Choice, rows: Rows) -> bool:
    """Whether the residuals so clearly follow their neighbours, or a column, that the user should know."""
    if choice.chosen.score.saving > PATTERN_NATS:
        return True
    return not choice.is_law and leaves_a_pattern(choice.chosen.fitted, rows, STRONG_PATTERN)
