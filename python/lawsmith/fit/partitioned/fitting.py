"""Fit an equation's constants over all partitions, with one pass for each step of the optimiser."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial
from typing import NamedTuple

import numpy as np

from lawsmith import _core
from lawsmith.expression.numeric import jacobian
from lawsmith.expression.tree import Constant, Sum
from lawsmith.fit.constants import Fit
from lawsmith.fit.partitioned.passes import Passes, Reduced
from lawsmith.fit.uncertainty import Errors, Linearised
from lawsmith.split.correlation import TINY

# The start is the sample's fit, so two or three passes are usual.
MOST_STEPS = 12
# A step that gains less than this chi-squared moves no constant by more than 3% of its standard error.
SETTLED = 1e-3


class PartitionedFit(NamedTuple):
    """One pass at an equation's constants. It answers what fixing or freeing some of them would do."""

    line: Linearised
    reduced: Reduced

    @classmethod
    def at(cls, expression: Sum, exact: Collection[int], passes: Passes) -> PartitionedFit:
        """Linearised in the free constants, and those at the positions `exact`."""
        loose = expression.freed(exact)
        reduced = passes.reduce(expression, partial(_slopes, loose))
        return cls(
            Linearised(expression, loose.free_positions(), reduced.rows, len(reduced.rows.y), True), reduced
        )

    @classmethod
    def converged(cls, expression: Sum, exact: Collection[int], passes: Passes) -> PartitionedFit:
        """The same, once the free constants are fitted."""
        start = cls.at(expression, exact, passes)
        visited = {expression: start}
        free = np.isin(start.line.positions, expression.free_positions())

        def normal_equations(trial: Sum) -> tuple[float, list[float], list[float]]:
            if trial not in visited:
                visited[trial] = cls.at(trial, exact, passes)
            reduced = visited[trial].reduced
            slopes = reduced.rows.X[:, free]
            loss = reduced.loss if reduced.used >= start.reduced.used else np.inf
            return loss, (slopes.T @ slopes).ravel().tolist(), (slopes.T @ reduced.rows.y).tolist()

        tolerance = SETTLED / max(start.reduced.loss, start.reduced.used)
        return visited[_core.minimise(expression, normal_equations, MOST_STEPS, tolerance)]

    def refit(self, expression: Sum) -> Fit:
        """The best free constants of the same equation, with others fixed or its last constant dropped."""
        new, old = (
            [c for c, _ in one.constants()] + [Constant(0.0)] for one in (expression, self.line.expression)
        )
        shifts = np.array([new[place].value - old[place].value for place in self.line.positions])
        free = np.array([new[place].free for place in self.line.positions], dtype=bool)
        X, y, *_ = self.line.rows
        sizes = np.abs(X[:, free]).max(axis=0, initial=TINY)
        step = np.linalg.lstsq(X[:, free] / sizes, y - X @ shifts, rcond=None)[0] / sizes
        shifts[free] += step
        change = X @ shifts
        moved = expression.with_free_values((expression.free_constants() + step).tolist())
        return Fit(moved, self.reduced.loss + change @ (change - 2 * y), X[:, free].T @ X[:, free])

    def errors(self) -> Errors:
        """The constants' estimates. Exact data leave no residual, but their weights allow for rounding."""
        found, slopes = self.line.errors(), self.line.rows.X
        least = dict(
            zip(self.line.positions, (np.einsum("ij,ij->j", slopes, slopes) + TINY) ** -0.5, strict=True)
        )
        estimates = (
            one._replace(standard_error=max(one.standard_error, float(least[one.position])))
            for one in found.estimates
        )
        return found._replace(estimates=tuple(estimates))


def _slopes(expression: Sum, X: np.ndarray) -> np.ndarray:
    return np.nan_to_num(jacobian(expression, X)[1], nan=0.0, posinf=0.0, neginf=0.0)
