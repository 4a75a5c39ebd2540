"""The account of a fit that `summary()` returns."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import fill
from typing import Any, NamedTuple

from lawsmith.equation import Design, Equation
from lawsmith.expression.digits import LEAST_DIGITS
from lawsmith.expression.model import Family
from lawsmith.expression.terms import bare, varying
from lawsmith.expression.text import to_text
from lawsmith.output import sentences
from lawsmith.output.constants import ConstantRow, constant_rows
from lawsmith.output.sentences import number, share

WIDTH = 100

#: A table's header and rows.
Cells = tuple[list[str], list[list[str]]]


class TermRow(NamedTuple):
    """One term of the equation; its p- and q-values are NaN if it was not tested."""

    formula: str
    p_value: float
    q_value: float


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


@dataclass(frozen=True, repr=False, kw_only=True)
class Account(ABC):
    """Fitted equations, their uncertainty and their tests. `print` lays it out."""

    equation: str
    #: The standard family that the equation belongs to, if any.
    family: Family | None
    #: What to know first: that nothing passed, or that the equation only approximates the table.
    cautions: tuple[str, ...]
    #: The confidence level of the constants' intervals.
    level: float
    constants: tuple[ConstantRow, ...]
    terms: tuple[TermRow, ...]
    #: A sentence on the noise, or on how the equations give probabilities.
    noise: str
    design: Design
    guarantee: str
    #: Other equations that fit about equally well, and for each its error and any family.
    rivals: tuple[str, ...]
    rival_notes: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    @abstractmethod
    def error(self) -> str:
        """A sentence on how well the equations predict."""

    def __repr__(self) -> str:
        parts = [
            "\n".join(fill(line, WIDTH) for line in self.cautions),
            "\n".join(filter(None, [self.equation, family_note(self.family)])),
            table(*constant_cells(self.constants, self.level)),
            table(*term_cells(self.terms)),
            "\n".join(fill(line, WIDTH) for line in (self.error, self.noise, self.guarantee, *self.notes)),
            rivals_note(self.rivals, self.rival_notes),
        ]
        return "\n\n".join(filter(None, parts))


@dataclass(frozen=True, repr=False, kw_only=True)
class Summary(Account):
    """The account of a regressor. Its errors leave out the gross ones."""

    r2: float
    rmse: float
    held_out_r2: float
    held_out_rmse: float
    #: "additive", "proportional" or "mixed".
    noise_model: str
    n_outliers: int

    @classmethod
    def of(cls, equation: Equation, level: float) -> Summary:
        (r2, rmse), (held_out_r2, held_out_rmse) = equation.fitted.training, equation.fitted.held_out
        kind, noise = sentences.noise(equation)
        errors: dict[str, Any] = {
            "r2": r2,
            "rmse": rmse,
            "held_out_r2": held_out_r2,
            "held_out_rmse": held_out_rmse,
        }
        return cls(
            **_shared([equation], level) | errors,
            noise_model=kind,
            noise=noise,
            n_outliers=len(equation.outliers),
        )

    @property
    def error(self) -> str:
        rows = self.design.rows
        covered = f"the {rows - self.n_outliers:,} of {rows:,} rows that are not gross errors"
        covered = covered if self.n_outliers else f"{rows:,} rows"
        error = f"R² {share(self.r2)} and RMSE {number(self.rmse)} on {covered}"
        if math.isnan(self.held_out_r2):
            return f"{error}."
        held_out = "leave-one-out" if self.design.searched_whole else "held-out"
        return f"{error}; {held_out} R² {share(self.held_out_r2)} and RMSE {number(self.held_out_rmse)}."


@dataclass(frozen=True, repr=False, kw_only=True)
class ClassSummary(Account):
    """The account of a classifier."""

    scores: tuple[ClassScore, ...]

    @classmethod
    def of(cls, equations: Sequence[Equation], level: float) -> ClassSummary:
        link = "The probability of that class is 1/(1 + exp(-log-odds))."
        if len(equations) > 1:
            link = (
                "A class's probability is 1/(1 + exp(-score)), divided by the sum of these over the classes."
            )
        unknown = (math.nan, math.nan)
        scores = tuple(
            ClassScore(
                one.label,
                *one.fitted.training,
                *(unknown if one.design.searched_whole else one.fitted.held_out),
            )
            for one in equations
        )
        return cls(**_shared(equations, level), noise=link, scores=scores)

    @property
    def error(self) -> str:
        return " ".join(map(str, self.scores))


def _shared(equations: Sequence[Equation], level: float) -> dict[str, Any]:
    """The fields of an `Account`. Each of several equations puts its label before its parts."""
    labelled = [(f"{one.label}: " * (len(equations) > 1), one) for one in equations]
    tested = max(equations, key=lambda one: one.passed)
    return {
        "equation": "\n".join(one.text() for one in equations),
        "family": equations[0].fitted.model.family,
        "cautions": tuple(label + said for label, one in labelled for said in sentences.cautions(one)),
        "level": level,
        "constants": tuple(
            row._replace(name=label + row.name)
            for label, one in labelled
            for row in constant_rows(one, level)
        ),
        "terms": tuple(
            row._replace(formula=label + row.formula) for label, one in labelled for row in _terms(one)
        ),
        "design": tested.design,
        "guarantee": sentences.guarantee(tested),
        "rivals": tuple(line for one in equations for line in rival_lines(one)[0]),
        "rival_notes": tuple(note for one in equations for note in rival_lines(one)[1]),
        "notes": tuple(dict.fromkeys(note for one in equations for note in sentences.notes(one))),
    }


def _terms(equation: Equation) -> list[TermRow]:
    formulas = [
        to_text(bare(term), equation.columns.names, LEAST_DIGITS) for term in varying(equation.expression)
    ]
    if not equation.passed:
        return [TermRow(formula, math.nan, math.nan) for formula in formulas]
    pairs = zip(formulas, equation.testing.verdicts, strict=False)
    return [TermRow(formula, one.evidence.weakest, one.q_value) for formula, one in pairs]


def rival_lines(equation: Equation) -> tuple[list[str], list[str]]:
    """Each rival as an equation, and its error and family."""
    errors = [
        f"{equation.likelihood.error_name} {number(one.error)}" * (one.error >= 0) for one in equation.rivals
    ]
    notes = [
        ", ".join(filter(None, [error, one.family]))
        for error, one in zip(errors, equation.rivals, strict=True)
    ]
    return [equation.line(one.expression) for one in equation.rivals], notes


def rivals_note(rivals: Sequence[str], notes: Sequence[str]) -> str:
    """The equations that the data cannot tell from the chosen one."""
    lines = [rival + f"  ({note})" * bool(note) for rival, note in zip(rivals, notes, strict=True)]
    return (
        "\n  ".join(["These fit about equally well, and the data cannot rule them out:", *lines])
        if lines
        else ""
    )


def family_note(family: Family | None) -> str:
    return f"{family.name[0].upper()}{family.name[1:]}: {family.formula}" if family else ""


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Text in aligned columns; nothing if there are no rows."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = ("  ".join(map(str.ljust, line, widths)).rstrip() for line in (header, *rows))
    return "\n".join(lines) if rows else ""


def constant_cells(constants: Sequence[ConstantRow], level: float) -> Cells:
    """The constants, each estimate to the precision of its standard error."""
    rows = []
    for one in constants:
        precision = abs(one.estimate) / one.standard_error if one.standard_error > 0 else 1.0
        digits = min(max(math.ceil(math.log10(max(precision, 1.0))) + 2, 3), 13)
        interval = f"{number(one.low, digits)} to {number(one.high, digits)}"
        rows.append(
            [
                one.name,
                one.text,
                number(one.estimate, digits),
                number(one.standard_error, 2),
                interval,
                one.unit or "",
            ]
        )
    unit = "unit" if any(one.unit for one in constants) else ""
    return ["constant", "value", "estimate", "std. error", f"{100 * level:g}% interval", unit], rows


def term_cells(terms: Sequence[TermRow]) -> Cells:
    """The terms that were tested, with their q-values."""
    tested = [one for one in terms if not math.isnan(one.q_value)]
    rows = [[one.formula, f"{one.q_value:.2g}" if one.q_value > 1e-99 else "<1e-99"] for one in tested]
    return ["term", "q-value"], rows
