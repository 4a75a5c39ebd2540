"""Refit the proposals on all rows and score them, and let the best say whether the rows are dependent."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from lawsmith.expression.model import Model
from lawsmith.expression.terms import constant, shape, varying
from lawsmith.expression.tree import Sum
from lawsmith.fit.constants import Refit, refit
from lawsmith.score.length import Score, Scoring
from lawsmith.split.holdout import Split
from lawsmith.split.rows import Rows

# An equation within this many nats of another is nearly as brief.
NEAR = 3.0


class Candidate(NamedTuple):
    #: With the constants of the search rows.
    model: Model
    #: With the constants of all rows.
    fitted: Refit
    score: Score

    @property
    def proposed(self) -> Sum:
        return self.model.expression

    @property
    def length(self) -> float:
        return self.score.length


def assess(models: Sequence[Model], rows: Rows, scoring: Scoring) -> list[Candidate]:
    fits = [refit(model.expression, rows, scoring.likelihood, 1, scoring.constraints) for model in models]
    return list(map(Candidate, models, fits, scoring.of(models, fits, rows)))


class Shortlist(NamedTuple):
    #: The distinct proposals that are defined on all rows, the search's favourite first.
    candidates: list[Candidate]
    #: The equation without terms, or with only what the user demands.
    nothing: Candidate

    @classmethod
    def of(
        cls,
        models: Sequence[Model],
        rows: Rows,
        scoring: Scoring,
        level: float,
        *,
        intercept: bool,
        least: Model | None = None,
    ) -> Shortlist:
        """In a series, the constant gets a lead that mere drift overcomes at half of the rate `level`."""
        distinct: dict[Sum, Model] = {}
        for model in models:
            if varying(model.expression) and (
                least is None or shape(model.expression) != shape(least.expression)
            ):
                distinct.setdefault(shape(model.expression), model)
        empty = least or Model(constant(scoring.likelihood.constant(rows)) if intercept else Sum())
        *candidates, nothing = assess([*distinct.values(), empty], rows, scoring)
        if rows.serial and nothing.score.saving > 0:
            score = nothing.score
            nothing = nothing._replace(score=score._replace(form=score.form + math.log(level / 2)))
        return cls([one for one in candidates if one.length < math.inf], nothing)

    def by_length(self) -> list[Candidate]:
        return sorted(self.candidates, key=lambda one: one.length)

    def for_tests(self, split: Split) -> Split:
        """The rows as the tests take them: dependent only if the shortest description of all needs that.

        Sorting a table makes neighbours alike, but cannot leave the residuals of its law correlated. What
        replicates share is lack of fit, if an equation that is nearly as brief leaves none of it.
        """
        best = min([self.nothing, *self.candidates], key=lambda one: one.length)
        reach = min(best.length + NEAR * (not split.rows.serial), self.nothing.length)
        has_plain_rival = any(one.length < reach and not one.score.saving for one in self.candidates)
        return split.averaged() if best.score.saving > 0 and not has_plain_rival else split.as_independent()
