"""Fit an equation's constants under the noise model that its residuals suggest, and price the result."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from lawsmith.expression.numeric import Fit, Noise, cost, evaluate, fit, fit_noise, jacobian
from lawsmith.expression.tree import Sum
from lawsmith.selection.memory import foretold
from lawsmith.selection.rows import Loss, Rows
from lawsmith.selection.terms import constant

# Residuals below this share of the response are rounding: among such fits, only the cost decides.
EXACT = 1e-11
# Shrunken constants are fitted on no more rows than this, so no more count towards their precision.
INFORMATION_ROWS = 60_000
# On this many rows or fewer a constant pays for all its digits. On more, its usual price soon covers them.
FEW_ROWS = 8


class Refit(NamedTuple):
    """An equation fitted on some rows."""

    fit: Fit
    #: The equation's value on each row.
    values: np.ndarray
    #: The weights of the fit, which are zero on gross errors.
    weights: np.ndarray | None
    #: None for the logistic loss.
    noise: Noise | None

    @property
    def expression(self) -> Sum:
        return self.fit.expression


def refit(expression: Sum, rows: Rows, loss: Loss, threads: int = 1) -> Refit:
    """Fit the free constants from their present values, which also decide the noise model."""
    noise = None
    weights = rows.weights
    if loss == "squares":
        noise = fit_noise(rows.y, evaluate(expression, rows.X, threads), weights)
        weights = noise.weights
    y = rows.y
    if loss == "logistic":  # doubting one label in all keeps the log-odds of separable classes finite
        y = y + (np.average(y, weights=weights) - y) / len(y)
    fitted = fit(expression, rows.X, y, weights, loss, threads)
    return Refit(fitted, evaluate(fitted.expression, rows.X, threads), weights, noise)


def mean_model(expression: Sum, rows: Rows) -> Refit:
    """The least-squares fit of an equation without terms, beside which no response is a gross error."""
    if expression.terms:
        expression = constant(np.average(rows.y, weights=rows.weights) if np.ptp(rows.y) else rows.y[0])
    values = evaluate(expression, rows.X)
    weights = np.ones(len(values)) if rows.weights is None else rows.weights
    total = float(np.sum(weights * (rows.y - values) ** 2))
    information = np.full((len(expression.terms),) * 2, weights.sum())
    return Refit(
        Fit(expression, total, information), values, weights, Noise(1.0, 0.0, weights, np.empty(0, np.intp))
    )


def as_fitted(expression: Sum, rows: Rows, loss: Loss, threads: int = 1) -> Refit:
    """An equation's noise, loss and information on `rows`, with its constants left as they are."""
    values = evaluate(expression, rows.X, threads)
    noise = fit_noise(rows.y, values, rows.weights) if loss == "squares" else None
    weights = rows.weights if noise is None else noise.weights
    precision = np.ones(len(values)) if weights is None else weights
    if noise is None:
        total = 2 * np.sum(precision * (np.logaddexp(0, values) - rows.y * values))
        precision = precision * expit(values) * expit(-values)
    else:
        total = np.sum(precision * (rows.y - values) ** 2)
    some = slice(None, None, len(values) // INFORMATION_ROWS + 1)
    slopes = jacobian(expression, rows.X[some])[1] * np.sqrt(precision[some, None])
    return Refit(Fit(expression, float(total), slopes.T @ slopes), values, weights, noise)


def description_length(fitted: Refit, rows: Rows) -> float:
    """The nats that the equation and its residuals take, but for a constant; infinite if it is undefined."""
    if not (np.isfinite(fitted.values).all() and math.isfinite(fitted.fit.loss)):
        return math.inf
    parts = cost(fitted.expression, rows.X.shape[1])
    if fitted.noise is None:
        return parts + fitted.fit.loss / 2 / (1.0 if rows.weights is None else float(rows.weights.mean()))
    count, errors = len(rows.y), np.abs(rows.y - fitted.values)
    sizes = np.abs(rows.y)
    rounding = EXACT * (sizes + (np.partition(sizes, count // 2)[count // 2] or sizes.max() or 1.0))
    weights = fitted.noise.weights
    inside = weights > 0
    # A gross error costs the naming of its row and the spelling of its size.
    gross = np.log(count * math.e * np.maximum(errors, rounding)[~inside]).sum()
    if (errors <= rounding)[inside].all():
        return parts + gross + float(np.log(rounding[inside] / 1e4).sum())
    if rows.serial or rows.clusters is not None:
        parts -= foretold((rows.y - fitted.values) * np.sqrt(weights), rows)
    kept = np.count_nonzero(inside)
    parts += _digits(fitted, rows.y)
    return parts + gross + float(kept * math.log(fitted.fit.loss / kept) - np.log(weights[inside]).sum()) / 2


def _digits(fitted: Refit, y: np.ndarray) -> float:
    """The nats that the constants' precision takes, where rows are so few that each could absorb one."""
    assert fitted.noise is not None
    spread = float(np.einsum("i,i->", fitted.noise.weights, (y - np.median(y)) ** 2))
    precision = math.log(max(spread / fitted.fit.loss, 1.0)) / 2
    return len(fitted.expression.free_constants()) * precision * min(1.0, FEW_ROWS / len(y)) ** 2
