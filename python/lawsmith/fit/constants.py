"""Fit an expression's constants, under the noise that its residuals suggest."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from lawsmith import _core
from lawsmith.expression.numeric import evaluate, jacobian
from lawsmith.expression.terms import constant
from lawsmith.expression.tree import Sum
from lawsmith.fit.likelihood import NORMAL, Accuracy, Likelihood, Noise
from lawsmith.fit.steps import with_steps_placed
from lawsmith.split.rows import Rows

# Constants with priors are fitted on no more rows than this, so no more count towards their precision.
INFORMATION_ROWS = 60_000


class Fit(NamedTuple):
    expression: Sum
    #: The weighted sum of squares or the deviance; infinite if the expression is undefined on a row.
    loss: float
    #: J'WJ of the free constants.
    information: np.ndarray


class Refit(NamedTuple):
    """An expression fitted on some rows, with its value on each and the noise that weighted them."""

    fit: Fit
    values: np.ndarray
    noise: Noise

    @property
    def expression(self) -> Sum:
        return self.fit.expression


def fit(expression: Sum, rows: Rows, likelihood: Likelihood = NORMAL, threads: int = 1) -> Fit:
    """Fit the free constants, from their present values. Rows of weight zero are ignored."""
    fitted, loss, information = _core.fit_constants(expression, rows.for_core(likelihood.name), threads)
    size = round(len(information) ** 0.5)
    return Fit(fitted, loss, information.reshape(size, size))


def refit(expression: Sum, rows: Rows, likelihood: Likelihood, threads: int = 1) -> Refit:
    """Fit the free constants from their present values, which also decide the noise."""
    # First, or the rows on the wrong side of a step would pass for gross errors.
    expression = with_steps_placed(expression, rows) if likelihood.has_scale else expression
    noise = likelihood.noise(rows, evaluate(expression, rows.X, threads))
    fitted = fit(expression, Rows(rows.X, likelihood.response(rows), noise.weights), likelihood, threads)
    return Refit(fitted, evaluate(fitted.expression, rows.X, threads), noise)


def as_fitted(expression: Sum, rows: Rows, likelihood: Likelihood, threads: int = 1) -> Refit:
    """An equation's noise, loss and information on `rows`, with its constants left as they are."""
    values = evaluate(expression, rows.X, threads)
    return _measured(expression, values, rows, likelihood, likelihood.noise(rows, values))


def without_terms(expression: Sum, rows: Rows, likelihood: Likelihood) -> Refit:
    """The best constant, or zero if `expression` is empty. Beside it no response is a gross error."""
    expression = constant(likelihood.constant(rows)) if expression.terms else expression
    weights = np.ones(len(rows.y)) if rows.weights is None else rows.weights
    noise = Noise(float(likelihood.has_scale), 0.0, weights, np.empty(0, np.intp))
    return _measured(expression, evaluate(expression, rows.X), rows, likelihood, noise)


def _measured(expression: Sum, values: np.ndarray, rows: Rows, likelihood: Likelihood, noise: Noise) -> Refit:
    loss, root, _ = likelihood.linearise(values, rows.y, noise.weights)
    some = slice(None, None, len(values) // INFORMATION_ROWS + 1 if expression.columns() else 1)
    slopes = jacobian(expression, rows.X[some])[1] * root[some, None]
    with np.errstate(over="ignore", invalid="ignore"):  # `inverse_root` allows for it
        return Refit(Fit(expression, loss, slopes.T @ slopes), values, noise)


def weighted(expression: Sum, rows: Rows, likelihood: Likelihood) -> Rows:
    """The rows with the weights of the equation's noise, less its gross errors."""
    if not likelihood.has_scale:
        return rows
    weights = likelihood.noise(rows, evaluate(expression, rows.X)).weights
    return rows._replace(weights=weights).take(None if weights.all() or not weights.any() else weights > 0)


def accuracy(
    values: np.ndarray,
    rows: Rows,
    likelihood: Likelihood,
    ignored: np.ndarray | None = None,
    within: float = 0.0,
) -> Accuracy:
    """Of predictions for `rows`, without the rows at the positions `ignored`."""
    weights = np.ones(len(values)) if rows.weights is None else rows.weights.copy()
    if ignored is not None:
        weights[ignored] = 0.0
        values = np.where(weights > 0, values, 0.0)
    return likelihood.accuracy(values, rows.y, weights / weights.sum(), within)
