"""How many digits each constant needs for the printed equation to agree with `predict`."""

from __future__ import annotations

import numpy as np

from lawsmith.expression.layout import round_to, rounded
from lawsmith.expression.numeric import evaluate, jacobian
from lawsmith.expression.tree import Sum

LEAST_DIGITS = 4
# Rounding may move a prediction by this share of the predictions' spread: too little to see in a plot.
TOLERANCE = 1e-3
# Rounding errors vary smoothly from row to row, so a sample shows the worst of them.
MAX_ROWS = 2000


def needed_digits(expression: Sum, X: np.ndarray) -> tuple[int, ...]:
    """Significant digits for each fitted constant, judged on these rows.

    Four are usually enough. Terms that cancel need more, as does a wave in Unix time.
    """
    constants = np.array(expression.free_constants())
    digits = [LEAST_DIGITS] * len(constants)
    X = X[:: -(-len(X) // MAX_ROWS) or 1]
    values, slopes = jacobian(expression, X)
    defined = np.isfinite(values)
    if not (digits and defined.any()):
        return tuple(digits)
    X, values, slopes = X[defined], values[defined], np.nan_to_num(slopes[defined])
    peak = np.abs(values).max() or 1.0
    allowed = np.full(len(values), TOLERANCE * peak * ((values / peak).std() or 1.0))
    if (values > 0).all() or (values < 0).all():  # they may span decades, and the small ones count too
        allowed = np.minimum(allowed, TOLERANCE * np.abs(values))
    with np.errstate(all="ignore"):
        leverage = np.nan_to_num(np.abs(slopes) / allowed[:, None]).max(axis=0) + np.finfo(float).tiny
        while not (np.abs(evaluate(rounded(expression, digits), X) - values) <= allowed).all():
            errors = np.abs(constants - list(map(round_to, constants, digits)))
            worst = int(np.argmax(np.where(errors > 0, errors * leverage, -1)))
            if not errors[worst] > 0:
                break
            digits[worst] += 1
    return tuple(digits)
