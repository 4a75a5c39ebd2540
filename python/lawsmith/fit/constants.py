"""Fit an expression's constants, under the noise that its residuals suggest."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from lawsmith import _core
from lawsmith.expression.numeric import evaluate, jacobian
from lawsmith.expression.terms import constant
from lawsmith.expression.tree import Sum
from lawsmith.fit.constraints import FREE, Constraints
from lawsmith.fit.likelihood import NORMAL, Accuracy, Likelihood, Noise, Objective
from lawsmith.fit.steps import with_steps_placed
from lawsmith.split.rows import Rows

# Constants with priors are fitted on no more rows than this, so no more count towards their precision.
INFORMATION_ROWS = 60_000
# Reweighting ends when no value moves by this many of its standard deviations, or after so many rounds.
SETTLED = 1e-4
MOST_ROUNDS = 8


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


def fit(
    expression: Sum,
    rows: Rows,
    likelihood: Likelihood = NORMAL,
    threads: int = 1,
    constraints: Constraints = FREE,
) -> Fit:
    """Fit the free constants to working rows, from their present values. Rows of weight zero are ignored."""
    return _fit(expression, rows.for_core(likelihood.working), threads, constraints)


def _fit(expression: Sum, objective: Objective, threads: int, constraints: Constraints) -> Fit:
    fitted, loss, information = _core.fit_constants(expression, objective, constraints.core, threads)
    size = math.isqrt(len(information))
    return Fit(fitted, loss, information.reshape(size, size))


def refit(
    expression: Sum, rows: Rows, likelihood: Likelihood, threads: int = 1, constraints: Constraints = FREE
) -> Refit:
    """Fit the free constants from their present values, which also decide the noise."""
    # First, or the rows on the wrong side of a step would pass for gross errors.
    expression = with_steps_placed(expression, rows) if likelihood.is_regression else expression
    noise = likelihood.noise(rows, evaluate(expression, rows.X, threads))
    fitted = _fit(expression, likelihood.objective(rows, noise), threads, constraints)
    if likelihood.is_squares or not math.isfinite(fitted.loss):
        return Refit(fitted, evaluate(fitted.expression, rows.X, threads), noise)
    return as_fitted(fitted.expression, rows, likelihood, threads)


def settled(
    expression: Sum, rows: Rows, likelihood: Likelihood, threads: int, constraints: Constraints
) -> Refit:
    """`refit`, until the constants and the noise agree."""
    fitted = refit(expression, rows, likelihood, threads, constraints)
    for _ in range(MOST_ROUNDS if math.isfinite(fitted.fit.loss) else 0):
        before, fitted = fitted.values, refit(fitted.expression, rows, likelihood, threads, constraints)
        if not ((fitted.values - before) ** 2 * fitted.noise.weights > SETTLED**2).any():
            break
    return fitted


def as_fitted(expression: Sum, rows: Rows, likelihood: Likelihood, threads: int = 1) -> Refit:
    """An equation's noise, loss and information on `rows`, with its constants left as they are."""
    values = evaluate(expression, rows.X, threads)
    return _measured(expression, values, rows, likelihood, likelihood.noise(rows, values))


def without_terms(expression: Sum, rows: Rows, likelihood: Likelihood) -> Refit:
    """The best constant, or zero if `expression` is empty. Beside it no response is a gross error."""
    expression = constant(likelihood.constant(rows)) if expression.terms else expression
    if not likelihood.is_squares or not likelihood.relative_weights:
        return settled(expression, rows, likelihood, 1, FREE)
    weights = np.ones(len(rows.y)) if rows.weights is None else rows.weights
    noise = Noise(
        float(likelihood.is_regression), 0.0, weights, np.empty(0, np.intp), None, likelihood.is_regression
    )
    return _measured(expression, evaluate(expression, rows.X), rows, likelihood, noise)


def _measured(expression: Sum, values: np.ndarray, rows: Rows, likelihood: Likelihood, noise: Noise) -> Refit:
    loss, root, _ = likelihood.linearise(values, noise.working(rows).y, noise.weights)
    some = slice(None, None, len(values) // INFORMATION_ROWS + 1 if expression.columns() else 1)
    slopes = jacobian(expression, rows.X[some])[1] * root[some, None]
    with np.errstate(over="ignore", invalid="ignore"):  # `inverse_root` allows for it
        return Refit(Fit(expression, loss, slopes.T @ slopes), values, noise)


def weighted(expression: Sum, rows: Rows, likelihood: Likelihood) -> Rows:
    """The working rows of the equation's noise, less its gross errors."""
    if not likelihood.is_regression:
        return rows
    noise = likelihood.noise(rows, evaluate(expression, rows.X))
    return noise.working(rows).take(
        None if noise.weights.all() or not noise.weights.any() else noise.weights > 0
    )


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
