"""The account of a fitted equation that `summary()` returns."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from textwrap import fill
from typing import NamedTuple

from scipy.special import stdtrit

from lawsmith.estimators.discovery import Design, Discovery
from lawsmith.estimators.parameters import Parameters
from lawsmith.expression.digits import LEAST_DIGITS
from lawsmith.expression.text import to_text
from lawsmith.expression.tree import Call, Sum
from lawsmith.selection.equation import Equation
from lawsmith.selection.terms import alone, bare, constant, varying

WIDTH = 100
# A formula in a constant's name is cut to this length, so that the table fits a terminal.
LABEL = 32
_CLUSTERS = {
    "independent": "",
    "replicates": " Rows with the same inputs counted as one.",
    "groups": " Each group counted as one observation.",
    "serial": " Neighbouring rows resemble each other, so the tests allowed for serial correlation.",
}

#: A table's header and rows.
Cells = tuple[list[str], list[list[str]]]


class ConstantRow(NamedTuple):
    """One constant of the equation."""

    #: Where it stands, such as "exponent of r".
    name: str
    #: Its value in the equation, and that value as it is printed.
    value: float
    text: str
    #: Whether it is a round number. Its estimate is then the value that it would take if it were freed.
    exact: bool
    estimate: float
    standard_error: float
    low: float
    high: float
    #: Empty for a pure number, and None when units were not declared.
    unit: str | None


class TermRow(NamedTuple):
    """One term of the equation; its p- and q-values are NaN if it was not tested."""

    formula: str
    p_value: float
    q_value: float


@dataclass(frozen=True, repr=False)
class Summary:
    """A fitted equation, its uncertainty and its tests. `print` lays it out."""

    equation: str
    #: The confidence level of the constants' intervals.
    level: float
    constants: tuple[ConstantRow, ...]
    terms: tuple[TermRow, ...]
    r2: float
    rmse: float
    held_out_r2: float
    held_out_rmse: float
    #: "additive", "proportional" or "mixed", and the same in a sentence with its size.
    noise_model: str
    noise: str
    design: Design
    guarantee: str
    #: Other equations that fit about equally well.
    rivals: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    def error(self) -> str:
        """A sentence on how well the equation predicts."""
        error = f"R² {share(self.r2)} and RMSE {self.rmse:.3g} on {self.design.rows:,} rows"
        if math.isnan(self.held_out_r2):
            return f"{error}."
        held_out = "leave-one-out" if self.design.searched_whole else "held-out"
        return f"{error}; {held_out} R² {share(self.held_out_r2)} and RMSE {self.held_out_rmse:.3g}."

    def __repr__(self) -> str:
        parts = [
            self.equation,
            table(*constant_cells(self.constants, self.level)),
            table(*term_cells(self.terms)),
            "\n".join(fill(line, WIDTH) for line in (self.error, self.noise, self.guarantee, *self.notes)),
            rivals_note(self.rivals),
        ]
        return "\n\n".join(filter(None, parts))


def share(r2: float) -> str:
    """R² with enough decimals to show how far it is from one."""
    decimals = 1 - math.floor(math.log10(1 - r2)) if 0.99 < r2 < 1 - 1e-9 else 3
    return f"{r2:.{decimals}f}"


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
        interval = f"{one.low:.{digits}g} to {one.high:.{digits}g}"
        estimate, error = f"{one.estimate:.{digits}g}", f"{one.standard_error:.2g}"
        rows.append([one.name, one.text, estimate, error, interval, one.unit or ""])
    unit = "unit" if any(one.unit for one in constants) else ""
    return ["constant", "value", "estimate", "std. error", f"{100 * level:g}% interval", unit], rows


def term_cells(terms: Sequence[TermRow]) -> Cells:
    """The terms that were tested, with their q-values."""
    tested = [one for one in terms if not math.isnan(one.q_value)]
    rows = [[one.formula, f"{one.q_value:.2g}" if one.q_value > 1e-99 else "<1e-99"] for one in tested]
    return ["term", "q-value"], rows


def rivals_note(rivals: Sequence[str]) -> str:
    """The equations that the data cannot tell from the chosen one."""
    heading = "These fit about equally well, and the data cannot rule them out:"
    return "\n  ".join([heading, *rivals]) if rivals else ""


def constant_rows(
    found: Discovery, names: Sequence[str], target_name: str, digits: Sequence[int], level: float
) -> tuple[ConstantRow, ...]:
    """The estimates of the equation in use, named and with intervals at `level`."""
    equation = found.equation
    expression = equation.expression
    constants = [one for one, _ in expression.constants()]
    labels = list(_labels(expression, names, ""))
    free = [position for position, one in enumerate(constants) if one.free]
    places = dict(zip(free, digits, strict=True))
    units: dict[int, str | None] = {}
    if found.units is not None:
        units = dict(
            zip(free, found.units.of_constants(expression, target_name) if free else [], strict=True)
        )
    quantile = float(stdtrit(max(equation.freedom, 1), (1 + level) / 2))
    return tuple(
        ConstantRow(
            labels[position],
            constants[position].value,
            to_text(constant(*constants[position]), names, places.get(position)),
            not constants[position].free,
            estimate,
            error,
            estimate - quantile * error,
            estimate + quantile * error,
            units.get(position),
        )
        for position, estimate, error in equation.estimates
    )


def _labels(expression: Sum, names: Sequence[str], place: str) -> Iterator[str]:
    """A name for each of `expression.constants()`."""
    for term in expression.terms:
        plain = f"constant{place}" if place else "intercept"
        yield f"coefficient of {_short(bare(term), names)}{place}" if term.factors else plain
        for base, _ in term.factors:
            if isinstance(base, Call):
                function = "" if base.function == "group" else base.function
                yield from _labels(base.argument, names, f" in {function}(...)")
            yield f"exponent of {_short(alone(base), names)}{place}"


def _short(expression: Sum, names: Sequence[str]) -> str:
    text = to_text(expression, names, LEAST_DIGITS)
    return text if len(text) <= LABEL else text[: LABEL - 3] + "..."


def term_rows(found: Discovery, names: Sequence[str]) -> tuple[TermRow, ...]:
    """The terms of the equation in use, with the screen's results."""
    formulas = [to_text(bare(term), names, LEAST_DIGITS) for term in varying(found.equation.expression)]
    if not found.passed:
        return tuple(TermRow(formula, math.nan, math.nan) for formula in formulas)
    pairs = zip(formulas, found.verdicts, strict=False)
    return tuple(TermRow(formula, one.evidence.weakest, one.q_value) for formula, one in pairs)


def noise_model(equation: Equation) -> tuple[str, str]:
    """The kind of noise, and a sentence with its size."""
    additive, proportional = equation.scatter.additive, equation.scatter.proportional
    if not proportional:
        return "additive", f"The noise is additive, with a standard deviation of {additive:.3g}."
    if additive < proportional * equation.small:
        return "proportional", f"The noise is proportional, at {100 * proportional:.3g}% of the value."
    return (
        "mixed",
        f"The noise is mixed: an additive {additive:.3g} and {100 * proportional:.3g}% of the value.",
    )


def guarantee(found: Discovery, parameters: Parameters) -> str:
    """What was tested, in a sentence or two."""
    design = found.design
    if not varying(found.equation.expression):
        claim = "No term passed the screen."
    elif not found.passed:
        return "This equation was not tested, and carries no guarantee."
    else:
        alone = parameters.certify_test == "marginal" or parameters.parsimony is None
        claim = f"Every term passed a test {'on its own' if alone else 'given the other terms'}"
        claim += ", and so did every column in it," * parameters.input_test
        claim += f" at a false-discovery rate of {100 * parameters.target_fdr:g}%."
    if design.grown and not design.searched_whole:
        rows = (
            f"The search saw {design.search_rows:,} rows. The equation passed on {design.selection_rows:,} "
            "others, and each part either there or, after paying for the search, on all rows."
        )
    elif not design.searched_whole:
        rows = (
            f"The search saw {design.search_rows:,} rows and the tests used {design.selection_rows:,} others."
        )
    elif parameters.selection_holdout is None:
        rows = "No rows were held out: the table was searched whole, and there is no guarantee."
    else:
        rows = (
            "The table has too few rows to split, so it was searched whole and each test paid for the search."
        )
    return f"{claim} {rows}{_CLUSTERS[design.dependence]}"
