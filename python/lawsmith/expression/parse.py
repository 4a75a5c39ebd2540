"""Read an equation that someone wrote, as text or in sympy. Nothing in it is ever run as code."""

from __future__ import annotations

import difflib
import math
import re
import reprlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from lawsmith.expression import algebra
from lawsmith.expression.model import Model
from lawsmith.expression.text import INDICATOR
from lawsmith.expression.tree import Constant, Sum, Term

if TYPE_CHECKING:
    import sympy as sp

# Far beyond any equation that a person reads, and far short of what would exhaust the stack.
MAX_LENGTH = 20_000
MAX_NESTING = 30
# Fitted constants start at 1.1, 1.2, ...: apart from one another, so that `a - b` is not zero.
START_STEP = 0.1

_TOKEN = re.compile(
    rf"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)|(?P<quoted>`(?:[^`]|``)*`|{INDICATOR.pattern})"
    r"|(?P<operator>\*\*|[-+*/^()=,<>\N{MINUS SIGN}\N{MULTIPLICATION SIGN}\N{MIDDLE DOT}])"
)
_SPELLINGS = {"**": "^", "\N{MINUS SIGN}": "-", "\N{MULTIPLICATION SIGN}": "*", "\N{MIDDLE DOT}": "*"}
_PI = ("pi", "π")


#: The user's own functions by name, and what stands for any other that is called. Both take the arguments.
Functions = Mapping[str, Callable[..., Sum]]
Hole = Callable[[str, list[Sum]], Sum]


def parse(
    equation: str | sp.Expr,
    names: Sequence[str],
    *,
    constants: bool = True,
    exact: bool = False,
    functions: Functions | None = None,
    hole: Hole | None = None,
    values: Mapping[str, Sum] | None = None,
) -> Model:
    """The model for text such as `a*x/(b + x)`, or for a sympy expression.

    A name that is not in `names` is a parameter, the same wherever it stands, or an error if `constants` is
    false. Numbers with a decimal point are fitted constants too, unless all are `exact`, as whole numbers
    and `pi` always are. The summands stay as they were written, and a leading `y =` is skipped.
    `values` holds what some names stand for, as in the body of a function.
    """
    scope = _Scope(names, constants, exact, functions or {}, hole, values or {})
    if not isinstance(equation, str) and not hasattr(equation, "free_symbols"):
        raise TypeError(f"An equation is a string or a sympy expression, not {reprlib.repr(equation)}.")
    try:
        read = (
            _Parser(equation, scope).equation() if isinstance(equation, str) else _from_sympy(equation, scope)
        )
        return Model(read, tuple(scope.parameters))
    except ValueError as error:
        shown = (
            repr(equation[:60] + "..." * (len(equation) > 60)) if isinstance(equation, str) else "from sympy"
        )
        raise ValueError(f"Cannot read the equation {shown}: {error}.") from None


class _Scope:
    """What each name stands for."""

    def __init__(
        self,
        names: Sequence[str],
        constants: bool,
        exact: bool,
        functions: Functions,
        hole: Hole | None,
        values: Mapping[str, Sum],
    ) -> None:
        self.columns = {name: index for index, name in enumerate(names)}
        self.constants, self.exact, self.functions, self.hole = constants, exact, functions, hole
        self.values = values
        self.parameters: dict[str, int] = {}

    def call(self, name: str, arguments: list[Sum]) -> Sum:
        if name in self.functions:
            return self.functions[name](*arguments)
        if self.hole is None or name in algebra.FUNCTIONS:
            return algebra.call(name, *arguments)
        return self.hole(name, arguments)

    def resolve(self, name: str, must_be_column: bool = False) -> Sum:
        if name in self.values:
            return self.values[name]
        if name in self.columns:
            return algebra.column(self.columns[name])
        if name in _PI and not must_be_column:
            return algebra.number(math.pi)
        if must_be_column or not self.constants:
            close = difflib.get_close_matches(name, self.columns, n=1)
            raise ValueError(
                f"there is no column {name!r}" + (f" (the nearest is {close[0]!r})" if close else "")
            )
        index = self.parameters.setdefault(name, len(self.parameters))
        return Sum((Term(Constant(1 + START_STEP * (index + 1), True, index)),))

    def unquoted(self, text: str) -> list[str]:
        """Names such as NT-proBNP in the text, longest first, that need no backticks to be unambiguous."""

        def reads_as_arithmetic(name: str) -> bool:
            known = {*self.columns, *algebra.FUNCTIONS, *_PI}
            return all(t.kind in ("number", "operator") or t.text in known for t in _tokens(name, []))

        odd = (
            name for name in self.columns if name in text and name == name.strip() and not name.isidentifier()
        )
        return sorted((name for name in odd if not reads_as_arithmetic(name)), key=len, reverse=True)


class _Token(NamedTuple):
    kind: str
    text: str
    position: int


def _tokens(text: str, unquoted: list[str]) -> Iterator[_Token]:
    start = 0
    while start < len(text):
        end, match = start + 1, _TOKEN.match(text, start)
        name = next((name for name in unquoted if _is_whole_at(text, start, name)), None)
        if name and text[start] != "`":
            end = start + len(name)
            yield _Token("quoted", name, start)
        elif match:
            end, word = match.end(), match[0]
            word = word[1:-1].replace("``", "`") if word[0] == "`" else _SPELLINGS.get(word, word)
            yield _Token(str(match.lastgroup), word, start)
        elif text[start].isidentifier():
            while end < len(text) and _continues_name(text[end]):
                end += 1
            yield _Token("name", text[start:end], start)
        elif not text[start].isspace():
            yield _Token("stray", text[start], start)
        start = end


def _is_whole_at(text: str, start: int, name: str) -> bool:
    following = text[start + len(name) : start + len(name) + 1]
    return text.startswith(name, start) and not (following and _continues_name(following))


def _continues_name(character: str) -> bool:
    return character not in _SPELLINGS and f"_{character}".isidentifier()


class _Parser:
    """Recursive descent with the usual precedence: `-x^2` is `-(x^2)`, and `a^b^c` is `a^(b^c)`."""

    def __init__(self, text: str, scope: _Scope) -> None:
        if len(text) > MAX_LENGTH:
            raise ValueError(f"it is longer than {MAX_LENGTH} characters")
        self.scope = scope
        self.ahead = [_Token("end", "", len(text)), *reversed(list(_tokens(text, scope.unquoted(text))))]

    def equation(self) -> Sum:
        if len(self.ahead) > 2 and self.ahead[-2][:2] == ("operator", "="):
            del self.ahead[-2:]
        expression = self.sum(0)
        if self.ahead[-1].kind != "end":
            raise self.expected("an operator such as *")
        return expression

    def sum(self, depth: int) -> Sum:
        summands = [self.product(depth)]
        while sign := self.take("+", "-"):
            summand = self.product(depth)
            summands.append(algebra.negative(summand) if sign == "-" else summand)
        return algebra.total(summands)

    def product(self, depth: int) -> Sum:
        factors = [self.power(depth)]
        while operator := self.take("*", "/"):
            factor = self.power(depth)
            factors.append(algebra.reciprocal(factor) if operator == "/" else factor)
        return algebra.product(factors) if len(factors) > 1 else factors[0]

    def power(self, depth: int) -> Sum:
        _check_nesting(depth)
        if sign := self.take("+", "-"):
            operand = self.power(depth + 1)
            return algebra.negative(operand) if sign == "-" else operand
        base = self.atom(depth)
        return algebra.power(base, self.power(depth + 1)) if self.take("^") else base

    def atom(self, depth: int) -> Sum:
        if self.take("("):
            return self.closed([self.sum(depth + 1)])[0]
        if self.ahead[-1].kind not in ("number", "name", "quoted"):
            raise self.expected("a number, a name or a bracket")
        kind, text, _ = self.ahead.pop()
        if kind == "number":
            return algebra.number(float(text), free=not (self.scope.exact or text.isdecimal()))
        if kind == "name" and self.take("("):
            arguments = [self.sum(depth + 1)]
            while self.take(","):
                arguments.append(self.sum(depth + 1))
            return self.scope.call(text, self.closed(arguments))
        if kind == "quoted" and text not in self.scope.columns and re.fullmatch(r"\[.*[<>].*\]", text):
            return _Parser(text[1:-1], self.scope).comparison(depth)
        return self.scope.resolve(text, must_be_column=kind == "quoted")

    def comparison(self, depth: int) -> Sum:
        """The inside of `[x > 3]`, which is one where it holds and zero elsewhere."""
        left, operator, right = self.sum(depth + 1), self.take("<", ">"), self.sum(depth + 1)
        if self.ahead[-1].kind != "end":
            raise self.expected("']'")
        return algebra.exceeds(left, right) if operator == ">" else algebra.exceeds(right, left)

    def closed(self, inside: list[Sum]) -> list[Sum]:
        if not self.take(")"):
            raise self.expected("an operator or ')'")
        return inside

    def take(self, *operators: str) -> str | None:
        kind, text, _ = self.ahead[-1]
        return self.ahead.pop().text if kind == "operator" and text in operators else None

    def expected(self, what: str) -> ValueError:
        kind, text, position = self.ahead[-1]
        found = "it ends" if kind == "end" else f"character {position + 1} starts {reprlib.repr(text)}"
        return ValueError(f"{found} where {what} should come")


def _from_sympy(node: sp.Expr, scope: _Scope, depth: int = 0) -> Sum:
    _check_nesting(depth)
    if node.is_Symbol:
        return scope.resolve(node.name)
    if node.is_Number or getattr(node, "is_NumberSymbol", False):
        return algebra.number(float(node), free=bool(node.is_Float) and not scope.exact)
    if node.is_number and not node.is_real:
        raise ValueError(f"{node} is not a real number")
    if node.is_Equality and depth == 0:
        return _from_sympy(node.rhs, scope)
    operands = [_from_sympy(argument, scope, depth + 1) for argument in node.args]
    if node.is_Add:
        return algebra.total(operands)
    if node.is_Mul:
        return algebra.product(operands)
    if node.is_Pow:
        return algebra.power(*operands)
    # sympy gives Heaviside its value at zero as a second argument.
    return scope.call(type(node).__name__, operands[: 1 if type(node).__name__ == "Heaviside" else None])


def _check_nesting(depth: int) -> None:
    if depth > MAX_NESTING:
        raise ValueError(f"it is nested more than {MAX_NESTING} deep")
