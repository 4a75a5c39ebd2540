"""Evaluating and fitting expressions in the core. `X` is a float64 matrix of any layout, never copied."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from lawsmith import _core
from lawsmith._core import MOST_WILDNESS, tidy
from lawsmith.expression.tree import Sum

__all__ = [
    "MOST_WILDNESS",
    "Fit",
    "Noise",
    "as_vector",
    "cost",
    "evaluate",
    "fit",
    "fit_noise",
    "jacobian",
    "tidy",
    "wildness",
]


class Fit(NamedTuple):
    expression: Sum
    #: The weighted sum of squares or the deviance; infinite if the expression is undefined on a row.
    loss: float
    #: J'WJ of the free constants.
    information: np.ndarray


class Noise(NamedTuple):
    """Noise of variance `additive**2 + (proportional * value)**2`, for a row of weight one."""

    additive: float
    proportional: float
    #: Each row's weight over its variance; zero for outliers and where the fit is undefined.
    weights: np.ndarray
    outliers: np.ndarray


def as_vector(values: np.ndarray) -> np.ndarray:
    """`values` as the core borrows a vector."""
    return np.require(values, np.float64, ["C", "A"])


def evaluate(expression: Sum, X: np.ndarray, threads: int = 1) -> np.ndarray:
    """The value on every row: NaN where the expression is undefined or overflows."""
    return _core.evaluate(expression, X, threads)


def jacobian(expression: Sum, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The values, and their derivatives with one column for each free constant."""
    values, slopes = _core.jacobian(expression, X)
    return values, slopes.reshape(len(expression.free_constants()), len(X)).T


def cost(expression: Sum, width: int = 4) -> float:
    """The description length of the expression's parts in nats, for a table of `width` columns."""
    return _core.cost(expression, width)


def fit(
    expression: Sum,
    X: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray | None = None,
    loss: str = "squares",
    threads: int = 1,
) -> Fit:
    """Fit the free constants, from their present values. Rows of weight zero are ignored."""
    weights = None if weights is None else as_vector(weights)
    fitted, value, information = _core.fit_constants(expression, X, as_vector(y), weights, loss, threads)
    size = round(len(information) ** 0.5)
    return Fit(fitted, value, information.reshape(size, size))


def fit_noise(y: np.ndarray, fitted: np.ndarray, weights: np.ndarray | None = None) -> Noise:
    """The most likely noise around `fitted`, and the rows that lie too far out to be noise."""
    weights = None if weights is None else as_vector(weights)
    additive, proportional, outliers = _core.fit_noise(as_vector(y), as_vector(fitted), weights)
    precision = np.multiply(fitted, proportional, dtype=np.float64)
    np.square(precision, out=precision)
    precision += additive**2 or 1.0
    np.divide(1.0 if weights is None else weights, precision, out=precision)
    precision[np.isnan(precision)] = 0.0
    precision[outliers] = 0.0
    return Noise(additive, proportional, precision, np.array(outliers, dtype=np.intp))


def wildness(expression: Sum, X: np.ndarray, y: np.ndarray) -> float:
    """A penalty in nats for what the expression does when one column goes a little beyond the data."""
    used = expression.columns()
    return _core.wildness(expression.map(column=used.index), X[:, used], as_vector(y))
