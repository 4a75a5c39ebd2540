"""The account of a fit that `summary()` returns."""

from __future__ import annotations

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from textwrap import fill
from typing import Any, NamedTuple

import pandas as pd

from lawsmith.equation import Design, Equation
from lawsmith.expression.digits import LEAST_DIGITS
from lawsmith.expression.model import Family
from lawsmith.expression.terms import bare, varying
from lawsmith.expression.text import to_text
from lawsmith.output import sentences
from lawsmith.output.constants import ConstantRow, constant_rows, derive
from lawsmith.output.sentences import number, share
from lawsmith.output.specimens import specimen_table, vary_table

WIDTH = 100
MOST_SPECIMENS = 20

#: A table's header and rows.
Cells = tuple[list[str], list[list[str]]]


class TermRow(NamedTuple):
    """One term of the equation; its p- and q-values are NaN if it was not tested."""

    formula: str
    p_value: float
    q_value: float


class DerivedRow(NamedTuple):
    """A quantity that follows from the constants."""

    name: str
    value: float
    standard_error: float
    low: float
    high: float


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

    def tables(self) -> list[Cells]:
        return [constant_cells(self.constants, self.level), term_cells(self.terms)]

    @property
    @abstractmethod
    def error(self) -> str:
        """A sentence on how well the equations predict."""

    def __repr__(self) -> str:
        parts = [
            "\n".join(fill(line, WIDTH) for line in self.cautions),
            "\n".join(filter(None, [self.equation, family_note(self.family)])),
            *(table(*cells) for cells in self.tables()),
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
    #: As the regressor's `noise_model_`.
    noise_model: str
    n_outliers: int
    #: What `r2` and `rmse` are called. Under a robust loss they are measured by that loss.
    measures: tuple[str, str] = ("R²", "RMSE")
    derived: tuple[DerivedRow, ...] = ()
    #: With specimens, the regressor's `varying_`, and its `specimens_` with any derived quantities.
    varying: pd.DataFrame | None = None
    specimens: pd.DataFrame | None = None

    @classmethod
    def of(cls, equation: Equation, level: float, derived: Mapping[str, str] | None = None) -> Summary:
        (r2, rmse), (held_out_r2, held_out_rmse) = equation.fitted.training, equation.fitted.held_out
        kind, noise = sentences.noise(equation)
        errors: dict[str, Any] = {
            "r2": r2,
            "rmse": rmse,
            "held_out_r2": held_out_r2,
            "held_out_rmse": held_out_rmse,
        }
        formulas = dict(derived or {})
        if equation.fitted.specimens is not None:
            specimens = specimen_table(equation, formulas)
            formulas = {name: text for name, text in formulas.items() if name not in specimens}
            errors |= {"varying": vary_table(equation), "specimens": specimens}
        errors["derived"] = tuple(
            DerivedRow(name, *derive(equation, text, level)) for name, text in formulas.items()
        )
        return cls(
            **_shared([equation], level) | errors,
            noise_model=kind,
            measures=(equation.likelihood.fit_name, equation.likelihood.error_name),
            noise=noise,
            n_outliers=len(equation.outliers),
        )

    def tables(self) -> list[Cells]:
        constants, terms = super().tables()
        derived = (
            ["derived", *constants[0][2:5]],
            [[one.name, *estimate_cells(*one[1:])] for one in self.derived],
        )
        if self.varying is None or self.specimens is None:
            return [constants, derived, terms]
        column, count = str(self.specimens.index.name), len(self.specimens)
        shared = constant_cells(
            [one for one in self.constants if not self.varying["varies"].get(one.name)], self.level
        )
        tests = [
            [name, "varies" if varies else "shared", p_text(p), _range(self.specimens[name]) * varies]
            for name, varies, p in self.varying.itertuples()
        ]
        own = self.specimens.drop(columns=self.varying.index[~self.varying["varies"]]).head(MOST_SPECIMENS)
        own = own[sorted(own, key=lambda name: list(own).index(name.removesuffix(" std. error")))]
        digits = [2 if name.endswith(" std. error") else 4 for name in own]
        rows = [[label, *map(number, values, digits)] for label, *values in own.itertuples()]
        rows += [[f"and {count - MOST_SPECIMENS:,} more", *[""] * len(digits)]] * (count > MOST_SPECIMENS)
        header = [column, *(re.sub(".* (?=std. error$)", "", name) for name in own)]
        test_header = ["constant", f"by {column}", "p-value", "median (range)"]
        return [(test_header, tests), shared, (header, rows * bool(digits)), derived]

    @property
    def error(self) -> str:
        rows = self.design.rows
        covered = f"the {rows - self.n_outliers:,} of {rows:,} rows that are not gross errors"
        covered = covered if self.n_outliers else f"{rows:,} rows"
        fit, loss = self.measures
        error = f"{fit[0].upper()}{fit[1:]} {share(self.r2)} and {loss} {number(self.rmse)} on {covered}"
        if math.isnan(self.held_out_r2):
            return f"{error}."
        held_out = "leave-one-out" if self.design.searched_whole else "held-out"
        return f"{error}; {held_out} {fit} {share(self.held_out_r2)} and {loss} {number(self.held_out_rmse)}."


class Summaries(dict[str, Summary]):
    """By its name, the summary of each of several targets."""

    def __repr__(self) -> str:
        return "\n\n\n".join(f"{name}\n{'=' * len(name)}\n{summary}" for name, summary in self.items())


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


def p_text(p_value: float) -> str:
    return f"{p_value:.2g}" if p_value > 1e-99 else "<1e-99"


def estimate_cells(estimate: float, error: float, low: float, high: float) -> list[str]:
    """An estimate to the precision of its standard error, that error, and the interval."""
    precision = abs(estimate) / error if error > 0 and math.isfinite(estimate) else 1.0
    digits = min(max(math.ceil(math.log10(max(precision, 1.0))) + 2, 3), 13)
    return [number(estimate, digits), number(error, 2), f"{number(low, digits)} to {number(high, digits)}"]


def constant_cells(constants: Sequence[ConstantRow], level: float) -> Cells:
    rows = [[one.name, one.text, *estimate_cells(*one[4:8]), one.unit or ""] for one in constants]
    unit = "unit" if any(one.unit for one in constants) else ""
    return ["constant", "value", "estimate", "std. error", f"{100 * level:g}% interval", unit], rows


def term_cells(terms: Sequence[TermRow]) -> Cells:
    """The terms that were tested, with their q-values."""
    tested = [one for one in terms if not math.isnan(one.q_value)]
    rows = [[one.formula, p_text(one.q_value)] for one in tested]
    return ["term", "q-value"], rows


def _range(values: pd.Series) -> str:
    return f"{number(values.median(), 4)} ({number(values.min(), 4)} to {number(values.max(), 4)})"
