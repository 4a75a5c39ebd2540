"""The equations beside the chosen one: the best of each size, and the rivals that fit as well."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from lawsmith.expression.numeric import evaluate
from lawsmith.expression.tree import Sum
from lawsmith.selection.choice import Candidate, Choice
from lawsmith.selection.equation import Equation, Finished, Score, score, sketch
from lawsmith.selection.refit import refit
from lawsmith.selection.rows import Loss, Rows
from lawsmith.selection.split import Split
from lawsmith.selection.terms import bare, shape, size, varying

# An equation within this many nats of the chosen one has at least a twentieth of its probability.
RIVAL_NATS = 3.0
# Fits that agree to this share on every row are one formula in two spellings.
RESPELT = 1e-6


class Field(NamedTuple):
    """The candidates, and the rows on which all of them are scored."""

    choice: Choice
    split: Split
    #: The rows of the final fit, or a sample of them. Unlike in the split, replicates stand apart.
    rows: Rows
    loss: Loss

    def held_out(self, candidate: Candidate) -> Score | None:
        """The score of the search's constants on the selection rows, less the chosen fit's gross errors."""
        if self.split.whole:
            return None
        everything, selection, noise = self.split.rows, self.split.selection, self.choice.chosen.fitted.noise
        gross = None
        if noise is not None and len(noise.outliers):
            gross = np.flatnonzero(np.isin(selection.y, everything.y[noise.outliers]))
        values = evaluate(candidate.proposed, selection.X)
        return score(values, selection, self.loss, gross, self.split.rows.within)

    def front(self, finished: Finished) -> tuple[Equation, ...]:
        """The chosen equation, and each candidate that fits better than all the smaller ones."""
        chosen = finished.equation
        if not varying(chosen.expression):
            return (chosen,)
        taken = _form(chosen.expression), _form(self.choice.chosen.proposed)
        others = [one for one in self.choice.candidates if _form(one.proposed) not in taken]
        members = [chosen, *(self._member(one, finished.ignored) for one in others)]
        front: list[Equation] = []
        for member in sorted(members, key=lambda one: (size(one.expression), one.training.error)):
            if member is chosen or all(member.training.error < one.training.error for one in front):
                front.append(member)
        return tuple(front)

    def rivals(self, final: Sum) -> tuple[Sum, ...]:
        """Other formulas that describe the table about as briefly."""
        if not varying(final):
            return ()
        chosen = self.choice.chosen
        seen, rivals, curves = {_form(final), _form(chosen.proposed)}, [], [chosen.fitted.values]
        for one in self.choice.candidates:
            if abs(one.length - chosen.length) > RIVAL_NATS or _form(one.proposed) in seen:
                continue
            seen.add(_form(one.proposed))
            if not any(np.allclose(one.fitted.values, other, rtol=RESPELT, atol=0) for other in curves):
                curves.append(one.fitted.values)
                rivals.append(one.fitted.expression)
        return tuple(rivals)

    def _member(self, candidate: Candidate, ignored: np.ndarray | None) -> Equation:
        fitted, rows = candidate.fitted, self.rows
        values = evaluate(fitted.expression, rows.X)
        left_out = np.flatnonzero(np.isnan(values))
        training = score(
            values, rows, self.loss, left_out if ignored is None else np.append(left_out, ignored)
        )
        if self.split.rows.within:  # the noise of a single measurement is not that of an average
            fitted = refit(fitted.expression, rows.take(~np.isnan(values)), self.loss)
        return sketch(fitted, training, self.held_out(candidate) or Score(math.nan, math.nan))


def _form(expression: Sum) -> frozenset[Sum]:
    """What makes a formula: not its coefficients, its intercept or the order of its terms."""
    return frozenset(shape(bare(term)) for term in varying(expression))
