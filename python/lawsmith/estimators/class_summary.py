"""The account of a classifier's equations that `summary()` returns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from lawsmith.estimators import summary as account
from lawsmith.estimators.base import BeamFeatBase
from lawsmith.estimators.discovery import Design
from lawsmith.output.fitted import shown_equations


class ClassScore(NamedTuple):
    """How well one equation tells its class from the rest. Held-out figures are NaN if no rows were."""

    equation: str
    accuracy: float
    log_loss: float
    held_out_accuracy: float
    held_out_log_loss: float

    def __str__(self) -> str:
        text = f"{self.equation} has accuracy {self.accuracy:.3f} and log loss {self.log_loss:.3g}"
        if self.held_out_accuracy >= 0:
            text += f"; held out, {self.held_out_accuracy:.3f} and {self.held_out_log_loss:.3g}"
        return f"{text}."


@dataclass(frozen=True, repr=False)
class ClassSummary:
    """A classifier's equations, their uncertainty and their tests. `print` lays it out."""

    equation: str
    #: The confidence level of the constants' intervals.
    level: float
    constants: tuple[account.ConstantRow, ...]
    terms: tuple[account.TermRow, ...]
    scores: tuple[ClassScore, ...]
    #: How the equations give probabilities.
    noise: str
    design: Design
    guarantee: str
    rivals: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    def error(self) -> str:
        """A sentence on how well each equation predicts."""
        return " ".join(map(str, self.scores))

    __repr__ = account.Summary.__repr__


def summarise(model: BeamFeatBase, equation: str, level: float) -> ClassSummary:
    """The summary of a fitted classifier, whose equations read `equation`."""
    names, several = model.columns_.names, len(model.discoveries_) > 1
    constants: list[account.ConstantRow] = []
    terms: list[account.TermRow] = []
    scores, rivals = [], []
    for found, (label, _, digits) in zip(model.discoveries_, shown_equations(model), strict=True):
        prefix = f"{label}: " * several
        rows = account.constant_rows(found, names, model.target_name_, digits, level)
        constants += [row._replace(name=prefix + row.name) for row in rows]
        terms += [row._replace(formula=prefix + row.formula) for row in account.term_rows(found, names)]
        held_out = (float("nan"),) * 2 if found.design.searched_whole else found.equation.held_out
        scores.append(ClassScore(label, *found.equation.training, *held_out))
        rivals += [f"{label} = {model._text(rival)}" for rival in found.rivals]
    link = "A class's probability is 1/(1 + exp(-score)), divided by the sum of these over the classes."
    tested = max(model.discoveries_, key=lambda found: found.passed)
    return ClassSummary(
        equation,
        level,
        tuple(constants),
        tuple(terms),
        tuple(scores),
        link if several else "The probability of that class is 1/(1 + exp(-log-odds)).",
        tested.design,
        account.guarantee(tested, model),
        tuple(rivals),
        tuple(dict.fromkeys(note for found in model.discoveries_ for note in found.notes)),
    )
