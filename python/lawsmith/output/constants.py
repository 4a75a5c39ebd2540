"""The constants of an equation, each with a name, an interval and a unit."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from lawsmith.equation import Equation
from lawsmith.expression.algebra import number
from lawsmith.expression.digits import LEAST_DIGITS
from lawsmith.expression.parse import parse
from lawsmith.expression.terms import alone, bare, constant
from lawsmith.expression.text import to_text
from lawsmith.expression.tree import Call, Sum
from lawsmith.fit.profile import Derived, derived
from lawsmith.fit.uncertainty import Estimate, t_quantile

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
    order = {name: place for place, name in enumerate(fitted.model.parameters)}
    return tuple(sorted(rows, key=lambda row: order.get(row.name, len(order))))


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


def named_constants(equation: Equation, wanted: str, level: float = 0.95) -> dict[str, Any]:
    """By its name, each constant's "value", "standard error" or "interval"."""
    fitted, constants = equation.fitted, [one for one, _ in equation.expression.constants()]
    values = {one.parameter: one.value for one in constants}
    estimates = {constants[one.position].parameter: one for one in fitted.estimates}
    found = {
        name: (values[index], estimates.get(index) or Estimate(0, values[index], 0.0))
        for index, name in enumerate(fitted.model.parameters)
        if index in values
    }
    if None in estimates:
        labels = list(_labels(equation.expression, equation.columns.names, ""))
        for one in (one for one in fitted.estimates if constants[one.position].parameter is None):
            name = labels[one.position]
            while name in found:
                name += "'"
            found[name] = constants[one.position].value, one
    if wanted == "interval":
        return {name: one.interval(t_quantile(fitted.freedom, level)) for name, (_, one) in found.items()}
    return {name: value if wanted == "value" else one.standard_error for name, (value, one) in found.items()}


def read_derived(equation: Equation, formula: str) -> Sum:
    """A formula in the names of the equation's constants, over its `free_constants()` as columns."""
    parameters, expression = equation.fitted.model.parameters, equation.expression
    named = [
        (parameters[one.parameter], one) for one, _ in expression.constants() if one.parameter is not None
    ]
    exact = {name: number(one.value) for name, one in named if not one.free}
    names = ["" if one.parameter is None else parameters[one.parameter] for _, one in expression.parameters()]
    quantity = parse(formula, names, exact=True, values=exact)
    if quantity.parameters:
        known = ", ".join(dict(named)) or "none: give the equation as a formula or a guess"
        raise ValueError(
            f"{quantity.parameters[0]!r} is not a named constant. Those of the equation are {known}."
        )
    return quantity.expression


def derive(equation: Equation, formula: str, level: float) -> Derived:
    fitted, known = equation.fitted, {one.position: one for one in equation.fitted.estimates}
    estimates = [
        known.get(i) or Estimate(i, one.value, math.inf) for i, one in fitted.expression.parameters()
    ]
    root, quantile = fitted.spread.root, t_quantile(fitted.freedom, level)
    return derived(read_derived(equation, formula), estimates, root @ root.T, quantile)
