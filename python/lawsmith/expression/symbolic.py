"""Convert an expression to sympy, keeping its factored form.

Nodes are built unevaluated, with their arguments in sympy's own order. Left to itself sympy would
multiply out `2*(a + b)`, and turn `exp(t - 1000.0)` into a product whose factors overflow.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cmp_to_key

import sympy as sp

from lawsmith.expression.exact import recognise
from lawsmith.expression.spelling import as_written, sides, variable_power
from lawsmith.expression.tree import Call, Constant, Factor, Sum, Term

_ORDER = cmp_to_key(sp.Basic.compare)


def to_sympy(expression: Sum, names: Sequence[str]) -> sp.Expr:
    """The expression over plain symbols named as the columns; fitted constants are Floats."""
    return _sum(as_written(expression), names)


def _sum(expression: Sum, names: Sequence[str]) -> sp.Expr:
    return _join(sp.Add, (_term(term, names) for term in expression.terms))


def _term(term: Term, names: Sequence[str]) -> sp.Expr:
    return _join(sp.Mul, [_constant(term.coefficient), *(_factor(factor, names) for factor in term.factors)])


def _factor(factor: Factor, names: Sequence[str]) -> sp.Expr:
    base = _base(factor.base, names)
    return base if factor.exponent.value == 1 else sp.Pow(base, _constant(factor.exponent), evaluate=False)


def _base(base: int | Call, names: Sequence[str]) -> sp.Expr:
    if not isinstance(base, Call):
        return sp.Symbol(names[base])
    if power := variable_power(base):
        return sp.Pow(*(_sum(part, names) for part in power), evaluate=False)
    if base.function in ("min", "max"):
        return getattr(sp, base.function.title())(
            *(_sum(side, names) for side in sides(base)), evaluate=False
        )
    argument = _sum(base.argument, names)
    if base.function == "step":
        return sp.Heaviside(argument, 0, evaluate=False)
    if base.function == "group":
        return argument
    return (sp.Abs if base.function == "abs" else getattr(sp, base.function))(argument, evaluate=False)


def _constant(constant: Constant) -> sp.Expr:
    exact = None if constant.free else recognise(abs(float(constant.value)))
    if exact is None:
        return sp.Float(constant.value)
    size = sp.Rational(exact.ratio) * sp.pi**exact.pi_power
    return (-1 if constant.value < 0 else 1) * (sp.sqrt(size) if exact.root else size)


def _join(operation: type[sp.Add] | type[sp.Mul], operands: Iterable[sp.Expr]) -> sp.Expr:
    parts = [part for operand in operands for part in operation.make_args(operand)]
    number = operation(*(part for part in parts if part.is_Number))
    others = sorted((part for part in parts if not part.is_Number), key=_ORDER)
    return operation(*([] if number is operation.identity else [number]), *others, evaluate=False)
