"""Whether the target depends on a column at all, by tests that no search has chosen.

Each has one degree of freedom, and so keeps its power on six rows.
"""

from __future__ import annotations

import numpy as np

from lawsmith.fit.likelihood import Likelihood
from lawsmith.selection.significance import first_p_value
from lawsmith.split.correlation import ranks, standardised
from lawsmith.split.rows import Rows

# The shares of the error rate for a trend in the column's ranks, a line in the column, and a peak or a
# trough.
SHARES = (0.5, 0.25, 0.25)


def existence_p_value(rows: Rows, column: int, likelihood: Likelihood) -> float:
    """Corrected for the three tests, for both directions, and for the choice among the columns that vary."""
    x, ones = rows.X[:, column], np.ones(len(rows.y))
    places, line = standardised(np.column_stack([ranks(x), x])).T
    least = 1.0
    for design, share in zip(([places], [line], [places**2, places]), SHARES, strict=True):
        for sign in (1, -1):
            p = first_p_value(
                rows._replace(X=np.column_stack([*(sign * one for one in design), ones])), likelihood
            )
            least = min(least, 2 * p / share)
    return min(least * np.count_nonzero(np.ptp(rows.X, axis=0)), 1.0)
