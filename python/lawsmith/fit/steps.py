"""The place of a step, which has no slope for the optimiser or a standard error to follow."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from lawsmith.expression.numeric import evaluate
from lawsmith.expression.tree import Call, Constant, Sum
from lawsmith.split.rows import Rows

# The 95% point of the likelihood ratio for a threshold, which is not chi-squared (Hansen, 2000).
CRITICAL = 7.35


def has_steps(expression: Sum) -> bool:
    return any(isinstance(base, Call) and base.function == "step" for base, _ in expression.factors())


def with_steps_placed(expression: Sum, rows: Rows) -> Sum:
    """The expression with each fitted step between the two rows where it leaves the least absolute error."""
    for position, argument in list(_steps(expression)):
        shifts, losses = _profile(expression, position, argument, rows, np.abs)
        if len(losses):
            best = int(np.argmin(losses))
            moved = Constant(float(shifts[best : best + 2].mean()), True)
            expression = expression.with_constants({position: moved})
    return expression


def step_intervals(expression: Sum, rows: Rows) -> dict[int, tuple[float, float]]:
    """By its position, the 95% interval of each step's shift. The weights of `rows` are their precisions."""
    intervals = {}
    for position, argument in _steps(expression):
        shifts, losses = _profile(expression, position, argument, rows, np.square)
        if len(losses):
            near = np.flatnonzero(losses <= losses.min() + CRITICAL)
            intervals[position] = float(shifts[near[-1] + 1]), float(shifts[near[0]])
    return intervals


def _steps(expression: Sum) -> Iterator[tuple[int, Sum]]:
    """The position of each fitted shift of a step, and the step's argument."""
    for base, _ in expression.factors():
        if isinstance(base, Call) and base.function == "step":
            for term in base.argument.terms:
                if term.coefficient.free and not term.factors:
                    yield [one for one, _ in expression.constants()].index(term.coefficient), base.argument


def _profile(
    expression: Sum, position: int, argument: Sum, rows: Rows, loss: Callable[[np.ndarray], np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """The falling shifts at which a row changes sides, and the loss between each two, but for a constant."""
    off, on = (
        evaluate(expression.with_constants({position: Constant(far, True)}), rows.X)
        for far in (-np.inf, np.inf)
    )
    levels, level = np.unique(evaluate(argument, rows.X), return_inverse=True)
    changes = np.nan_to_num(loss(rows.y - off) - loss(rows.y - on))
    losses = np.cumsum(np.bincount(level, changes * (1.0 if rows.weights is None else rows.weights)))[:-1]
    return expression.constants()[position][0].value - levels, losses
