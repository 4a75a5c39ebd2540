"""Fit an equation's constants over all partitions, by Gauss-Newton steps of one pass each."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np

from lawsmith.expression.numeric import Fit, Noise, jacobian
from lawsmith.expression.tree import Constant, Factor, Sum, Term
from lawsmith.selection.partitioned.passes import Passes, Reduced
from lawsmith.selection.refit import Refit
from lawsmith.selection.uncertainty import Errors, Estimate, errors

# The start is the sample's fit, so two or three passes are usual.
MOST_PASSES = 12
# A step that gains less than this chi-squared moves no constant by more than 3% of its standard error.
SETTLED = 1e-3


def freed(expression: Sum, positions: Collection[int]) -> Sum:
    """The expression with the constants at `positions` of `expression.constants()` free too."""
    place = count()
    return expression.map(constant=lambda old: Constant(old.value, next(place) in positions or old.free))


class Linearised(NamedTuple):
    """An equation's residuals, regressed on its slopes in the constants at `positions`.

    It answers, without another pass, what fixing or freeing some of those constants would do.
    """

    expression: Sum
    positions: list[int]
    reduced: Reduced

    @classmethod
    def around(cls, expression: Sum, exact: Collection[int], passes: Passes) -> Linearised:
        """In the free constants, and those at the positions `exact`."""
        loose = freed(expression, exact)
        positions = [place for place, (constant, _) in enumerate(loose.constants()) if constant.free]
        return cls(expression, positions, passes.reduce(expression, partial(_slopes, loose)))

    def _shifts(self, expression: Sum) -> tuple[np.ndarray, np.ndarray]:
        """How far each constant has moved, and which are free. An intercept that has gone is zero."""
        new, old = (
            [c for c, _ in one.constants()] + [Constant(0.0)] for one in (expression, self.expression)
        )
        shifts = [new[place].value - old[place].value for place in self.positions]
        return np.array(shifts), np.array([new[place].free for place in self.positions], dtype=bool)

    def refit(self, expression: Sum) -> Fit:
        """The best free constants of the same equation, with others fixed or its last constant dropped."""
        (X, y, *_), (shifts, free) = self.reduced.rows, self._shifts(expression)
        sizes = np.abs(X[:, free]).max(axis=0, initial=np.finfo(float).tiny)
        step = np.linalg.lstsq(X[:, free] / sizes, y - X @ shifts, rcond=None)[0] / sizes
        shifts[free] += step
        change = X @ shifts
        moved = (Constant(value, True) for value in (expression.free_constants() + step).tolist())
        loss = self.reduced.loss + change @ (change - 2 * y)
        return Fit(expression.with_free_constants(moved), loss, X[:, free].T @ X[:, free])

    def errors(self) -> Errors:
        """The estimates of the constants, each exact one as if it alone were freed."""
        rows = self.reduced.rows
        rows = rows._replace(clusters=np.unique(np.asarray(rows.clusters), return_inverse=True)[1])
        constants = [constant for constant, _ in self.expression.constants()]
        line = Sum(tuple(Term(constants[place], (Factor(j),)) for j, place in enumerate(self.positions)))
        unit = Noise(1.0, 0.0, np.ones(len(rows.y)), np.empty(0, dtype=np.intp))
        fitted = Refit(Fit(line, self.reduced.loss, np.empty((0, 0))), np.zeros(len(rows.y)), None, unit)
        # Each term of the line holds a coefficient and an exponent.
        found = errors(fitted, rows, list(range(0, 2 * len(self.positions), 2)))
        # Exact data leave no residual, but their weights still allow for rounding.
        least = (np.einsum("ij,ij->j", rows.X, rows.X) + np.finfo(float).tiny) ** -0.5
        estimates = (
            Estimate(self.positions[place // 2], value, max(error, float(least[place // 2])))
            for place, value, error in found.estimates
        )
        return found._replace(estimates=tuple(estimates))


def _slopes(expression: Sum, X: np.ndarray) -> np.ndarray:
    return np.nan_to_num(jacobian(expression, X)[1], nan=0.0, posinf=0.0, neginf=0.0)


def converge(expression: Sum, exact: Collection[int], passes: Passes) -> Linearised:
    """The equation with its free constants fitted, linearised in those and the ones at `exact`."""
    best, share = Linearised.around(expression, exact, passes), 1.0
    for _ in range(MOST_PASSES):
        step = best.refit(best.expression)
        if best.reduced.loss - step.loss < SETTLED:
            break
        ends = zip(best.expression.free_constants(), step.expression.free_constants(), strict=True)
        moved = (Constant(old + share * (new - old), True) for old, new in ends)
        trial = Linearised.around(best.expression.with_free_constants(moved), exact, passes)
        if trial.reduced.used >= best.reduced.used and trial.reduced.loss < best.reduced.loss:
            best, share = trial, 1.0
        else:
            share /= 4
    return best
