"""Print an expression as LaTeX, with few enough commands that notebooks and matplotlib can typeset it."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby

from lawsmith.expression.layout import Binding, Digits, Notation, Piece, lay_out
from lawsmith.expression.tree import Sum

# "pi" is left out, so that a column of that name cannot be taken for the number.
_LOWER = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu"
_LOWER += " nu xi rho sigma tau upsilon phi chi psi omega"
_UPPER = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
GREEK = {
    name: unicodedata.lookup(
        f"GREEK {'SMALL' if name.islower() else 'CAPITAL'} LETTER {name.replace('mb', 'm')}"
    )
    for name in f"{_LOWER} {_UPPER}".split()
}
_SYMBOL = re.compile(rf"([A-Za-z]|{'|'.join([*GREEK, *GREEK.values()])})(?:(\d+)|_([A-Za-z0-9]+))?", re.ASCII)
_SIGNS = """
    π pi  ϕ phi  ϑ vartheta  ϵ epsilon  ϱ varrho  ς varsigma  ϖ varpi  ∆ Delta  ħ hbar  ℏ hbar  ℓ ell
    × times  ÷ div  · cdot  ⋅ cdot  • bullet  ± pm  ∓ mp  ≤ leq  ≥ geq  ≠ neq  ≈ approx  ∝ propto  ∞ infty
    ∂ partial  ∇ nabla  ∑ Sigma  → rightarrow  ← leftarrow  ↑ uparrow  ↓ downarrow  ⊥ perp  ∥ parallel
    ⊙ odot  ☉ odot  ⊕ oplus  ⟨ langle  ⟩ rangle
"""  # noqa: RUF001
_ESCAPES = {
    **{character: "\\" + character for character in " $%_{}"},
    **{letter: rf"{{\{name}}}" for name, letter in GREEK.items()},
    **{character: rf"\text{{{character}}}" for character in "-'`\""},
    "&": r"\text{\&}",
    "#": r"\text{\#}",
    "\\": r"{\backslash}",
    "^": r"{\wedge}",
    "~": r"{\sim}",
    **dict.fromkeys("°º˚", r"{}^{\circ}"),
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο−∕⁄", "ABEZHIKMNOPTXo-//", strict=True)),  # noqa: RUF001
    **{sign: rf"{{\{name}}}" for sign, name in zip(_SIGNS.split()[::2], _SIGNS.split()[1::2], strict=True)},
    "′": r"{}^{\prime}",  # noqa: RUF001
}
# What pdflatex sets as text with no package: most accented Latin letters, and some punctuation.
_LATIN = re.compile(r"(?![ÐÞðþĄąĐđĘęĦħĮįĸĿŀŉŊŋŦŧŲų])[À-ž¡-§©®¿‘’“”–—‰€]")  # noqa: RUF001
_SCRIPTS = {"<sub>": "_", "<super>": "^"}
_COMMANDS = {
    "erf": r"\mathrm{erf}",
    "asin": r"\arcsin",
    "acos": r"\arccos",
    "atan": r"\arctan",
    "log": r"\ln",
    "sign": r"\operatorname{sgn}",
}


def to_latex(expression: Sum, names: Sequence[str], digits: Digits = None) -> str:
    """The expression as LaTeX, without math delimiters."""
    return lay_out(expression, names, digits, _Latex())


def split_symbol(name: str) -> tuple[str, str] | None:
    """The letter and subscript of a name such as `x0`, `T_c` or `lambda`; None for a word."""
    match = _SYMBOL.fullmatch(name)
    return (GREEK.get(match[1], match[1]), match[2] or match[3] or "") if match else None


def latex_name(name: str) -> str:
    """A column's name as a symbol if it is one, and otherwise upright with every character escaped."""
    if symbol := split_symbol(name):
        letter, subscript = symbol
        if len(subscript) > 1 and not subscript.isdecimal():
            subscript = rf"\mathrm{{{subscript}}}"
        return _escape(letter).strip("{}") + (f"_{{{subscript}}}" if subscript else "")
    return rf"\mathrm{{{_escaped(name)}}}"


def for_any_engine(latex: str) -> str:
    """LaTeX that pdflatex compiles too. It prints the code point of a character that it has no font for."""

    def guarded(match: re.Match[str]) -> str:
        if _LATIN.fullmatch(match[0]):
            return match[0]
        return rf"\ifdefined\Umathchar {match[0]}\else[U+{ord(match[0]):04X}]\fi"

    return re.sub(r"[^\0-\x7f]", guarded, latex)


def _escaped(name: str) -> str:
    """Each run of subscripts or superscripts, as in "s⁻¹", becomes one."""

    def script(character: str) -> str:
        kind = unicodedata.decomposition(character).partition(" ")[0]
        return "" if character in _ESCAPES else _SCRIPTS.get(kind, "")

    pieces = []
    for mark, run in groupby(unicodedata.normalize("NFC", name), script):
        text = "".join(map(_escape, run))
        pieces.append(f"{{}}{mark}{{{text}}}" if mark else text)
    return "".join(pieces)


def _escape(character: str) -> str:
    if not character.isprintable():
        return r"\ "
    if character not in _ESCAPES and (plain := unicodedata.normalize("NFKC", character)) != character:
        return "".join(map(_escape, plain))
    return _ESCAPES.get(character, character if character.isascii() else rf"\text{{{character}}}")


class _Latex(Notation):
    def pi(self, names: Sequence[str]) -> str:
        return r"\pi"

    def name(self, name: str) -> str:
        return latex_name(name)

    def number(self, mantissa: str, power_of_ten: int) -> Piece:
        if not power_of_ten:
            return Piece(mantissa)
        return Piece(rf"{mantissa} \times 10^{{{power_of_ten}}}", Binding.PRODUCT)

    def brackets(self, inside: str) -> str:
        return rf"\left({inside}\right)"

    def product(self, factors: list[str]) -> str:
        """Words and numbers would run together without a dot between them."""
        crowded = any(f.startswith(r"\mathrm") for f in factors) or any(f[0].isdigit() for f in factors[1:])
        return (r" \cdot " if crowded else r" \, ").join(factors)

    def fraction(self, above: Piece, below: Piece) -> str:
        return rf"\frac{{{above.text}}}{{{below.text}}}"

    def power(self, base: str, exponent: Piece) -> str:
        return f"{base}^{{{exponent.text}}}"

    def comparison(self, left: str, operator: str, right: str) -> str:
        return rf"\left[{left} {operator} {right}\right]"

    def call(self, function: str, argument: str) -> str:
        if function == "sqrt":
            return rf"\sqrt{{{argument}}}"
        if function == "abs":
            return rf"\left|{argument}\right|"
        return _COMMANDS.get(function, "\\" + function) + self.brackets(argument)
