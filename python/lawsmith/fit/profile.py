"""Profile-likelihood intervals of constants, and the intervals of quantities derived from them."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lawsmith import _core
from lawsmith.expression.numeric import evaluate
from lawsmith.expression.tree import Constant, Sum
from lawsmith.fit.constraints import NEARLY_ZERO, Constraints
from lawsmith.fit.likelihood import Objective
from lawsmith.fit.uncertainty import Estimate, t_quantile

# A profile is traced as far as this level, in steps of this much of the signed root of the deviance.
WIDEST_LEVEL = 0.9999
STEP = 0.3
MOST_STEPS = 60
# Where the profile flattens, a step is at most this many times the one before.
LONGEST_GROWTH = 2.5
# A constant that goes this many standard errors without reaching the level is unbounded.
UNBOUNDED = 1e7
# It stands for infinity in a derived quantity, where `1/k` should then be zero and not undefined.
HUGE = 1e150


class Profiler(NamedTuple):
    """A formula at its optimum, whose loss over `dispersion` is a deviance."""

    expression: Sum
    objective: Objective
    constraints: Constraints
    dispersion: float
    freedom: int

    def profiled(self, estimate: Estimate, classical: float) -> Estimate:
        """The estimate with its profile, stretched as its standard error exceeds the `classical` one."""
        least = self._fit(self.expression)[1]
        if not (0 < classical < math.inf and self.dispersion > 0) or classical < 1e-9 * abs(estimate.value):
            return estimate
        stretch = estimate.standard_error / classical
        below, above = (list(self._traced(estimate, sign * classical, least, stretch)) for sign in (-1, 1))
        points = [*((-root, value) for root, value in reversed(below)), (0.0, estimate.value), *above]
        return estimate._replace(
            profile=tuple((root, value if abs(value) > NEARLY_ZERO else 0.0) for root, value in points)
        )

    def _fit(self, expression: Sum) -> tuple[Sum, float]:
        return _core.fit_constants(expression, self.objective, self.constraints.core, 1)[:2]

    def _traced(
        self, estimate: Estimate, error: float, least: float, stretch: float
    ) -> Iterator[tuple[float, float]]:
        """The root of the deviance, and the value, on the side where `error` points."""
        name = self.expression.constants()[estimate.position][0].parameter
        bounds = self.constraints.bounds[name] if self.constraints.bounds and name is not None else None
        end = math.copysign(math.inf, error) if bounds is None else bounds[error > 0]
        expression, value, root, step = self.expression, estimate.value, 0.0, STEP * error
        step = math.copysign(
            min(abs(step), abs(value) / 2 if abs(value) > 1e-3 * abs(error) else math.inf), error
        )
        for _ in range(MOST_STEPS):
            if value == end or abs(value - estimate.value) > UNBOUNDED * abs(error):
                break
            trial = min(value + step, end) if error > 0 else max(value + step, end)
            moved, loss = self._fit(expression.with_constants({estimate.position: Constant(trial)}))
            reached = math.sqrt(max(loss - least, 0.0) / self.dispersion) / stretch
            wanted = STEP * max(1.0, root / 2)
            if not reached - root < 3 * wanted:
                step /= 3
                if abs(step) < 1e-6 * min(abs(error), abs(value) or math.inf):
                    end = value  # the formula is undefined beyond, or breaks a constraint
                continue
            step *= min(wanted / max(reached - root, 1e-9), LONGEST_GROWTH)
            expression, value = moved, trial
            if reached > root + 1e-3:
                yield (root := reached), value
            if root > t_quantile(self.freedom, WIDEST_LEVEL):
                return
        yield math.inf, end


class Derived(NamedTuple):
    """A quantity that follows from the constants."""

    value: float
    standard_error: float
    low: float
    high: float


def derived(quantity: Sum, estimates: Sequence[Estimate], covariance: np.ndarray, quantile: float) -> Derived:
    """`quantity` reads the estimates as its columns.

    Its interval is its range over the constants' joint region, which is an ellipsoid in their signed roots
    of the deviance (Bates and Watts, 1988). For a function of one constant, that is its profile interval.
    """
    read = quantity.columns()
    errors = np.sqrt(covariance.diagonal()[read])
    correlation = np.nan_to_num(covariance[np.ix_(read, read)] / np.maximum(np.outer(errors, errors), 1e-300))

    def at(roots: np.ndarray) -> np.ndarray:
        points = np.tile([one.value for one in estimates], (len(roots), 1))
        for place, column in enumerate(read):
            points[:, column] = estimates[column].at(roots[:, place])
        return evaluate(quantity, np.clip(points, -HUGE, HUGE))

    def slopes(roots: np.ndarray, step: float) -> np.ndarray:
        moves = step * np.eye(len(read))
        return np.nan_to_num(at(roots + moves) - at(roots - moves)) / (2 * step)

    centre = np.zeros(len(read))
    value, first, ends = float(at(centre[None])[0]), slopes(centre, 1e-3), []
    for sign in (-1, 1):
        gradient, reached = first, [value]
        for _ in range(8):
            if not 0 < (length := gradient @ correlation @ gradient) < math.inf:
                break
            roots = sign * quantile * correlation @ gradient / math.sqrt(length)
            # A pole on the way shows as a value that turns back.
            path = sign * at(np.linspace(0, 1, 17)[:, None] * roots)
            has_pole = np.isnan(path).any() or path[-1] < path[0]
            reached.append(sign * (math.inf if has_pole or path[-1] > HUGE**0.5 else float(path[-1])))
            gradient = slopes(roots, 1e-3) if math.isfinite(reached[-1]) else 0 * gradient
        end = max(reached) if sign > 0 else min(reached)
        ends.append(0.0 if abs(end) < HUGE**-0.5 else end)
    return Derived(value, math.sqrt(max(first @ correlation @ first, 0.0)), *ends)
