"""A model: an expression over a table of named parameters."""

from __future__ import annotations

from typing import NamedTuple

from lawsmith.expression.tree import Sum


class Family(NamedTuple):
    """A standard curve, as its field names and writes it."""

    name: str
    #: Over the names of its parameters and of the user's column, such as "Vmax*conc/(Km + conc)".
    formula: str


class Model(NamedTuple):
    """What a proposer returns."""

    expression: Sum
    #: The table to which `Constant.parameter` refers. Any other fitted constant stands in one place.
    parameters: tuple[str, ...] = ()
    #: The nats of a form that was given whole, in place of the price of its spelling.
    prior: float | None = None
    family: Family | None = None
    #: The values between which each parameter of a standard family lies; empty if any will do.
    bounds: tuple[tuple[float, float], ...] = ()

    def with_expression(self, expression: Sum) -> Model:
        """The same form with other values."""
        return Model(expression, *self[1:])
