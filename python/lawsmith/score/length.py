"""The description length of fitted equations. The core computes it, for the searches too."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lawsmith import _core
from lawsmith.expression.model import Model
from lawsmith.expression.terms import varying
from lawsmith.expression.tree import Sum
from lawsmith.fit.constants import Refit
from lawsmith.fit.constraints import FREE, Constraints
from lawsmith.fit.likelihood import Likelihood
from lawsmith.limits import Limits
from lawsmith.score.dependence import dependence_saving
from lawsmith.split.dependence import only_column
from lawsmith.split.rows import Rows
from lawsmith.table.coordinates import Coordinates

# Residuals below this share of the target are rounding, whose patterns mean nothing.
ROUNDING = 1e-11


class Score(NamedTuple):
    """A description length in nats, but for a constant, by its parts."""

    #: The prior of the form, and the penalty for what it does a little beyond the data.
    form: float = math.inf
    extrapolation: float = 0.0
    #: The Occam factors of the fitted constants.
    constants: float = 0.0
    #: The negative log-likelihood of independent rows, and what a model of their dependence saves of it.
    misfit: float = 0.0
    saving: float = 0.0

    @property
    def length(self) -> float:
        """Infinite if the equation is undefined on a row, or refused."""
        return self.form + self.extrapolation + self.constants + self.misfit - self.saving


class Scoring(NamedTuple):
    """What the score of an equation over the user's columns depends on, besides the rows."""

    likelihood: Likelihood
    limits: Limits
    coordinates: Coordinates
    width: int
    threads: int = 1
    constraints: Constraints = FREE
    #: Whether the user vouches for the forms, so that none is penalised as implausible.
    trusts: bool = False

    def form_cost(self, model: Model) -> float | None:
        """The nats of the form; None if it breaks the user's limits or cannot be sound in its units."""
        converted = self.coordinates.to_search(model.expression)
        return _core.form_cost(converted, model.prior, self.width, self.limits)

    def allows(self, expression: Sum) -> bool:
        return self.form_cost(Model(expression)) is not None

    def independent(self, models: Sequence[Model], rows: Rows) -> list[Score]:
        """The scores of fitted models on independent rows."""
        costs = [math.inf if cost is None else cost for cost in map(self.form_cost, models)]
        equations = [(model.expression, cost) for model, cost in zip(models, costs, strict=True)]
        observed = rows._replace(weights=self.likelihood.normalised(rows.weights))
        parts = _core.scores(
            observed.for_core(self.likelihood.core), equations, self.limits, self.trusts, self.threads
        )
        return [Score(*one or ()) for one in parts]

    def of(self, models: Sequence[Model], fits: Sequence[Refit], rows: Rows) -> list[Score]:
        """The scores of the models as they were fitted on `rows`, which may depend on one another."""
        fitted = [model.with_expression(one.expression) for model, one in zip(models, fits, strict=True)]
        scores = self.independent(fitted, rows)
        scores = [
            one if self.constraints.hold(own.expression) else Score()
            for one, own in zip(scores, fits, strict=True)
        ]
        along_column = only_column(rows.X) is not None
        if not (self.likelihood.is_regression and (along_column or rows.serial or rows.clusters is not None)):
            return scores

        def saving(one: Refit) -> float:
            if np.allclose(one.values, rows.y, rtol=0, atol=ROUNDING * np.abs(rows.y).max()):
                return 0.0
            # Only a table that came in order can be a series, which a constant might describe.
            lacks_fit = along_column and (rows.serial or bool(varying(one.expression)))
            return dependence_saving(
                (one.noise.working(rows).y - one.values) * np.sqrt(one.noise.weights),
                rows,
                along_column=lacks_fit,
            )

        # With a constant for each setting, an equation passes through any means.
        most = rows.n_clusters - 1 if rows.replicated else math.inf
        return [
            score._replace(saving=saving(one)) if len(one.fit.information) <= most else Score()
            for score, one in zip(scores, fits, strict=True)
        ]
