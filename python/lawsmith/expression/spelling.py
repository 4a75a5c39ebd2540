"""The forms that the core stores in one way and people write in another."""

from __future__ import annotations

from lawsmith.expression.tree import ONE, Call, Constant, Factor, Sum, Term


def as_written(expression: Sum) -> Sum:
    """An equal expression for printing, not for the core.

    Parameters in brackets have become plain numbers, and each hinge a "min" or "max" of its two terms.
    """
    terms = [_with_plain_numbers(term) for term in expression.terms]
    for hinge in [term for term in terms if _hinged(term) and abs(term.coefficient.value) == 1]:
        # a - hinge(a - b) is min(a, b), and b + hinge(a - b) is max(a, b).
        sign, inner = hinge.coefficient.value, _hinged(hinge)
        outside = [term for term in inner if _times(term, -sign) in terms]
        if outside and len(outside) < len(inner):
            first = [_times(term, -sign) for term in outside]
            second = [_times(term, sign) for term in inner if term not in outside]
            terms[terms.index(hinge)] = Term(
                ONE, (Factor(_pair("max" if sign > 0 else "min", first, second)),)
            )
            terms = [term for term in terms if term not in first]
    return Sum(tuple(Term(term.coefficient, tuple(map(_without_hinge, term.factors))) for term in terms))


def sides(call: Call) -> tuple[Sum, Sum]:
    """The two operands of a "min" or a "max", or the larger and the smaller side of a step."""
    terms = call.argument.terms
    if call.function == "step":
        rising = Sum(tuple(term for term in terms if term.coefficient.value > 0))
        return rising, Sum(tuple(_times(term, -1) for term in terms if term.coefficient.value < 0))
    first, second = (base.argument for term in terms for base, _ in term.factors if isinstance(base, Call))
    return first, second


def variable_power(call: Call) -> tuple[Sum, Sum] | None:
    """The base and exponent of `x^n`, which is stored as `exp(n*log(x))`."""
    if call.function != "exp" or len(call.argument.terms) != 1:
        return None
    coefficient, factors = call.argument.terms[0]
    for i, (base, exponent) in reversed(list(enumerate(factors))):
        if isinstance(base, Call) and base.function == "log" and exponent.value == 1:
            return base.argument, Sum((Term(coefficient, (*factors[:i], *factors[i + 1 :])),))
    return None


def _with_plain_numbers(term: Term) -> Term:
    """The term with its first bracketed parameter as the coefficient, and the signs of the others outside."""
    (value, free, _), factors = term.coefficient, []
    for factor in term.factors:
        base, exponent, number = *factor, factor.constant
        if number is not None and exponent == ONE and abs(value) == 1 and not free:
            value, free = value * number.value, number.free
            continue
        if number is not None and number.value < 0 and exponent.value.is_integer():
            value, base = (
                -value if exponent.value % 2 else value,
                Call("group", Sum((_times(Term(number), -1),))),
            )
        elif isinstance(base, Call):
            base = Call(base.function, as_written(base.argument))
        factors.append(Factor(base, exponent))
    return Term(Constant(value, free), tuple(factors))


def _hinged(term: Term) -> tuple[Term, ...]:
    match term.factors:
        case (Factor(Call("hinge", inner), exponent),) if exponent == ONE:
            return inner.terms
    return ()


def _without_hinge(factor: Factor) -> Factor:
    match factor.base:
        case Call("hinge", inner):
            return factor._replace(base=_pair("max", list(inner.terms), []))
    return factor


def _pair(function: str, *operands: list[Term]) -> Call:
    return Call(
        function, Sum(tuple(Term(ONE, (Factor(Call("group", Sum(tuple(one)))),)) for one in operands))
    )


def _times(term: Term, sign: float) -> Term:
    return Term(Constant(sign * term.coefficient.value, term.coefficient.free), term.factors)
