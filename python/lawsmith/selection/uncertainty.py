"""Standard errors of an equation's constants, and intervals for its predictions."""

from __future__ import annotations

import math
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy.special import expit, stdtrit

from lawsmith.expression.numeric import jacobian
from lawsmith.expression.snapping import inverse_root
from lawsmith.expression.tree import Constant, Sum
from lawsmith.selection.refit import Refit
from lawsmith.selection.rows import Rows
from lawsmith.selection.significance import MAX_LEVERAGE, ROUNDING

# With fewer rows, their residuals' quantiles are noisier than Student's t is wrong.
EMPIRICAL_ROWS = 50
# The levels at which the size of the residuals is kept: closer together towards the tail.
LEVELS = 1 - np.linspace(1, 0, 64, endpoint=False) ** 2


class Estimate(NamedTuple):
    """What the data say of one constant. An exact constant is estimated as if it alone were freed."""

    #: The constant's place in `expression.constants()`.
    position: int
    value: float
    standard_error: float


class Errors(NamedTuple):
    estimates: tuple[Estimate, ...]
    #: The greatest factor by which the variance of a free constant exceeds that of independent rows.
    inflation: float
    #: The degrees of freedom of the standard errors.
    freedom: int
    #: The share of each row's fitted value that the row itself decides.
    leverage: np.ndarray


class Scatter(NamedTuple):
    """How far a new response may lie from its prediction."""

    #: The noise has the variance `additive**2 + (proportional * prediction)**2`.
    additive: float
    proportional: float
    #: `root @ root.T` is the covariance of the free constants.
    root: np.ndarray
    freedom: int
    #: The standardised residuals' size at the first of `LEVELS`; empty when there are too few rows.
    quantiles: np.ndarray

    def half_width(self, expression: Sum, X: np.ndarray, level: float) -> np.ndarray:
        """The distance from the prediction within which a new response lies with probability `level`."""
        values, slopes = jacobian(expression, X)
        noise = np.hypot(self.additive, self.proportional * values)
        deviation = np.hypot(noise, np.linalg.norm(slopes @ self.root, axis=1))
        known = LEVELS[: len(self.quantiles)]
        if len(known) and level <= known[-1]:
            return deviation * np.interp(level, known, self.quantiles)
        return deviation * max([stdtrit(max(self.freedom, 1), (1 + level) / 2), *self.quantiles[-1:]])


def errors(fitted: Refit, rows: Rows, exact: list[int]) -> Errors:
    """Estimate the free constants and those at the positions `exact`.

    A standard error is the larger of the classical one and the jackknife's over the clusters of `rows`.
    """
    constants = [constant for constant, _ in fitted.expression.constants()]
    positions = [i for i, constant in enumerate(constants) if constant.free or i in exact]
    free = np.array([constants[i].free for i in positions], dtype=bool)
    place = count()
    freed = fitted.expression.map(constant=lambda old: Constant(old.value, next(place) in positions))
    root, residual = _working(fitted, rows)
    slopes = jacobian(freed, rows.X)[1] * root[:, None]
    slopes[:, ~np.isfinite(slopes).all(axis=0)] = 0.0
    scales = np.abs(slopes).max(axis=0, initial=np.finfo(float).tiny)
    slopes /= scales

    basis, sizes, turn = np.linalg.svd(slopes[:, free], full_matrices=False)
    novel = slopes - basis @ (basis.T @ slopes)
    lengths = np.einsum("ij,ij->j", novel, novel)
    influence = novel / np.maximum(lengths, ROUNDING**2)
    influence[:, free] = basis @ (turn / np.maximum(sizes, ROUNDING)[:, None])
    leverage = np.minimum(np.einsum("ij,ij->i", basis, basis), MAX_LEVERAGE)

    freedom = max(int(np.count_nonzero(root) - free.sum()), 1)
    scatter = 1.0 if fitted.noise is None else residual @ residual / freedom
    classical = scatter * np.einsum("ij,ij->j", influence, influence)
    scores = rows.cluster_sums(influence * (residual / (1 - leverage))[:, None])
    variances = np.maximum(
        classical, np.einsum("ij,ij->j", scores, scores) * len(scores) / max(len(scores) - 1, 1)
    )
    steps = np.where(free, 0.0, residual @ influence / scales)
    estimates = tuple(
        Estimate(position, constants[position].value + step, error)
        for position, step, error, known in zip(
            positions,
            steps.tolist(),
            (np.sqrt(variances) / scales).tolist(),
            free | (lengths > ROUNDING),
            strict=True,
        )
        if known
    )
    inflation = float(np.max(variances[free] / (classical[free] + np.finfo(float).tiny), initial=1.0))
    return Errors(estimates, inflation, min(freedom, max(len(scores) - 1, 1)), leverage)


def _working(fitted: Refit, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """The root weights and the weighted residuals of the least-squares problem that the fit solves."""
    root = np.ones(len(rows.y)) if fitted.weights is None else np.sqrt(fitted.weights)
    if fitted.noise is not None:
        return root, root * (rows.y - fitted.values)
    chance = expit(fitted.values)
    deviation = np.sqrt(np.maximum(chance * (1 - chance), ROUNDING))
    return root * deviation, root * (rows.y - chance) / deviation


def scatter(fitted: Refit, inflation: float = 1.0) -> Scatter:
    """The noise and the covariance of a fit, for normal errors."""
    root = inverse_root(fitted.fit.information) * math.sqrt(inflation)
    if fitted.noise is None:
        return Scatter(0.0, 0.0, root, max(len(fitted.values) - len(root), 0), np.empty(0))
    freedom = max(int(np.count_nonzero(fitted.noise.weights)) - len(root), 0)
    scale = math.sqrt(fitted.fit.loss / max(freedom, 1))
    return Scatter(
        fitted.noise.additive * scale, fitted.noise.proportional * scale, root * scale, freedom, np.empty(0)
    )


def with_quantiles(normal: Scatter, values: np.ndarray, rows: Rows, leverage: np.ndarray) -> Scatter:
    """`normal` with the tails of the residuals that each row would have if it were left out of the fit."""
    count = len(values)
    if count < EMPIRICAL_ROWS or not normal.additive:
        return normal
    shares = (1 - leverage) / (1.0 if rows.weights is None else rows.weights)
    sizes = (
        np.abs(rows.y - values) / np.hypot(normal.additive, normal.proportional * values) / np.sqrt(shares)
    )
    ranks = LEVELS * (count + 1)
    return normal._replace(
        quantiles=np.interp(ranks[ranks <= count], np.arange(count + 1), np.append(0, np.sort(sizes)))
    )
