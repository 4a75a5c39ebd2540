"""The one expression type, as the core reads and returns it: a sum of terms, each a product of powers."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import count
from typing import NamedTuple


class Constant(NamedTuple):
    """A number in an expression. Fitting moves the free ones; the others are structural or snapped."""

    value: float
    free: bool = False
    #: Its entry in the model's table of named parameters, which several places may share.
    parameter: int | None = None


ONE = Constant(1.0)


class Call(NamedTuple):
    """One of `_core.FUNCTIONS`, applied to a sum. The function "group" is plain brackets."""

    function: str
    argument: Sum


class Factor(NamedTuple):
    """A column, given by its index, or a call, raised to a power."""

    base: int | Call
    exponent: Constant = ONE

    @property
    def constant(self) -> Constant | None:
        """The base, if it is a constant in brackets. That is how a named parameter joins a product."""
        match self.base:
            case Call("group", Sum((Term(constant, ()),))):
                return constant
        return None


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

    def constants(self) -> list[tuple[Constant, bool]]:
        """Every constant in reading order, and whether it is an exponent.

        A term's coefficient comes first, then each factor's argument and exponent.
        """
        found = []
        for coefficient, factors in self.terms:
            found.append((coefficient, False))
            for base, exponent in factors:
                if type(base) is Call:
                    found += base.argument.constants()
                found.append((exponent, True))
        return found

    def free_positions(self) -> list[int]:
        """The first place in `constants()` of each free parameter, in the order of the Jacobian's columns."""
        return [position for position, _ in self.parameters()]

    def free_constants(self) -> list[float]:
        """The values of those parameters."""
        return [constant.value for _, constant in self.parameters()]

    def parameters(self) -> list[tuple[int, Constant]]:
        """Each free parameter, with its first place in `constants()`."""
        seen, found = set(), []
        for position, (constant, _) in enumerate(self.constants()):
            if constant.free and (constant.parameter is None or constant.parameter not in seen):
                seen.add(constant.parameter)
                found.append((position, constant))
        return found

    def with_free_values(self, values: Iterable[float]) -> Sum:
        """The expression with new values for `free_constants()`."""
        pairs = zip(self.free_positions(), values, strict=True)
        return self.with_constants({position: Constant(value, True) for position, value in pairs})

    def freed(self, positions: Collection[int]) -> Sum:
        """The expression with the constants at `positions` free too."""
        constants = [constant for constant, _ in self.constants()]
        return self.with_constants({i: Constant(constants[i].value, True) for i in positions})

    def with_constants(self, changes: Mapping[int, Constant]) -> Sum:
        """The expression with the constants at some positions replaced. A named one changes everywhere."""
        place, named = count(), dict[int | None, Constant]()

        def changed(old: Constant) -> Constant:
            new = changes.get(next(place), old)
            if old.parameter is None:
                return new
            return named.setdefault(old.parameter, new._replace(parameter=old.parameter))

        return self.map(constant=changed)

    def has_names(self) -> bool:
        return any(constant.parameter is not None for constant, _ in self.constants())

    def unnamed(self) -> Sum:
        """The same function with a parameter of its own in each place."""
        return self.map(constant=lambda old: Constant(old.value, old.free))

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
