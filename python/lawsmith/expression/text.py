"""Print an expression as plain text, which `parse` reads back."""

from __future__ import annotations

import re
from collections.abc import Sequence

from lawsmith.expression.layout import Binding, Digits, Notation, Piece, lay_out
from lawsmith.expression.tree import Sum

# An indicator such as [sex = male] brings its own brackets.
INDICATOR = re.compile(r"\[[^\[\]`]*\]")


def to_text(expression: Sum, names: Sequence[str], digits: Digits = None) -> str:
    """The expression on one line, such as `2*pi*sqrt(L/g)`."""
    return lay_out(expression, names, digits, _Text())


def text_name(name: str) -> str:
    """A column's name, in backticks if it could be misread as arithmetic: `flow rate (L/s)`."""
    if name.isidentifier() or INDICATOR.fullmatch(name):
        return name
    return "`" + name.replace("`", "``") + "`"


class _Text(Notation):
    def pi(self, names: Sequence[str]) -> str:
        return next((spelling for spelling in ("pi", "π") if spelling not in names), "acos(-1)")

    def name(self, name: str) -> str:
        return text_name(name)

    def number(self, mantissa: str, power_of_ten: int) -> Piece:
        return Piece(f"{mantissa}e{power_of_ten}" if power_of_ten else mantissa)

    def brackets(self, inside: str) -> str:
        return f"({inside})"

    def product(self, factors: list[str]) -> str:
        return "*".join(factors)

    def fraction(self, above: Piece, below: Piece) -> str:
        return f"{self.within(above, Binding.FRACTION)}/{self.within(below, Binding.POWER)}"

    def power(self, base: str, exponent: Piece) -> str:
        return f"{base}^{self.within(exponent, Binding.ATOM)}"

    def call(self, function: str, argument: str) -> str:
        return f"{function}({argument})"

    def comparison(self, left: str, operator: str, right: str) -> str:
        if INDICATOR.fullmatch(text := super().comparison(left, operator, right)):
            return text
        larger, smaller = (left, right) if operator == ">" else (right, left)
        return f"step({larger} - ({smaller}))"
