"""The constants of an equation, each with a name, an interval and a unit."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lawsmith.equation import Equation
from lawsmith.expression.digits import LEAST_DIGITS
from lawsmith.expression.terms import alone, bare, constant
from lawsmith.expression.text import to_text
from lawsmith.expression.tree import Call, Sum
from lawsmith.fit.uncertainty import t_quantile

# A formula in a constant's name is cut to this length, so that the table fits a terminal.
LABEL = 32


class ConstantRow(NamedTuple):
    """One constant of the equation."""

    #: Its own name, or where it stands, such as "exponent of r".
    name: str
    #: Its value in the equation, and that value as it is printed.
    value: float
    text: str
    #: Whether it is a round number. Its estimate is then the value that it would take if it were freed.
    exact: bool
    estimate: float
    standard_error: float
    #: The interval also allows for what was rounded or dropped elsewhere in the equation.
    low: float
    high: float
    #: Empty for a pure number, and None when units were not declared.
    unit: str | None


def constant_rows(equation: Equation, level: float) -> tuple[ConstantRow, ...]:
    """The estimates of the model in use, with intervals at `level`."""
    fitted, expression, names = equation.fitted, equation.expression, equation.columns.names
    constants, labels = [one for one, _ in expression.constants()], list(_labels(expression, names, ""))
    free = expression.free_positions()
    digits = dict(zip(free, equation.digits_of(equation.in_use), strict=True))
    units: dict[int, str | None] = {}
    if equation.units is not None and free:
        units = dict(zip(free, equation.units.of_constants(expression, equation.label), strict=True))
    rows = []
    for estimate in fitted.estimates:
        position = estimate.position
        value, is_free, parameter = constants[position]
        name = labels[position] if parameter is None else fitted.model.parameters[parameter]
        text = to_text(constant(value, is_free), names, digits.get(position))
        interval = estimate.interval(t_quantile(fitted.freedom, level))
        rows.append(
            ConstantRow(name, value, text, not is_free, *estimate[1:3], *interval, units.get(position))
        )
    return tuple(rows)


def _labels(expression: Sum, names: Sequence[str], place: str) -> Iterator[str]:
    """A name for each of `expression.constants()`."""
    for term in expression.terms:
        plain = f"constant{place}" if place else "intercept"
        yield f"coefficient of {_short(bare(term), names)}{place}" if term.factors else plain
        for base, _ in term.factors:
            if isinstance(base, Call):
                function = {"group": "", "hinge": "max"}.get(base.function, base.function)
                yield from _labels(base.argument, names, f" in {function}(...)")
            yield f"exponent of {_short(alone(base), names)}{place}"


def _short(expression: Sum, names: Sequence[str]) -> str:
    text = to_text(expression, names, LEAST_DIGITS)
    return text if len(text) <= LABEL else text[: LABEL - 3] + "..."
