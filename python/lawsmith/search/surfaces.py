"""Propose the standard forms in several columns: planes, products of powers, and curves times powers."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import permutations

import numpy as np

from lawsmith.expression.model import Family, Model
from lawsmith.expression.parse import parse
from lawsmith.expression.terms import intercept
from lawsmith.expression.text import text_name
from lawsmith.score.length import Scoring
from lawsmith.search.families import ROWS_PER_PARAMETER, in_own_names, respelled, standard_families
from lawsmith.search.formulas import UNBOUNDED, Formula, fit_formulas
from lawsmith.split.rows import Rows

# A table of more columns is unlikely to need them all.
MOST_COLUMNS = 4
# The priors, in nats, of a plane and of a product of powers; and of each power that multiplies a curve.
PLANE_NATS = 2.2
POWERS_NATS = 1.8
POWER_NATS = 1.5
# Of the exponential or the reciprocal of a plane, and of each law of enzyme inhibition.
LINK_NATS = 4.0
INHIBITION_NATS = 6.0
INHIBITIONS = {"competitive": "Km*(1 + I/Ki) + S", "noncompetitive": "(Km + S)*(1 + I/Ki)"}
PROPOSED = 4


def standard_surfaces(
    rows: Rows, names: list[str], scoring: Scoring, fit_intercept: bool | str
) -> list[Model]:
    """The best forms that read every column, fitted to `rows` and the shortest description first."""
    formulas = [
        formula
        for formula in _formulas(rows)
        if len(formula.bounds) * ROWS_PER_PARAMETER <= len(rows.y)
        and fit_intercept in ("auto", bool(intercept(formula.model.expression)))
        and scoring.allows(formula.model.expression)
    ]
    fitted = fit_formulas(formulas, rows, scoring)[:PROPOSED] if formulas else []
    return [
        in_own_names(one, {f"x{j}": text_name(names[j]) for j in one.expression.columns()}, names)
        for one in fitted
    ]


def _formulas(rows: Rows) -> Iterator[Formula]:
    varying = np.flatnonzero(np.ptp(rows.X, axis=0)).tolist()
    if not 1 < len(varying) <= MOST_COLUMNS:
        return

    placeholders = [f"x{j}" for j in range(rows.X.shape[1])]

    def formula(text: str, name: str, nats: float) -> Formula:
        model = parse(text, placeholders)._replace(prior=nats, family=Family(name, text))
        return Formula(
            model, [UNBOUNDED] * len(model.parameters), optional=len(model.parameters) <= MOST_COLUMNS
        )

    def powers(columns: list[int]) -> str:
        return "".join(f"*x{j}^b{varying.index(j) + 1}" for j in columns)

    graded = [j for j in varying if len(np.unique(rows.X[:, j])) > 2]
    slopes = "".join(f"b{place + 1}*x{j} + " for place, j in enumerate(varying))
    yield formula(f"{slopes}intercept", "multiple linear regression", PLANE_NATS)
    yield formula(f"a*exp({slopes.removesuffix(' + ')})", "log-linear model", LINK_NATS)
    if rows.X[:, varying].min() >= 0:
        yield formula(f"a/({slopes}1)", "reciprocal model", LINK_NATS)
        for j, k in permutations(varying) if len(varying) == 2 == len(graded) else ():
            for kind, below in INHIBITIONS.items():
                text = respelled(f"Vmax*S/({below})", {"S": f"x{j}", "I": f"x{k}"})
                yield formula(text, f"{kind} inhibition", INHIBITION_NATS)._replace(
                    bounds=[(0.0, math.inf)] * 3
                )
    positive = [j for j in varying if rows.X[:, j].min() > 0]
    if positive == varying:
        yield formula(f"a{powers(varying)}", "product of powers", POWERS_NATS)
    for column in varying:
        others, x = [j for j in varying if j != column], rows.X[:, column]
        for one in standard_families() if set(others) <= set(positive) else ():
            if one.is_factor and one.suits(x.min(), x.max()) and one.model.family and one.model.prior:
                text = respelled(one.model.family.formula, {"x": f"x{column}"}) + powers(others)
                nats = one.model.prior + POWER_NATS * len(others) + math.log(len(varying))
                made = formula(text, f"{one.model.family.name} times a power", nats)
                yield made._replace(bounds=one.bounds(made.model.parameters, x.min(), x.max()))
