"""The equations beside the chosen one: the best of each size, and the rivals that fit as well."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lawsmith.expression.digits import LEAST_DIGITS
from lawsmith.expression.model import Model
from lawsmith.expression.numeric import evaluate
from lawsmith.expression.terms import bare, shape, size, varying
from lawsmith.expression.text import to_text
from lawsmith.expression.tree import Sum
from lawsmith.fit.constants import accuracy, refit
from lawsmith.fit.constraints import Constraints
from lawsmith.fit.final import FittedModel
from lawsmith.fit.likelihood import Accuracy, Likelihood
from lawsmith.selection.candidates import Candidate
from lawsmith.split.holdout import Split
from lawsmith.split.rows import Rows

# An equation within this many nats of the chosen one has at least a twentieth of its probability. A standard
# family is also a rival if its likelihood alone is that near, since its prior is only our opinion.
RIVAL_NATS = 3.0
# However brief a model of dependence makes it, a rival's noise is at most a third larger.
RIVAL_NATS_A_ROW = 0.3
MOST_RIVALS = 5
# Fits that agree to this share of the noise on every row, or of their own size, are one formula spelled
# twice.
SAME_NOISE = 0.01
SAME_SIZE = 1e-6


class Rival(NamedTuple):
    expression: Sum
    #: Its root mean square error or log loss, on the rows of the chosen equation's.
    error: float = math.nan
    #: The name of its standard family, if it has one.
    family: str | None = None


class Comparison(NamedTuple):
    """The chosen candidate and the others, and the rows on which all are compared."""

    chosen: Candidate
    #: The shortest description first.
    candidates: list[Candidate]
    split: Split
    #: The rows of the final fit, or a sample of them. Unlike in the split, replicates always stand apart.
    rows: Rows
    likelihood: Likelihood
    constraints: Constraints

    def held_out(self, candidate: Candidate) -> Accuracy | None:
        """Of the search's constants on the selection rows, less the chosen fit's gross errors."""
        if self.split.whole:
            return None
        selection, outliers = self.split.selection, self.chosen.fitted.noise.outliers
        gross = np.flatnonzero(np.isin(selection.y, self.split.rows.y[outliers])) if len(outliers) else None
        return accuracy(
            evaluate(candidate.proposed, selection.X), selection, self.likelihood, gross, selection.within
        )

    def front(self, final: FittedModel, ignored: np.ndarray) -> tuple[FittedModel, ...]:
        """The chosen equation, and each candidate that fits better than all the smaller ones.

        Below the chosen equation, a candidate must be about as brief as the smaller ones too.
        """
        entrants = [(size(final.expression), final.training, None)] + [
            (size(one.fitted.expression), self._training(one, ignored), one) for one in self._distinct(final)
        ]
        front: list[FittedModel] = []
        briefest = math.inf
        for _, training, candidate in sorted(entrants, key=lambda one: (one[0], one[1].error)):
            if candidate is None:
                front.append(final)
            elif all(training.error < one.training.error for one in front) and (
                final in front or candidate.length < briefest + RIVAL_NATS
            ):
                front.append(self._member(candidate, training))
                briefest = min(briefest, candidate.length)
        return tuple(front)

    def rivals(self, final: FittedModel, ignored: np.ndarray) -> tuple[Rival, ...]:
        """Other formulas that describe the table about as briefly."""
        chosen, count = self.chosen.score, len(final.expression.free_constants())

        def is_rival(one: Candidate) -> bool:
            fits_as_well = one.score.misfit - one.score.saving < chosen.misfit - chosen.saving + RIVAL_NATS
            is_standard = one.model.family is not None and len(one.model.parameters) <= count + 1
            is_near = one.score.misfit < chosen.misfit + RIVAL_NATS + RIVAL_NATS_A_ROW * len(
                self.split.rows.y
            )
            return is_near and (
                abs(one.length - chosen.length) <= RIVAL_NATS or (is_standard and fits_as_well)
            )

        return tuple(
            Rival(
                one.fitted.expression,
                self._training(one, ignored).error,
                one.model.family and one.model.family.name,
            )
            for one in self._distinct(final, list(filter(is_rival, self.candidates)))[:MOST_RIVALS]
        )

    def guess_notes(self, guesses: list[Model], names: list[str], ignored: np.ndarray) -> Iterator[str]:
        """A sentence on what became of each guess."""
        chosen, error = self.chosen, self.likelihood.error_name
        for family in (guess.family for guess in guesses if guess.family):
            found = next((one for one in self.candidates if one.model.family == family), None)
            if chosen.model.family == family:
                outcome = "is the equation above"
            elif found is None:
                outcome = (
                    "was set aside: it is undefined on some rows, or breaks a limit, a unit or a constraint"
                )
            else:
                ours, theirs = (f"{self._training(one, ignored).error:.3g}" for one in (found, chosen))
                behind = found.length - chosen.length
                verdict = (
                    f"its score is {behind:.1f} nats worse" if behind > 0 else "it did not pass the tests"
                )
                text = to_text(found.fitted.expression, names, LEAST_DIGITS)
                outcome = f"fits as {text}, with {error} {ours} against {theirs}, and {verdict}"
            yield f"The guess {family.formula} {outcome}."

    def _distinct(self, final: FittedModel, candidates: list[Candidate] | None = None) -> list[Candidate]:
        """The candidates that repeat neither the chosen equation nor an earlier one."""
        if not varying(final.expression):
            return []
        forms, curves, distinct = (
            {_form(final.expression), _form(self.chosen.proposed)},
            [self.chosen.fitted.values],
            [],
        )
        tolerance = SAME_NOISE * final.training.error + SAME_SIZE * np.abs(curves[0])
        for one in self.candidates if candidates is None else candidates:
            form, values = _form(one.proposed), one.fitted.values
            if form not in forms and not any(_agree(values, other, tolerance) for other in curves):
                forms.add(form)
                curves.append(values)
                distinct.append(one)
        return distinct

    def _training(self, candidate: Candidate, ignored: np.ndarray) -> Accuracy:
        values = evaluate(candidate.fitted.expression, self.rows.X)
        return accuracy(
            values, self.rows, self.likelihood, np.append(np.flatnonzero(np.isnan(values)), ignored)
        )

    def _member(self, candidate: Candidate, training: Accuracy) -> FittedModel:
        fitted = candidate.fitted
        if self.split.rows.within:  # the noise of a single measurement is not that of an average
            defined = ~np.isnan(evaluate(fitted.expression, self.rows.X))
            fitted = refit(fitted.expression, self.rows.take(defined), self.likelihood, 1, self.constraints)
        held_out = self.held_out(candidate) or Accuracy(math.nan, math.nan)
        return FittedModel.roughly(candidate.model, fitted, training, held_out)


def _agree(values: np.ndarray, other: np.ndarray, tolerance: np.ndarray) -> bool:
    """Most curves differ on the first row, which saves a pass over the others."""
    return bool(abs(values[0] - other[0]) <= tolerance[0] and (np.abs(values - other) <= tolerance).all())


def _form(expression: Sum) -> frozenset[Sum]:
    """What makes a formula: not its coefficients or the order of its terms, nor an unnamed intercept."""
    if expression.has_names():
        return frozenset([shape(expression)])
    return frozenset(shape(bare(term)) for term in varying(expression))
