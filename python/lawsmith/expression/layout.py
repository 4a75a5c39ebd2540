"""Arrange an expression as a textbook would. A `Notation` then spells the arrangement."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from lawsmith.expression.exact import Exact, recognise
from lawsmith.expression.spelling import as_written, sides, variable_power
from lawsmith.expression.tree import Call, Constant, Factor, Sum, Term

Digits = int | Sequence[int] | None
"""Significant digits of the fitted constants: one count, a count for each, or None for all of them."""

# Beyond this, a number is easier to read with a power of ten than with its zeros written out.
MAX_PLAIN_DIGITS = 6


class Binding(IntEnum):
    """How tightly a piece holds together; a looser piece needs brackets in a tighter place."""

    SUM = 0
    FRACTION = 1
    PRODUCT = 2
    POWER = 3
    ATOM = 4


class Piece(NamedTuple):
    text: str
    binding: Binding = Binding.ATOM


class Notation(ABC):
    """The spelling of each part of a formula. Operands arrive with the brackets that they need."""

    plus = " + "
    minus = " - "
    negative = "-"
    #: A fraction bar would be too small to read in an exponent.
    slash = "/"
    comma = ", "

    @abstractmethod
    def pi(self, names: Sequence[str]) -> str: ...

    @abstractmethod
    def name(self, name: str) -> str: ...

    @abstractmethod
    def number(self, mantissa: str, power_of_ten: int) -> Piece: ...

    @abstractmethod
    def brackets(self, inside: str) -> str: ...

    @abstractmethod
    def product(self, factors: list[str]) -> str: ...

    @abstractmethod
    def fraction(self, above: Piece, below: Piece) -> str: ...

    @abstractmethod
    def power(self, base: str, exponent: Piece) -> str: ...

    @abstractmethod
    def call(self, function: str, argument: str) -> str:
        """One of the expression's functions, "sqrt", "min" or "max"."""

    def comparison(self, left: str, operator: str, right: str) -> str:
        """One where it holds, and zero elsewhere."""
        return f"[{left} {operator} {right}]"

    def within(self, piece: Piece, binding: Binding) -> str:
        return piece.text if piece.binding >= binding else self.brackets(piece.text)


def lay_out(expression: Sum, names: Sequence[str], digits: Digits, notation: Notation) -> str:
    return "".join(lay_out_terms(expression, names, digits, notation))


def lay_out_terms(expression: Sum, names: Sequence[str], digits: Digits, notation: Notation) -> list[str]:
    return _Layout(names, notation).signed(
        _reading_order(as_written(rounded(expression, digits)).terms, inner=False)
    )


def rounded(expression: Sum, digits: Digits) -> Sum:
    """The expression that is printed with these digits."""
    if digits is None:
        return expression
    values = expression.free_constants()
    counts = [digits] * len(values) if isinstance(digits, int) else digits
    return expression.with_free_values(round_to(*pair) for pair in zip(values, counts, strict=True))


def round_to(value: float, digits: int) -> float:
    if digits < 1:
        raise ValueError(f"A constant needs at least one significant digit, not {digits}.")
    return float(f"{value:.{min(digits, 17)}g}")


class _Bar(NamedTuple):
    """The factors above and below a fraction bar."""

    above: list[Piece]
    below: list[Piece]

    def side(self, exponent: float) -> list[Piece]:
        return self.below if exponent < 0 else self.above


class _Layout:
    def __init__(self, names: Sequence[str], notation: Notation) -> None:
        self.names = names
        self.notation = notation

    def sum(self, expression: Sum) -> Piece:
        if len(expression.terms) == 1 and expression.terms[0].coefficient.value >= 0:
            return self.term(expression.terms[0])
        return Piece("".join(self.signed(_reading_order(expression.terms, inner=True))), Binding.SUM)

    def signed(self, terms: list[Term]) -> list[str]:
        """Each term with the sign that joins it to the one before."""
        notation, texts = self.notation, []
        for place, term in enumerate(terms or [Term(Constant(0.0))]):
            signs = (notation.plus, notation.minus) if place else ("", notation.negative)
            sign, piece = signs[bool(term.coefficient.value < 0)], self.term(term)
            texts.append(sign + notation.within(piece, Binding.FRACTION if sign else Binding.SUM))
        return texts

    def term(self, term: Term) -> Piece:
        """A term without its sign."""
        bar, under_root, functions = _Bar([], []), _Bar([], []), _Bar([], [])
        size = abs(float(term.coefficient.value))
        exact = None if term.coefficient.free else recognise(size)
        if exact:
            self.place_exact(exact, under_root if exact.root else bar)
        elif size != 1:
            bar.above.append(self.number(size))
        for factor in term.factors:
            exponent = factor.exponent
            if abs(exponent.value) == 0.5 and not exponent.free:
                under_root.side(exponent.value).append(self.base(factor.base))
            else:
                is_function = isinstance(factor.base, Call) and factor.base.function != "group"
                (functions if is_function else bar).side(exponent.value).append(self.power(factor))
        if under_root.above:
            bar.above.append(Piece(self.notation.call("sqrt", self.fraction(under_root).text)))
        elif under_root.below:
            bar.below.append(Piece(self.notation.call("sqrt", self.product(under_root.below).text)))
        return self.fraction(_Bar(bar.above + functions.above, bar.below + functions.below))

    def place_exact(self, exact: Exact, bar: _Bar) -> None:
        ratio, pi_power, _ = exact
        if _is_decimal(exact) and ratio != 1:
            bar.above.append(self.number(float(ratio)))
            return
        for side, part in zip(bar, ratio.as_integer_ratio(), strict=True):
            if part != 1:
                side.append(self.number(part))
        if pi_power:
            pi = Piece(self.notation.pi(self.names))
            bar.side(pi_power).append(self.raised(pi, Constant(abs(pi_power))))

    def fraction(self, bar: _Bar) -> Piece:
        above = self.product(bar.above)
        if not bar.below:
            return above
        return Piece(self.notation.fraction(above, self.product(bar.below)), Binding.FRACTION)

    def product(self, factors: list[Piece]) -> Piece:
        if len(factors) < 2:
            return factors[0] if factors else self.number(1)
        texts = [self.notation.within(factor, Binding.PRODUCT) for factor in factors]
        return Piece(self.notation.product(texts), Binding.PRODUCT)

    def power(self, factor: Factor) -> Piece:
        return self.raised(self.base(factor.base), factor.exponent)

    def raised(self, base: Piece, exponent: Constant) -> Piece:
        """The base to the power of the exponent's size."""
        if abs(exponent.value) == 1:
            return base
        exact = None if exponent.free else recognise(abs(float(exponent.value)))
        if exact and exact == Exact(exact.ratio) and not _is_decimal(exact):
            parts = (self.number(part).text for part in exact.ratio.as_integer_ratio())
            return self.superscript(base, Piece(self.notation.slash.join(parts), Binding.FRACTION))
        return self.superscript(base, self.term(Term(exponent, ())))

    def superscript(self, base: Piece, exponent: Piece) -> Piece:
        return Piece(self.notation.power(self.notation.within(base, Binding.ATOM), exponent), Binding.POWER)

    def base(self, base: int | Call) -> Piece:
        if not isinstance(base, Call):
            return Piece(self.notation.name(self.names[base]))
        if power := variable_power(base):
            return self.superscript(*(self.sum(part) for part in power))
        if base.function in ("min", "max"):
            return Piece(
                self.notation.call(
                    base.function, self.notation.comma.join(self.sum(one).text for one in sides(base))
                )
            )
        if base.function == "step":
            larger, smaller = sides(base)
            if larger.columns() or not smaller.columns():
                return Piece(self.notation.comparison(self.sum(larger).text, ">", self.sum(smaller).text))
            return Piece(self.notation.comparison(self.sum(smaller).text, "<", self.sum(larger).text))
        argument = self.sum(base.argument)
        return (
            argument if base.function == "group" else Piece(self.notation.call(base.function, argument.text))
        )

    def number(self, size: float) -> Piece:
        return self.notation.number(*_scientific(size))


def _is_decimal(exact: Exact) -> bool:
    """Whole numbers, fifths and tenths are written as 2, 0.8 and 0.7, whereas 3/4 stays a fraction."""
    return exact.ratio.denominator in (1, 5, 10) and not exact.pi_power


def _reading_order(terms: Sequence[Term], inner: bool) -> list[Term]:
    """The constant goes last, except in `(1 + x)`, and no minus sign leads where it can be helped."""
    ordered = sorted(terms, key=lambda term: not term.factors)
    if inner and ordered and not ordered[-1].factors and ordered[-1].coefficient.value == 1:
        ordered.insert(0, ordered.pop())
    first = next((i for i, term in enumerate(ordered) if term.coefficient.value > 0), 0)
    return ordered[first : first + 1] + ordered[:first] + ordered[first + 1 :]


def _scientific(size: float) -> tuple[str, int]:
    """The shortest digits that read back as the same float, and a power of ten where that is clearer."""
    text = repr(float(size)).removesuffix(".0")
    if text.endswith("000") and len(text) > MAX_PLAIN_DIGITS:
        text = f"{text[0]}.{text[1:]}".rstrip("0").rstrip(".") + f"e{len(text) - 1}"
    mantissa, _, power = text.partition("e")
    return mantissa, int(power or 0)
