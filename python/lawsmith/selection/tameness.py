"""Prefer equations that stay defined and moderate where the next rows from the same source may fall."""

from __future__ import annotations

import math

import numpy as np

from lawsmith.expression.numeric import evaluate
from lawsmith.expression.tree import Sum
from lawsmith.selection.rows import Rows

# Enough to decide between approximations, and too little to displace a law with a pole or an edge.
MOST_NATS = 12.0
UNDEFINED_NATS = 6.0
# Nats for each e-fold by which predictions overshoot the target's range, counted in its widths.
NATS_PER_FOLD = 3.0
# A column is pushed beyond each end by the spread of this many values there: far if they thin out.
TAIL_ROWS = 5
PROBED_ROWS = 64


def wildness(expression: Sum, rows: Rows) -> float:
    """A penalty in nats for what the equation does when one column goes a little beyond the data."""
    used = expression.columns()
    columns = rows.X[:, used]
    ordered = np.sort(columns, axis=0)
    tail = min(TAIL_ROWS, len(ordered) // 4)
    ends, inner = ordered[[0, -1]], ordered[[tail, -1 - tail]]
    # A column of one sign keeps it, and its tails are measured in ratios.
    one_sign = np.sign(ends[0]) * np.sign(ends[1]) > 0
    ratios = np.divide(ends, inner, out=np.ones_like(ends), where=one_sign)
    beyond = np.where(one_sign, ends * ratios, 2 * ends - inner)
    beyond[0] = np.where(ends[0] == 0, 0.0, beyond[0])

    base = columns[:: len(columns) // PROBED_ROWS + 1]
    pushed = np.eye(len(used), dtype=bool)[:, None, :]
    probes = np.where(pushed, beyond[:, None, None, :], base).reshape(-1, len(used))
    values = evaluate(expression.map(column=used.index), probes)
    least, greatest = rows.y.min(), rows.y.max()
    overshoot = max(np.fmax.reduce(values) - greatest, least - np.fmin.reduce(values)) / (
        greatest - least or 1.0
    )
    folds = math.log(overshoot) if overshoot > 1 else 0.0
    return min(NATS_PER_FOLD * folds + UNDEFINED_NATS * bool(np.isnan(values).any()), MOST_NATS)
