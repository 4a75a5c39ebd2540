"""Build an expression from arithmetic as someone wrote it: numbers are folded, and nothing is expanded."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from functools import reduce

from lawsmith import _core
from lawsmith.expression.tree import ONE, Call, Constant, Factor, Sum, Term

# Ten times the longest equation that anyone reads. `tan` repeats its argument, so length alone is no limit.
MAX_PARTS = 2000

_ON_NUMBERS: dict[str, Callable[[float], float]] = {
    **{name: getattr(math, name) for name in _core.FUNCTIONS if hasattr(math, name)},
    "abs": abs,
    "sign": lambda value: float((value > 0) - (value < 0)),
    "hinge": lambda value: max(value, 0.0),
    "step": lambda value: float(value > 0),
}
_ALIASES = {"ln": "log", "arcsin": "asin", "arccos": "acos", "arctan": "atan", "Abs": "abs", "sgn": "sign"}
_ALIASES |= {"Min": "min", "Max": "max", "Heaviside": "step"}
_DERIVED: dict[str, Callable[[Sum], Sum]] = {
    "sqrt": lambda x: power(x, number(0.5)),
    "square": lambda x: power(x, number(2)),
    "cube": lambda x: power(x, number(3)),
    "tan": lambda x: product([call("sin", x), reciprocal(call("cos", x))]),
    "log10": lambda x: product([number(1 / math.log(10)), call("log", x)]),
    "log2": lambda x: product([number(1 / math.log(2)), call("log", x)]),
}
FUNCTIONS = frozenset({*_ON_NUMBERS, *_ALIASES, *_DERIVED, "min", "max"})


def number(value: float, free: bool = False) -> Sum:
    return Sum((Term(_finite(value, free), ()),))


def column(index: int) -> Sum:
    return _single(index)


def total(summands: Iterable[Sum]) -> Sum:
    terms = [term for summand in summands for term in summand.terms]
    constants = [term.coefficient for term in terms if _is_number(term)]
    if len(constants) > 1:
        offset = number(sum(c.value for c in constants), any(c.free for c in constants))
        terms = [*(term for term in terms if not _is_number(term)), *offset.terms]
    return _bounded(Sum(tuple(terms)))


def product(factors: Iterable[Sum]) -> Sum:
    """The first named parameter is the coefficient if no number competes for that place."""
    terms = [_as_term(factor) for factor in factors]
    numbers = [term.coefficient for term in terms if term.coefficient.parameter is None]
    named = [term.coefficient for term in terms if term.coefficient.parameter is not None]
    value = math.prod(one.value for one in numbers)
    short = float(f"{value:.9g}")
    if abs(short - value) <= math.ulp(value):  # 7/10 is 0.7, not 7 times a rounded tenth
        value = short
    coefficient = _finite(value, any(one.free for one in numbers))
    if named and coefficient == ONE:
        coefficient = named.pop(0)
    bracketed = (Factor(Call("group", Sum((Term(one),)))) for one in named)
    return _bounded(
        Sum((Term(coefficient, (*bracketed, *(factor for term in terms for factor in term.factors))),))
    )


def negative(operand: Sum) -> Sum:
    return product([number(-1), operand])


def reciprocal(operand: Sum) -> Sum:
    return power(operand, number(-1))


def power(base: Sum, exponent: Sum) -> Sum:
    (degree, varies), term = _as_term(exponent), _as_term(base)
    if varies:
        return call("exp", product([exponent, call("log", base)]))
    scale, is_single = (
        term.coefficient,
        term.coefficient == ONE and [f.exponent for f in term.factors] == [ONE],
    )
    if is_single:
        return _single(term.factors[0].base, degree)
    # A root does not pass to the factors: x*y has one where x and y are both negative. Nor can a name be
    # folded.
    whole = degree.value.is_integer() and not degree.free
    named = any(one.parameter is not None for one in (degree, scale, *(f.exponent for f in term.factors)))
    if named or (term.factors and not whole):
        return _single(Call("group", base), degree)
    value = _computed(f"{scale.value:g} to the power {degree.value:g}", math.pow, scale.value, degree.value)
    factors = tuple(
        Factor(b, _finite(e.value * degree.value, e.free or degree.free)) for b, e in term.factors
    )
    return Sum((Term(_finite(value, scale.free or (degree.free and not factors)), factors),))


def exceeds(left: Sum, right: Sum) -> Sum:
    """One where `left` is the larger, and zero elsewhere."""
    return call("step", total([left, _negated(right)]))


def _negated(operand: Sum) -> Sum:
    return Sum(tuple(negative(Sum((term,))).terms[0] for term in operand.terms))


def _extreme(function: str, first: Sum, second: Sum) -> Sum:
    """`max(a, b)` is `b + hinge(a - b)`, and `min(a, b)` is `a - hinge(a - b)`.

    A number that stands twice is taken as written, since its two places could not be fitted as one.
    """
    first, second = (
        one.map(lambda c: c if c.parameter is not None else Constant(c.value)) for one in (first, second)
    )
    if _as_number(first if function == "max" else second) == Constant(0.0):
        first, second = second, first
    nonzero = [Sum(tuple(term for term in one.terms if term.coefficient.value)) for one in (first, second)]
    hinge = call("hinge", total([nonzero[0], _negated(nonzero[1])]))
    return total([nonzero[1], hinge] if function == "max" else [nonzero[0], negative(hinge)])


def call(function: str, *arguments: Sum) -> Sum:
    if function not in FUNCTIONS:
        known = ", ".join(sorted(FUNCTIONS.difference(_ALIASES)))
        raise ValueError(f"{function!r} is not a known function; use one of {known}")
    function, (argument, *others) = _ALIASES.get(function, function), arguments
    if (function in ("min", "max")) != bool(others):
        raise ValueError(f"{function} takes {'one argument' if others else 'two or more arguments'}")
    if others:
        return reduce(lambda first, second: _extreme(function, first, second), arguments)
    if function in _DERIVED:
        return _DERIVED[function](argument)
    if constant := _as_number(argument):
        value = _computed(f"{function}({constant.value:g})", _ON_NUMBERS[function], constant.value)
        return number(value, constant.free)
    return _single(Call(function, argument))


def _single(base: int | Call, exponent: Constant = ONE) -> Sum:
    return Sum((Term(ONE, (Factor(base, exponent),)),))


def _as_term(expression: Sum) -> Term:
    return (expression if len(expression.terms) == 1 else _single(Call("group", expression))).terms[0]


def _as_number(expression: Sum) -> Constant | None:
    term = _as_term(expression)
    return term.coefficient if _is_number(term) else None


def _is_number(term: Term) -> bool:
    return not term.factors and term.coefficient.parameter is None


def _computed(description: str, function: Callable[..., float], *arguments: float) -> float:
    try:
        return function(*arguments)
    except (ValueError, OverflowError):
        raise ValueError(f"{description} has no finite real value") from None


def _finite(value: float, free: bool) -> Constant:
    if not math.isfinite(value):
        raise ValueError("a number in it is not finite")
    return Constant(float(value), free)


def _bounded(expression: Sum) -> Sum:
    if _parts(expression) > MAX_PARTS:
        raise ValueError(f"it has more than {MAX_PARTS} terms and factors")
    return expression


def _parts(expression: Sum) -> int:
    bases = [factor.base for term in expression.terms for factor in term.factors]
    return len(expression.terms) + len(bases) + sum(_parts(b.argument) for b in bases if isinstance(b, Call))
