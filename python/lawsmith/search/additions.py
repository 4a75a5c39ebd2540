"""Proposals that come from what the user adds to a search: functions of their own, and required columns."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import islice, permutations

import numpy as np

from lawsmith.expression.functions import Function
from lawsmith.expression.model import Family, Model
from lawsmith.expression.numeric import tidy
from lawsmith.expression.parse import parse
from lawsmith.expression.terms import alone, constant, intercept, varying
from lawsmith.expression.text import text_name
from lawsmith.expression.tree import Call, Constant, Factor, Sum, Term
from lawsmith.fit.constants import refit
from lawsmith.score.length import Scoring
from lawsmith.search.families import in_own_names
from lawsmith.search.formulas import UNBOUNDED, Formula, fit_formulas
from lawsmith.split.rows import Rows

# The user's functions share the prior of a common family, in nats. So many calls are tried, and so many
# proposed.
FUNCTION_NATS = 3.0
MOST_CALLS = 120
PROPOSED = 4
# So many of the best proposals get the required columns that they lack.
COMPLETED = 6


def own_functions(
    functions: dict[str, Function], rows: Rows, names: list[str], scoring: Scoring
) -> list[Model]:
    """The best multiples of one call, whose first arguments are columns and whose others are constants."""
    columns = [f"x{j}" for j in np.flatnonzero(np.ptp(rows.X, axis=0))]

    def calls(function: Function) -> Iterator[str]:
        for count in range(1, len(function.arguments) + 1):
            constants = [f"{name}_" * (name in ("a", "c")) or name for name in function.arguments[count:]]
            for chosen in permutations(columns, count):
                yield f"{function.name}({', '.join([*chosen, *constants])})"
                if len(function.arguments) == 1:
                    yield f"{function.name}(k*{chosen[0]})"

    most = MOST_CALLS // max(len(functions), 1)
    texts = [
        f"a*{call}{rest}"
        for one in functions.values()
        for call in islice(calls(one), most)
        for rest in ("", " + c")
    ]
    placeholders, prior = [f"x{j}" for j in range(len(names))], FUNCTION_NATS + math.log(len(texts) or 1)
    models = [
        parse(text, placeholders, functions=functions)._replace(
            prior=prior, family=Family("your function", text)
        )
        for text in texts
    ]
    formulas = [Formula(one, [UNBOUNDED] * len(one.parameters)) for one in models]
    own = {placeholder: text_name(name) for placeholder, name in zip(placeholders, names, strict=True)}
    return (
        [in_own_names(one, own, names) for one in fit_formulas(formulas, rows, scoring)[:PROPOSED]]
        if texts
        else []
    )


def with_required(
    models: Sequence[Model], required: frozenset[int], rows: Rows, scoring: Scoring, *, with_intercept: bool
) -> tuple[list[Model], Model]:
    """The proposals that read the `required` columns or were made to, and a plane in those columns alone."""

    def small(column: int, size: float) -> Constant:
        return Constant(1e-3 * size / (np.abs(rows.X[:, column]).max() or 1.0), True)

    def added(expression: Sum, missing: list[int]) -> Sum:
        size = float(np.abs(rows.y).max()) or 1.0
        return Sum(
            (
                *varying(expression),
                *(Term(small(j, size), (Factor(j),)) for j in missing),
                *intercept(expression),
            )
        )

    def multiplied(expression: Sum, missing: list[int]) -> Sum:
        factors = tuple(
            Factor(j, Constant(1e-3, True))
            if rows.X[:, j].min() > 0
            else Factor(Call("exp", Sum((Term(small(j, 1.0), alone(j).terms[0].factors),))))
            for j in missing
        )
        terms = (
            Term(Constant(term.coefficient.value, True), (*term.factors, *factors))
            for term in varying(expression)
        )
        return tidy(Sum((*terms, *intercept(expression))))

    def fitted(expression: Sum) -> Model:
        return Model(refit(expression, rows, scoring.likelihood).expression)

    kept = [one for one in models if required.issubset(one.expression.columns())]
    for one in (one for one in models[:COMPLETED] if varying(one.expression) and one not in kept):
        plain, missing = tidy(one.expression.unnamed()), sorted(required.difference(one.expression.columns()))
        kept += [fitted(change(plain, missing)) for change in (multiplied, added)]
    least = fitted(added(constant(float(rows.y.mean())) if with_intercept else Sum(), sorted(required)))
    return [*kept, least], least
