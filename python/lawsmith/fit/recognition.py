"""Recognise counts and shares, where normal noise would give them intervals that they cannot reach."""

from __future__ import annotations

import numpy as np
from scipy.special import log_ndtr

from lawsmith.fit.likelihood import NORMAL, Likelihood
from lawsmith.fit.stated import Counts, Shares
from lawsmith.split.rows import Rows

# The noise reaches an edge that lies within this many standard deviations of some row's prediction.
REACH = 2.5
# Whole numbers that scatter by less than this share of Poisson's variance are scores, or follow an exact law.
LEAST_DISPERSION = 0.4
# A target that would pass 1 with 95% probability, and never does, is bounded there.
BOUNDED = np.log(0.05)
ROWS = 20_000


def recognised(values: np.ndarray, rows: Rows) -> Likelihood:
    """The likelihood of a target that scatters so around fitted `values`."""
    y = rows.y
    if rows.weights is not None or y[0] < 0 or not (y[0] <= 1 or y[0].is_integer()) or y.min() < 0:
        return NORMAL
    is_count = y.max() > 2 and y.min() <= 1 and bool((y == np.round(y)).all())
    if not (is_count or y.max() <= 1):
        return NORMAL
    step = len(y) // ROWS + 1
    some, values = Rows(rows.X[::step], y[::step]), values[::step]
    noise = NORMAL.noise(some, values)
    deviations = np.hypot(noise.additive, noise.proportional * values)
    if is_count:
        pearson = np.sum((some.y - values) ** 2) / np.sum(np.abs(values))
        return Counts() if pearson > LEAST_DISPERSION and (values < REACH * deviations).any() else NORMAL
    if not (1 - values < REACH * deviations).any() or noise.additive + noise.proportional < 1e-9:
        return NORMAL
    is_bounded = y.max() == 1 or log_ndtr((1 - values) / deviations).sum() < BOUNDED
    return Shares().observed(y, None)[0] if is_bounded else NORMAL
