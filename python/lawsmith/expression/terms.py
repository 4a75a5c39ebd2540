"""The parts of an equation that are tested, pruned and counted: its terms, and the columns inside them."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from lawsmith.expression.model import Model
from lawsmith.expression.numeric import evaluate, tidy
from lawsmith.expression.tree import ONE, Call, Constant, Factor, Sum, Term


def constant(value: float, free: bool = True) -> Sum:
    """The equation that is only an intercept."""
    return Sum((Term(Constant(float(value), free)),))


def varying(expression: Sum) -> list[Term]:
    """The terms other than the intercept."""
    return [term for term in expression.terms if _varies(term)]


def intercept(expression: Sum) -> tuple[Term, ...]:
    """The intercept, if there is one."""
    return tuple(term for term in expression.terms if not _varies(term))


def _varies(term: Term) -> bool:
    return any(isinstance(base, int) or varying(base.argument) for base, _ in term.factors)


def coefficient(term: Term) -> float:
    """The product of the numbers in a term, named parameters among them."""
    numbers = (one.constant.value**one.exponent.value for one in term.factors if one.constant is not None)
    return term.coefficient.value * math.prod(numbers)


def with_intercept(expression: Sum) -> Sum:
    """The expression with an intercept, which if it is new starts at zero."""
    return expression if intercept(expression) else Sum((*expression.terms, *constant(0.0).terms))


def bare(term: Term) -> Sum:
    """The term without its coefficient."""
    return Sum((Term(ONE, tuple(one for one in term.factors if one.constant is None)),))


def alone(base: int | Call) -> Sum:
    """A column or a call as an expression."""
    return bare(Term(ONE, (Factor(base),)))


def frozen(term: Term, column: int, value: float) -> Sum:
    """The term with one column held at a value."""
    held = Call("group", constant(value))
    return tidy(Sum((term,)).unnamed().map(column=lambda index: held if index == column else index))


def shifted(expression: Sum, origins: Mapping[int, float]) -> Sum:
    """The expression with `x - origin` in the place of some columns."""
    return expression.map(
        column=lambda j: (
            Call("group", Sum((*alone(j).terms, Term(Constant(-origins[j]))))) if origins.get(j) else j
        )
    )


def shape(expression: Sum) -> Sum:
    """What two fits of one formula have in common."""
    return expression.map(constant=lambda old: old._replace(value=0.0) if old.free else old)


def size(expression: Sum) -> int:
    """The number of columns, operators and constants that it takes to write the expression."""
    parts = len(expression.terms) - 1
    for number, factors in expression.terms:
        written = not factors or number.free or abs(number.value) != 1
        parts += 2 * written + len(factors) - 1
        for base, exponent in factors:
            parts += size(base.argument) + (base.function != "group") if isinstance(base, Call) else 1
            parts += 2 * (abs(exponent.value) != 1)
    return parts


def values(expressions: list[Sum], X: np.ndarray) -> np.ndarray:
    """A column of values for each expression."""
    matrix = np.empty((len(X), len(expressions)), order="F")
    for index, expression in enumerate(expressions):
        matrix[:, index] = evaluate(expression, X)
    return matrix


def free_names(model: Model) -> list[str]:
    """The name of each of `free_constants()`, in a model whose free constants all have one."""
    found = dict.fromkeys(one.parameter for one, _ in model.expression.constants() if one.free)
    return [model.parameters[index] for index in found if index is not None]


def constants_as_columns(expression: Sum, first: int) -> Sum:
    """The expression with its free parameter `i` as the column `first + i`."""

    def column(one: Constant) -> Factor | None:
        return Factor(first + one.parameter) if one.free and one.parameter is not None else None

    def factor(old: Factor) -> Factor:
        base, exponent = old
        if old.constant is not None and (own := column(old.constant)):
            base = own.base
        elif isinstance(base, Call):
            base = Call(base.function, constants_as_columns(base.argument, first))
        if (power := column(exponent)) is None:
            return Factor(base, exponent)
        is_bracket = isinstance(base, Call) and base.function == "group"
        logarithm = Call("log", base.argument if is_bracket else Sum((Term(ONE, (Factor(base),)),)))  # type: ignore[union-attr]
        return Factor(Call("exp", Sum((Term(ONE, (power, Factor(logarithm))),))))

    def term(old: Term) -> Term:
        factors, own = tuple(map(factor, old.factors)), column(old.coefficient)
        return Term(old.coefficient, factors) if own is None else Term(ONE, (own, *factors))

    return Sum(tuple(map(term, expression.terms)))
