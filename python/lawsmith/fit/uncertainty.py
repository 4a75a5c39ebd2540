"""Standard errors of an equation's constants, and intervals for its predictions."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from lawsmith import _core
from lawsmith.expression.numeric import jacobian
from lawsmith.expression.tree import Sum
from lawsmith.fit.constants import Refit
from lawsmith.fit.likelihood import Likelihood, Noise
from lawsmith.split.correlation import TINY
from lawsmith.split.rows import Rows

# Columns of unit length that come closer than this are the same, and no residual counts as smaller.
ROUNDING = 1e-13
# A row that decides a coefficient alone has no residual to inflate.
MAX_LEVERAGE = 0.99
# With fewer rows, their residuals' quantiles are noisier than Student's t is wrong.
EMPIRICAL_ROWS = 50
# The degrees of freedom of noise whose size is known.
KNOWN = 10**9
# The levels at which the size of the residuals is kept: closer together towards the tail.
LEVELS = 1 - np.linspace(1, 0, 64, endpoint=False) ** 2


class Alternative(NamedTuple):
    """A constant's estimate once what was snapped is freed, or what was dropped is restored."""

    value: float
    standard_error: float
    #: Whether it scales with a freed exponent, so that its interval is symmetric in its logarithm.
    logarithmic: bool = False

    def interval(self, quantile: float) -> tuple[float, float]:
        reach = quantile * self.standard_error
        if not self.logarithmic:
            return self.value - reach, self.value + reach
        ends = [self.value * math.exp(sign * min(reach / abs(self.value), 100.0)) for sign in (-1, 1)]
        return min(ends), max(ends)


class Estimate(NamedTuple):
    """What the data say of one constant. An exact constant is estimated as if it alone were freed."""

    #: The constant's first place in `expression.constants()`.
    position: int
    value: float
    standard_error: float
    alternatives: tuple[Alternative, ...] = ()
    #: Pairs of a signed root of the deviance and the constant's value there. An infinite root marks a bound.
    profile: tuple[tuple[float, float], ...] = ()

    def at(self, roots: np.ndarray) -> np.ndarray:
        """The values that lie so many standard errors away, as the profile counts them."""
        if not self.profile:
            return self.value + roots * self.standard_error
        known, values = np.array([point for point in self.profile if math.isfinite(point[0])]).T
        found = (
            _monotone_curve(tuple(known), tuple(values))(roots) if len(known) > 1 else 0 * roots + self.value
        )
        for (last, end), beyond in (
            (self.profile[0], roots < known[0]),
            (self.profile[-1], roots > known[-1]),
        ):
            found[beyond] = (
                self.value + (end - self.value) * roots[beyond] / last if math.isfinite(last) else end
            )
        return found

    def interval(self, quantile: float) -> tuple[float, float]:
        """Its profile's interval, or the shortest that holds its own and those of its alternatives."""
        if self.profile:
            low, high = self.at(np.array([-quantile, quantile])).tolist()
            return low, high
        every = (Alternative(self.value, self.standard_error), *self.alternatives)
        lows, highs = zip(*(one.interval(quantile) for one in every), strict=True)
        return min(lows), max(highs)


@lru_cache(maxsize=64)
def _monotone_curve(x: tuple[float, ...], y: tuple[float, ...]) -> Callable[[np.ndarray], np.ndarray]:
    from scipy.interpolate import PchipInterpolator

    return PchipInterpolator(x, y)


class Errors(NamedTuple):
    estimates: tuple[Estimate, ...]
    #: The greatest factor by which the variance of a free constant exceeds that of independent rows.
    inflation: float
    #: The degrees of freedom of the standard errors.
    freedom: int
    #: The share of each row's fitted value that the row itself decides.
    leverage: np.ndarray


class Spread(NamedTuple):
    """How far a new response may lie from its prediction."""

    #: The noise has the variance `additive**2 + (proportional * prediction)**2`.
    additive: float
    proportional: float
    #: `root @ root.T` is the covariance of the free constants.
    root: np.ndarray
    freedom: int
    #: The standardised residuals' size at the first of `LEVELS`; empty when there are too few rows.
    quantiles: np.ndarray

    def reach(
        self,
        values: np.ndarray,
        error: np.ndarray,
        level: float,
        weights: np.ndarray | float = 1.0,
        tail_freedom: float = math.inf,
    ) -> np.ndarray:
        """How far from `values`, of standard error `error`, a new response lies with probability `level`."""
        deviation = np.hypot(np.hypot(self.additive, self.proportional * values) / np.sqrt(weights), error)
        known = LEVELS[: len(self.quantiles)]
        if len(known) and level <= known[-1]:
            return deviation * np.interp(level, known, self.quantiles)
        freedom = round(1 / (1 / max(self.freedom, 1) + 1 / tail_freedom))
        return deviation * max([t_quantile(freedom, level), *self.quantiles[-1:]])

    def widening(self, level: float) -> float:
        """By how much an interval grows because the size of the noise is only an estimate."""
        return t_quantile(self.freedom, level) / float(ndtri((1 + level) / 2))


def t_quantile(freedom: int, level: float) -> float:
    """How many standard errors a two-sided interval reaches."""
    return float(stdtrit(max(freedom, 1), (1 + level) / 2))


def robust_variance(
    classical: np.ndarray, influence: np.ndarray, residual: np.ndarray, leverage: np.ndarray, rows: Rows
) -> np.ndarray:
    """The larger of the classical variance and the jackknife's (HC3) over the clusters of `rows`.

    Each estimate is a weighted sum of the responses, and has its weights in a column of `influence`.
    """
    scores = rows.cluster_sums(influence * (residual / (1 - np.minimum(leverage, MAX_LEVERAGE))))
    return np.maximum(
        classical, np.einsum("ij,ij->j", scores, scores) * len(scores) / max(len(scores) - 1, 1)
    )


class Linearised(NamedTuple):
    """An equation's weighted residuals as `rows.y`, and its slopes in some constants as `rows.X`."""

    expression: Sum
    #: The places of those constants in `expression.constants()`. Some may be exact.
    positions: list[int]
    rows: Rows
    #: The rows that count, and whether their residuals set the size of the noise.
    used: int
    has_scale: bool

    @classmethod
    def around(
        cls,
        expression: Sum,
        exact: Collection[int],
        rows: Rows,
        likelihood: Likelihood,
        has_scale: bool = True,
    ) -> Linearised:
        """In the free constants and those at the positions `exact`. `rows` are the fit's working rows."""
        loose = expression.freed(exact)
        values, slopes = jacobian(loose, rows.X)
        _, root, residual = likelihood.linearise(values, rows.y, rows.weights)
        slopes *= root[:, None]
        slopes[:, ~np.isfinite(slopes).all(axis=0)] = 0.0
        regression = Rows(slopes, residual, None, rows.clusters)
        return cls(expression, loose.free_positions(), regression, int(np.count_nonzero(root)), has_scale)

    def errors(self, together: Collection[int] | None = None) -> Errors:
        """The estimates when the free constants and those at `together` move, and each other one alone."""
        constants = [constant for constant, _ in self.expression.constants()]
        free = np.array([constants[i].free or i in (together or ()) for i in self.positions], dtype=bool)
        scales = np.abs(self.rows.X).max(axis=0, initial=0.0)
        free &= scales > 0
        scales[scales == 0] = 1.0
        slopes, residual = self.rows.X / scales, self.rows.y

        basis, sizes, turn = np.linalg.svd(slopes[:, free], full_matrices=False)
        novel = slopes - basis @ (basis.T @ slopes)
        lengths = np.einsum("ij,ij->j", novel, novel)
        influence = novel / np.maximum(lengths, ROUNDING**2)
        influence[:, free] = basis @ (turn / np.maximum(sizes, ROUNDING)[:, None])
        leverage = np.minimum(np.einsum("ij,ij->i", basis, basis), MAX_LEVERAGE)
        # The free constants are at their best already, unless others move with them.
        steps = np.where(free & (together is None), 0.0, residual @ influence / scales)
        if together is not None:
            residual = residual - basis @ (basis.T @ residual)

        freedom = max(int(self.used - free.sum()), 1)
        dispersion = residual @ residual / freedom if self.has_scale else 1.0
        classical = dispersion * np.einsum("ij,ij->j", influence, influence)
        variances = robust_variance(classical, influence, residual[:, None], leverage[:, None], self.rows)
        found = zip(self.positions, steps.tolist(), (np.sqrt(variances) / scales).tolist(), strict=True)
        estimates = tuple(
            Estimate(position, constants[position].value + step, error)
            for (position, step, error), known in zip(found, free | (lengths > ROUNDING), strict=True)
            if known
        )
        inflation = float(
            np.max(variances[free] / (classical[free] + ROUNDING * variances[free] + TINY), initial=1.0)
        )
        return Errors(estimates, inflation, min(freedom, max(self.rows.n_clusters - 1, 1)), leverage)


def inverse_root(information: np.ndarray) -> np.ndarray:
    """A matrix `L` with `L @ L.T` the inverse. A direction that the data leave open gets a vast variance."""
    return _core.inverse_root(information.ravel()).reshape(information.shape)


def square_root(covariance: np.ndarray) -> np.ndarray:
    """A matrix `L` with `L @ L.T` the covariance."""
    return covariance @ inverse_root(covariance)


def normal_spread(fitted: Refit, inflation: float = 1.0) -> Spread:
    """The noise and the covariance of a fit, for normal errors."""
    root, noise = inverse_root(fitted.fit.information) * math.sqrt(inflation), fitted.noise
    freedom = max(int(np.count_nonzero(noise.weights)) - len(root), 0)
    return spread_of(noise, fitted.fit.loss, freedom, root)


def spread_of(noise: Noise, loss: float, freedom: int, root: np.ndarray) -> Spread:
    """With the size of the noise corrected for the degrees of freedom that the fit took."""
    if not noise.has_scale:
        return Spread(noise.additive, noise.proportional, root, KNOWN, np.empty(0))
    scale = math.sqrt(loss / freedom) if freedom else math.nan
    return Spread(noise.additive * scale, noise.proportional * scale, root * scale, freedom, np.empty(0))


def with_quantiles(normal: Spread, values: np.ndarray, rows: Rows, leverage: np.ndarray) -> Spread:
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
