"""The growth search: a readable equation of many terms, for tables that follow no short law."""

from __future__ import annotations

import numpy as np

from lawsmith import _core
from lawsmith._core import Grown
from lawsmith.expression.numeric import as_vector
from lawsmith.search.limits import Limits

__all__ = ["Grown", "grow", "refitted"]


def grow(
    X: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray | None = None,
    loss: str = "squares",
    *,
    limits: Limits,
    ranges: np.ndarray,
    effort: float = 1.0,
    max_time: float | None = None,
    threads: int = 1,
) -> list[Grown]:
    """Grow two equations of at most 15 terms on finite rows: the best, and a linear one.

    There are none if nothing varies. They are defined and tame a little beyond `ranges`, which holds each
    column's least and greatest value, and do not read a column whose range is empty.
    """
    rows = X, as_vector(y), None if weights is None else as_vector(weights), loss
    return _core.grow(rows, ranges.tolist(), limits, effort, max_time, threads)


def refitted(grown: Grown, X: np.ndarray, y: np.ndarray, weights: np.ndarray | None, loss: str) -> Grown:
    """The same formula with its constants fitted on other rows, under the priors that keep it tame."""
    return grown.refitted((X, as_vector(y), None if weights is None else as_vector(weights), loss))
