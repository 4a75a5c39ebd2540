"""Snap the constants inside features, each feature being judged by a line through it."""

from __future__ import annotations

import math

import numpy as np

from lawsmith.expression.numeric import evaluate, tidy
from lawsmith.expression.tree import Call, Constant, Factor, Sum, Term
from lawsmith.fit.constants import fit
from lawsmith.fit.snapping import snap
from lawsmith.split.rows import Rows

# A constant may bring a pole this much nearer to the data, which leaves most of the search's margin.
LEAST_CLEARANCE = 0.75
# A feature is a suggestion and no claim, so even odds make a constant exact. The line through it stays free.
ODDS = {"inner": 1.0, "exponent": 1.0, "coefficient": math.inf, "intercept": math.inf}


def snapped(feature: Sum, X: np.ndarray, y: np.ndarray) -> Sum:
    """`feature` with exact constants wherever a line through it then fits `y` as well."""
    if not feature.free_constants():
        return feature
    values = evaluate(feature, X)
    level = values.mean()
    values -= level
    slope = np.einsum("i,i", values, y) / np.einsum("i,i", values, values)
    line = (
        Term(Constant(slope, True), (Factor(Call("group", feature)),)),
        Term(Constant(y.mean() - slope * level, True)),
    )
    fitted, positions = snap(fit(Sum(line), Rows(X, y)), Rows(X, y), needed=ODDS)
    call = fitted.expression.terms[0].factors[0].base
    if not positions or not isinstance(call, Call):
        return feature
    clearances = zip(_clearances(call.argument, X), _clearances(feature, X), strict=True)
    return tidy(call.argument) if all(new >= LEAST_CLEARANCE * old for new, old in clearances) else feature


def _clearances(feature: Sum, X: np.ndarray) -> list[float]:
    """How near each bracket with a shift in it comes to zero."""
    calls = (factor.base for factor in feature.factors() if isinstance(factor.base, Call))
    shifted = (
        call for call in calls if call.function != "sign" and not all(t.factors for t in call.argument.terms)
    )
    return [np.abs(evaluate(call.argument, X)).min() for call in shifted]
