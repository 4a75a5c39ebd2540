"""Fit formulas that are given whole, with no starting values: guesses and standard forms."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from lawsmith import _core
from lawsmith.expression.model import Model
from lawsmith.limits import Limits
from lawsmith.score.length import Scoring
from lawsmith.split.rows import Rows

UNBOUNDED = (-math.inf, math.inf)


class Formula(NamedTuple):
    model: Model
    #: The values between which each of the model's parameters lies.
    bounds: list[tuple[float, float]]
    #: Whether it is passed over when a shorter formula leaves no pattern.
    optional: bool = False


def fit_formulas(formulas: Sequence[Formula], rows: Rows, scoring: Scoring) -> list[Model]:
    """Those that can be fitted to `rows`, at their best constants and the shortest description first."""
    given = [(model.expression, bounds, model.prior or 0.0, optional) for model, bounds, optional in formulas]
    observed = rows._replace(y=scoring.likelihood.response(rows)).for_core(scoring.likelihood.core)
    found = _core.fit_formulas(observed, given, Limits(), scoring.threads)
    return [
        formulas[index].model._replace(expression=expression, bounds=tuple(formulas[index].bounds))
        for index, expression in found
    ]
