"""Print an expression as MathML, which browsers typeset without any script or font download."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape

from lawsmith.expression.latex import split_symbol
from lawsmith.expression.layout import Binding, Digits, Notation, Piece, lay_out_terms
from lawsmith.expression.tree import Sum


def to_mathml(expression: Sum, names: Sequence[str], digits: Digits = None) -> list[str]:
    """The content of a `<math>` element for each term and its sign, so that lines can break."""
    return lay_out_terms(expression, names, digits, _MathML())


def mathml_name(name: str) -> str:
    if not (symbol := split_symbol(name)):
        return f"<mtext>{escape(name)}</mtext>"
    letter, subscript = symbol
    return f"<msub><mi>{letter}</mi><mtext>{subscript}</mtext></msub>" if subscript else f"<mi>{letter}</mi>"


class _MathML(Notation):
    plus = '<mo form="infix">+</mo>'
    minus = '<mo form="infix">&minus;</mo>'
    negative = '<mo form="prefix">&minus;</mo>'
    slash = '<mo lspace="0" rspace="0">/</mo>'
    comma = "<mo>,</mo>"

    def pi(self, names: Sequence[str]) -> str:
        return "<mi>&pi;</mi>"

    def name(self, name: str) -> str:
        return mathml_name(name)

    def number(self, mantissa: str, power_of_ten: int) -> Piece:
        if not power_of_ten:
            return Piece(f"<mn>{mantissa}</mn>")
        power = self.power("<mn>10</mn>", Piece(f"<mn>{power_of_ten}</mn>".replace("-", "&minus;")))
        return Piece(f"<mrow><mn>{mantissa}</mn><mo>&times;</mo>{power}</mrow>", Binding.PRODUCT)

    def brackets(self, inside: str) -> str:
        return f"<mrow><mo>(</mo>{inside}<mo>)</mo></mrow>"

    def product(self, factors: list[str]) -> str:
        dot = '<mo lspace="0.15em" rspace="0.15em">&sdot;</mo>'
        return f"<mrow>{dot.join(factors)}</mrow>"

    def fraction(self, above: Piece, below: Piece) -> str:
        return f"<mfrac><mrow>{above.text}</mrow><mrow>{below.text}</mrow></mfrac>"

    def power(self, base: str, exponent: Piece) -> str:
        return f"<msup><mrow>{base}</mrow><mrow>{exponent.text}</mrow></msup>"

    def comparison(self, left: str, operator: str, right: str) -> str:
        return f"<mrow><mo>[</mo>{left}<mo>{escape(operator)}</mo>{right}<mo>]</mo></mrow>"

    def call(self, function: str, argument: str) -> str:
        if function == "sqrt":
            return f"<msqrt>{argument}</msqrt>"
        if function == "abs":
            return f"<mrow><mo>|</mo>{argument}<mo>|</mo></mrow>"
        return f"<mrow><mi>{'ln' if function == 'log' else function}</mi>{self.brackets(argument)}</mrow>"
