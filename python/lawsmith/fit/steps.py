"""The place of a step, which has no slope for the optimiser or a standard error to follow."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from lawsmith.expression.numeric import evaluate
from lawsmith.expression.tree import ONE, Call, Constant, Sum
from lawsmith.split.rows import Rows

# The 95% point of the likelihood ratio for a threshold, which is not chi-squared (Hansen, 2000).
CRITICAL = 7.35


class _Step(NamedTuple):
    #: The place of its fitted shift in `expression.constants()`, and the number that multiplies that.
    position: int
    factor: float
    argument: Sum


def step_positions(expression: Sum) -> list[int]:
    return [step.position for step in _steps(expression)]


def with_steps_placed(expression: Sum, rows: Rows) -> Sum:
    """The expression with each fitted step between the two rows where it leaves the least absolute error."""
    for step in list(_steps(expression)):
        shifts, losses = _profile(expression, step, rows, np.abs)
        if len(losses):
            best = int(np.argmin(losses))
            moved = Constant(float(shifts[best : best + 2].mean()), True)
            expression = expression.with_constants({step.position: moved})
    return expression


def step_intervals(expression: Sum, rows: Rows) -> dict[int, tuple[float, float]]:
    """By its position, the 95% interval of each step's shift. The weights of `rows` are their precisions."""
    intervals = {}
    for step in _steps(expression):
        shifts, losses = _profile(expression, step, rows, np.square)
        if len(losses):
            near = np.flatnonzero(losses <= losses.min() + CRITICAL)
            low, high = sorted(shifts[[near[0], near[-1] + 1]].tolist())
            intervals[step.position] = low, high
    return intervals


def _steps(expression: Sum) -> Iterator[_Step]:
    """A shift that also stands elsewhere has a slope there, and is left to the optimiser."""
    for base, _ in expression.factors():
        if not (isinstance(base, Call) and base.function == "step"):
            continue
        constants = [one for one, _ in expression.constants()]
        for coefficient, factors in base.argument.terms:
            named = factors[0].constant if len(factors) == 1 and factors[0].exponent == ONE else None
            shift, factor = (named, coefficient.value) if factors else (coefficient, 1.0)
            if shift is not None and shift.free and (shift.parameter is None or constants.count(shift) == 1):
                yield _Step(constants.index(shift), factor, base.argument)


def _profile(
    expression: Sum, step: _Step, rows: Rows, loss: Callable[[np.ndarray], np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """The shifts at which a row changes sides, and the loss between each two, but for a constant."""
    off, on = (
        evaluate(expression.with_constants({step.position: Constant(far * step.factor, True)}), rows.X)
        for far in (-np.inf, np.inf)
    )
    levels, level = np.unique(evaluate(step.argument, rows.X), return_inverse=True)
    changes = np.nan_to_num(loss(rows.y - off) - loss(rows.y - on))
    losses = np.cumsum(np.bincount(level, changes * (1.0 if rows.weights is None else rows.weights)))[:-1]
    return expression.constants()[step.position][0].value - levels / step.factor, losses
