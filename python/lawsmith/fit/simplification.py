"""What the rows say of round exponents and the intercept, and how far that widens intervals."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from lawsmith.expression.numeric import evaluate
from lawsmith.expression.terms import alone, varying
from lawsmith.expression.tree import Call, Factor, Sum
from lawsmith.fit.snapping import roles
from lawsmith.fit.uncertainty import Alternative, Errors, Estimate, Linearised

# A round exponent this many standard errors from its estimate has cost more than a fitted one would.
REJECTED_EXPONENT = 4.5
# A column without a written exponent is taken as it stands, unless the estimate is this many errors from one.
DOUBTED_EXPONENT = 1.5


class Revisions(NamedTuple):
    """What the final fit may change in an equation."""

    #: Whether the intercept stays only if the data ask for it.
    optional_intercept: bool
    #: Whether the equation may take a form with a round exponent freed.
    may_free: Callable[[Sum], bool]

    def of(self, expression: Sum, found: Errors, rows: int, share: float = 1.0) -> Sum:
        """The equation with the round exponent freed that the rows reject most, or without an idle intercept.

        `found` comes from a `share` of the rows. An equation with named parameters keeps its form.
        """
        if expression.has_names():
            return expression
        distances = _distances(expression, found.estimates)
        if distances and max(distances.values()) > REJECTED_EXPONENT:
            freed = expression.freed([max(distances, key=distances.__getitem__)])
            if self.may_free(freed):
                return freed
        if self.optional_intercept and varying(expression):
            kinds = roles(expression)
            for position, value, error, *_ in found.estimates:
                if kinds[position] == "intercept" and value**2 < math.log(rows) * error**2 * share:
                    return Sum(tuple(varying(expression)))
        return expression


def _distances(expression: Sum, estimates: tuple[Estimate, ...]) -> dict[int, float]:
    """How many standard errors each round exponent lies from its estimate."""
    constants = expression.constants()
    return {
        position: gap / error
        for position, value, error, *_ in estimates
        if constants[position][1] and (gap := abs(value - constants[position][0].value)) > 1e-9 and error > 0
    }


def estimable_exponents(expression: Sum, X: np.ndarray) -> list[int]:
    """The positions of the exponents worth estimating: those that are written, and all of a power law's.

    A base that can be negative has whole exponents only, and those of a named formula are part of its form.
    """
    terms = varying(expression)
    power_law = len(terms) == 1 and not any(isinstance(base, Call) for base, _ in terms[0].factors)
    positions = [position for position, (_, is_exponent) in enumerate(expression.constants()) if is_exponent]
    return [
        position
        for position, (base, exponent) in zip(positions, _inner_first(expression), strict=True)
        if (power_law or abs(exponent.value) != 1) and evaluate(alone(base), X).min() >= 0
    ] * (not expression.has_names())


def _inner_first(expression: Sum) -> Iterator[Factor]:
    for term in expression.terms:
        for factor in term.factors:
            if isinstance(factor.base, Call):
                yield from _inner_first(factor.base.argument)
            yield factor


def widened(estimates: tuple[Estimate, ...], expression: Sum, line: Linearised) -> tuple[Estimate, ...]:
    """The estimates with what they would be if nothing were round, snapped or dropped.

    `line` is in those constants too. It ends with an intercept of zero if `expression` has none.
    """
    constants, kinds = [constant for constant, _ in line.expression.constants()], roles(line.expression)
    distances = _distances(expression, estimates)
    exact = [i for i in line.positions if not constants[i].free]
    exponents = [i for i in distances if abs(constants[i].value) != 1 or distances[i] > DOUBTED_EXPONENT]
    found = {one.position: [Alternative(constants[one.position].value, 0.0)] for one in estimates}
    for together in filter(None, ([i for i in exact if kinds[i] != "exponent"], exponents)):
        # A coefficient that was snapped moves with a freed exponent like any other.
        moved = [*together, *(i for i in exact if kinds[i] == "coefficient")]
        for position, value, error, *_ in line.errors(moved).estimates:
            if position in found and (constants[position].free or position in moved):
                own = constants[position].value
                if together is exponents and kinds[position] == "coefficient":
                    value = own * math.exp(max(min(value / own - 1, 50.0), -50.0))
                    found[position].append(Alternative(value, error * abs(value / own), True))
                else:
                    found[position].append(Alternative(value, error))
    return tuple(one._replace(alternatives=tuple(found[one.position])) for one in estimates)
