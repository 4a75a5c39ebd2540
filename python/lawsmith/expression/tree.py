"""The one expression type, as the core reads and returns it: a sum of terms, each a product of powers."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple


class Constant(NamedTuple):
    """A number in an expression. Fitting moves the free ones; the others are structural or snapped."""

    value: float
    free: bool = False


ONE = Constant(1.0)


class Call(NamedTuple):
    """One of `_core.FUNCTIONS`, applied to a sum. The function "group" is plain brackets."""

    function: str
    argument: Sum


class Factor(NamedTuple):
    """A column, given by its index, or a call, raised to a power."""

    base: int | Call
    exponent: Constant = ONE


class Term(NamedTuple):
    """A coefficient times a product of factors. Without factors it is a constant."""

    coefficient: Constant
    factors: tuple[Factor, ...] = ()

    def columns(self) -> list[int]:
        """The columns that the term reads, ascending."""
        return Sum((self,)).columns()


class Sum(NamedTuple):
    """An expression, or the argument of a function. Without terms it is zero."""

    terms: tuple[Term, ...] = ()

    def factors(self) -> Iterator[Factor]:
        """Every factor, nested ones too, outer ones first."""
        for term in self.terms:
            for factor in term.factors:
                yield factor
                if isinstance(factor.base, Call):
                    yield from factor.base.argument.factors()

    def columns(self) -> list[int]:
        """The columns that the expression reads, ascending."""
        return sorted({factor.base for factor in self.factors() if not isinstance(factor.base, Call)})

    def constants(self) -> Iterator[tuple[Constant, bool]]:
        """Every constant in reading order, and whether it is an exponent.

        A term's coefficient comes first, then each factor's argument and exponent.
        """
        for term in self.terms:
            yield term.coefficient, False
            for base, exponent in term.factors:
                if isinstance(base, Call):
                    yield from base.argument.constants()
                yield exponent, True

    def free_constants(self) -> list[float]:
        """The values of the free constants in reading order, which is that of the Jacobian's columns."""
        return [constant.value for constant, _ in self.constants() if constant.free]

    def with_free_constants(self, constants: Iterable[Constant]) -> Sum:
        """The expression with each free constant replaced, in reading order."""
        remaining = iter(constants)
        return self.map(constant=lambda old: next(remaining) if old.free else old)

    def map(
        self,
        constant: Callable[[Constant], Constant] = lambda constant: constant,
        column: Callable[[int], int | Call] = lambda column: column,
    ) -> Sum:
        """The expression with its constants, in reading order, and its columns replaced."""

        def base(old: int | Call) -> int | Call:
            return (
                Call(old.function, old.argument.map(constant, column))
                if isinstance(old, Call)
                else column(old)
            )

        def term(old: Term) -> Term:
            coefficient = constant(old.coefficient)
            return Term(coefficient, tuple(Factor(base(f.base), constant(f.exponent)) for f in old.factors))

        return Sum(tuple(map(term, self.terms)))
