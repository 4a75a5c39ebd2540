"""What a summary says of an equation, in words."""

from __future__ import annotations

import math

import numpy as np

from lawsmith.equation import Equation
from lawsmith.expression.terms import size, varying
from lawsmith.fit.stated import STUDENT_FREEDOM, Counts, Heavy, Known, OwnLoss, Quantile, Shares

# An equation with more constants than this, and no standard form, approximates its table.
LONG_CONSTANTS = 6
# A short equation has at most this many columns, operators and constants.
SHORT_SIZE = 14
MOST_ROWS_NAMED = 10

_DEPENDENCE = {
    "independent": "",
    "replicates": " Rows with the same inputs counted as one.",
    "groups": " Each group counted as one observation.",
    "serial": " Neighbouring rows resemble each other, so the tests allowed for serial correlation.",
    "specimens": "",
}


def cautions(equation: Equation) -> list[str]:
    """What a reader should know before anything else."""
    fitted, failure, said = equation.fitted, equation.testing.failure, []
    if equation.inseparable:
        said.append(inseparable_note(equation))
    if equation.search_note.startswith("A search found a"):
        said.append(equation.search_note)
    if failure is not None:
        outcome = (
            f"Its p-value is {failure.p_value:.2g} after correction for the search"
            if failure.p_value > equation.testing.level
            else "It is related to the target, but its terms did not hold up"
        )
        said.append(
            f"No equation passed the tests. The best was {equation.line(failure.expression)}. {outcome}."
        )
        if equation.design.dependence in ("serial", "replicates"):
            said.append(
                'If the rows are independent runs, whatever their order, say so with rows="independent".'
            )
    is_exact = fitted.training.value > 1 - 1e-12
    if len(fitted.expression.free_constants()) > LONG_CONSTANTS and not (fitted.model.parameters or is_exact):
        said.append("This equation is a long approximation, and not a law.")
    if equation.leaves_a_pattern and equation.in_use == equation.chosen:
        said.append("The residuals still have a pattern, so the equation is not the whole story.")
    short = [one for one in equation.front[: equation.in_use] if size(one.expression) <= SHORT_SIZE]
    if said and short and size(fitted.expression) > SHORT_SIZE:
        best = min(short, key=lambda one: one.training.error)
        said.append(
            f"The best short equation is {equation.line(best.expression)}, with "
            f"{equation.likelihood.error_name} {number(best.training.error)} "
            f"against {number(fitted.training.error)}."
        )
    return said


def inseparable_note(equation: Equation) -> str:
    *others, last = equation.inseparable
    if not others:
        return f"The data do not fix {last}. Give it a fixed value, or drop it."
    return (
        f"The data cannot separate {', '.join(others)} and {last}: a change in one is made up by the rest. "
        "Fix one of them, simplify the formula, or measure over a wider range."
    )


def noise(equation: Equation) -> tuple[str, str]:
    """The kind of noise, and a sentence with its size."""
    additive, proportional = equation.fitted.spread[:2]
    if math.isnan(additive):
        return "unknown", "There are no more rows than constants, so the noise and the errors are unknown."
    if (sentence := _stated_noise(equation)) is not None:
        return equation.likelihood.name, sentence
    if not proportional:
        return "additive", f"The noise is additive, with a standard deviation of {number(additive)}."
    if additive < proportional * equation.fitted.small:
        return "proportional", f"The noise is proportional, at {100 * proportional:.3g}% of the value."
    return (
        "mixed",
        f"The noise is mixed: an additive {number(additive)} and {100 * proportional:.3g}% of the value.",
    )


def _stated_noise(equation: Equation) -> str | None:
    likelihood, (additive, proportional, *_) = equation.likelihood, equation.fitted.spread
    match likelihood:
        case Known() if equation.chi_squared:
            statistic, freedom, p_value = equation.chi_squared
            test = f"χ² is {number(statistic)} on {freedom:,} degrees of freedom (p = {p_value:.2g})"
            if additive <= 1:
                return f"With the standard deviations in {likelihood.column}, {test}."
            return (
                f"The standard deviations in {likelihood.column} are understated, or the equation is "
                f"incomplete: {test}. Intervals take them {additive:.2f} times as large."
            )
        case Counts() if proportional:
            variance = f"m + {number(proportional**2)}*m^2"
            return f"The target is a count, and overdispersed: its variance is {variance} at the mean m."
        case Counts():
            return "The target is a count, with Poisson noise."
        case Shares(column=None):
            return f"The target is a share p, with the variance {number(additive**2)}*p*(1 - p)."
        case Shares():
            spread = f"{additive**2:.2f} times the binomial variance" if additive > 1 else "binomial noise"
            return f"The target counts the successes out of {likelihood.column}, with {spread}."
        case Heavy():
            shape = f"Student's t on {STUDENT_FREEDOM} degrees of freedom"
            return f"The noise has heavy tails: {shape}, of scale {number(additive)}."
        case Quantile():
            return f"The equation describes the {likelihood.level:g} quantile of the target."
        case OwnLoss():
            return f"The equation minimises the total of {likelihood.formula}."
    return None


def guarantee(equation: Equation) -> str:
    """What was tested, in a sentence or two."""
    design, testing = equation.design, equation.testing
    if testing.route == "given":
        dependent = {"serial": "serial correlation", "groups": "the groups"}.get(design.dependence)
        allowance = f" The standard errors allow for {dependent}." * bool(dependent)
        return f"The formula was given, so its terms were not tested.{allowance}"
    if design.dependence == "specimens" and not varying(equation.expression):
        return "No form passed a test against a constant for each specimen."
    if design.dependence == "specimens" and equation.passed:
        return (
            "The form, and every column in it, passed a test against a constant for each specimen, at a "
            f"false-discovery rate of {100 * testing.level:g}% that allows for the forms tried."
        )
    if not varying(equation.expression):
        claim = "No term passed the tests."
    elif not equation.passed:
        return "This equation was not tested, and carries no guarantee."
    else:
        subject = "Apart from what was given, every term" if testing.exempt else "Every term"
        claim = f"{subject} passed a test {'given the other terms' if testing.conditional else 'on its own'}"
        claim += ", and so did every column in it," * testing.columns_tested
        claim += f" at a false-discovery rate of {100 * testing.level:g}%."
    seen = f"The search saw {design.search_rows:,} rows"
    if not design.searched_whole and design.grown:
        rows = (
            f"{seen}. The equation passed on {design.selection_rows:,} others, and each part either there "
            "or, corrected for the number of forms tried, on all rows."
        )
    elif not design.searched_whole:
        rows = f"{seen} and the tests used {design.selection_rows:,} others."
    elif testing.holdout_requested:
        rows = (
            "The table is too small to split. It was searched whole, and the tests allow for the forms tried."
        )
    else:
        rows = "No rows were held out: the table was searched whole, and there is no guarantee."
    return f"{claim} {rows}{_DEPENDENCE[design.dependence]}"


def notes(equation: Equation) -> list[str]:
    """What was left out, how units were read, and whether time ran out."""
    units = equation.units and equation.units.reading(equation.columns.names, equation.label)
    searched = equation.search_note * (equation.search_note not in cautions(equation))
    late = "max_time ended the search, so a longer one may find a better equation." * equation.timed_out
    return list(filter(None, [*equation.notes, searched, outlier_note(equation.outliers), units, late]))


def outlier_note(rows: np.ndarray, counted: str = "(counting from 0)") -> str:
    """A sentence that names the gross errors; nothing if there are none."""
    listed = ", ".join(map(str, rows[:MOST_ROWS_NAMED]))
    listed += f" and {len(rows) - MOST_ROWS_NAMED} more" * (len(rows) > MOST_ROWS_NAMED)
    subject = f"Row {listed} {counted} lies" if len(rows) == 1 else f"Rows {listed} {counted} lie"
    return f"{subject} too far from the equation to be noise, and had no part in the fit." * bool(len(rows))


def share(r2: float) -> str:
    """R² with enough decimals to show how far it is from one."""
    decimals = 1 - math.floor(math.log10(1 - r2)) if 0.99 < r2 < 1 - 1e-9 else 3
    return f"{r2:.{decimals}f}"


def number(value: float, digits: int = 3) -> str:
    """A rounded number as people write it: 1040, and not 1.04e+03."""
    return f"{float(f'{value:.{digits}g}'):.{max(digits, 6)}g}"
