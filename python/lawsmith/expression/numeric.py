"""Evaluating expressions in the core. `X` is a float64 matrix of any layout."""

from __future__ import annotations

import numpy as np

from lawsmith import _core
from lawsmith._core import tidy
from lawsmith.expression.tree import Sum

__all__ = ["evaluate", "jacobian", "tidy"]


def evaluate(expression: Sum, X: np.ndarray, threads: int = 1) -> np.ndarray:
    """The value on every row: NaN where the expression is undefined or overflows."""
    return _core.evaluate(expression, X, threads)


def jacobian(expression: Sum, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The values, and their derivatives with one column for each of `expression.free_constants()`."""
    values, slopes = _core.jacobian(expression, X)
    return values, slopes.reshape(-1 if len(X) else len(expression.free_constants()), len(X)).T
