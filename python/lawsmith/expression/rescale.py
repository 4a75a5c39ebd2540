"""Rewriting an expression when its columns or its target change unit."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from lawsmith.expression.numeric import tidy
from lawsmith.expression.tree import ONE, Call, Constant, Factor, Sum, Term


class Rescaling(NamedTuple):
    """The map from `x` to `scale * (x + shift)`."""

    scale: float = 1.0
    shift: float = 0.0

    def inverse(self) -> Rescaling:
        return Rescaling(1 / self.scale, -self.shift * self.scale)


def substitute(expression: Sum, columns: Sequence[Rescaling], target: Rescaling) -> Sum:
    """Given an equation between rescaled columns and a rescaled target, the one between the originals.

    Conversion factors merge into fitted constants where there are any, and are exact otherwise.
    """
    if all(rescaling == Rescaling() for rescaling in (target, *(columns[c] for c in expression.columns()))):
        return expression
    terms = _scaled(_sum(expression, columns, "group"), 1 / target.scale).terms
    return tidy(Sum((*terms, Term(Constant(-target.shift)))))


def _sum(expression: Sum, columns: Sequence[Rescaling], function: str) -> Sum:
    # A shift is multiplied out where a constant is there to absorb it, or where two shifts may cancel.
    absorbs = function == "exp" or any(not term.factors for term in expression.terms)
    terms = []
    for old in expression.terms:
        term = _term(old, columns)
        match old.factors, term.factors:
            case [Factor(int(), exponent)], [Factor(Call(_, shifted))] if exponent == ONE and (
                absorbs or not old.coefficient.free
            ):
                value, free, _ = term.coefficient
                terms += [Term(Constant(value * t.coefficient.value, free), t.factors) for t in shifted.terms]
            case _:
                terms.append(term)
    return Sum(tuple(terms))


def _term(term: Term, columns: Sequence[Rescaling]) -> Term:
    value, factors = term.coefficient.value, []
    for base, exponent in term.factors:
        if isinstance(base, Call):
            argument = _sum(base.argument, columns, base.function)
            scale = _common_scale(argument) if base.function in {"group", "abs"} else 1.0
            base = Call(base.function, _scaled(argument, 1 / scale))
        else:
            scale, shift = columns[base]
            if shift:
                base = Call("group", Sum((Term(ONE, (Factor(base),)), Term(Constant(shift)))))
        value *= scale**exponent.value
        factors.append(Factor(base, exponent))
    return Term(Constant(_kept_short(value, term.coefficient), term.coefficient.free), tuple(factors))


def _common_scale(expression: Sum) -> float:
    """The conversion factor that all the exact terms of a bracket share, or 1."""
    sizes = {
        abs(term.coefficient.value) for term in expression.terms if term.factors and not term.coefficient.free
    }
    return (
        sizes.pop()
        if len(sizes) == 1 and all(t.factors or t.coefficient.free for t in expression.terms)
        else 1.0
    )


def _scaled(expression: Sum, by: float) -> Sum:
    return Sum(tuple(Term(Constant(_kept_short(c.value * by, c), c.free), f) for c, f in expression.terms))


def _kept_short(value: float, original: Constant) -> float:
    return value if original.free else without_rounding_error(value)


def without_rounding_error(value: float) -> float:
    """The short decimal that `value` stands for, if it differs from one only by rounding."""
    short = float(f"{value:.9g}")
    return short if abs(short - value) <= 1e-12 * abs(value) else value
