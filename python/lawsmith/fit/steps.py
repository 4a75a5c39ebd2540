"""Fit the place of a step, which has no slope for the optimiser to follow."""

from __future__ import annotations

import numpy as np

from lawsmith.expression.numeric import evaluate
from lawsmith.expression.tree import Call, Constant, Sum
from lawsmith.split.rows import Rows


def with_steps_placed(expression: Sum, rows: Rows) -> Sum:
    """The expression with each fitted step between the two rows where it leaves the least absolute error."""
    calls = [factor.base for factor in expression.factors() if isinstance(factor.base, Call)]
    for argument in [call.argument for call in calls if call.function == "step"]:
        shift = next((term.coefficient for term in argument.terms if not term.factors), None)
        if shift is None or not shift.free:
            continue
        position = next(i for i, (one, _) in enumerate(expression.constants()) if one == shift)
        off, on = (
            np.abs(rows.y - evaluate(expression.with_constants({position: Constant(far, True)}), rows.X))
            for far in (-np.inf, np.inf)
        )
        levels, level = np.unique(evaluate(argument, rows.X), return_inverse=True)
        gains = np.nan_to_num(on - off) * (1.0 if rows.weights is None else rows.weights)
        # What is gained by switching the step off up to and including each level.
        gained = np.cumsum(np.bincount(level, gains))[:-1]
        if len(gained):
            best = int(np.argmax(gained))
            moved = shift.value - float(levels[best : best + 2].mean())
            expression = expression.with_constants({position: Constant(moved, True)})
    return expression
