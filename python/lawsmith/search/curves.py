"""Propose the standard families that describe the target as a curve in one column."""

from __future__ import annotations

import numpy as np

from lawsmith.expression.model import Model
from lawsmith.expression.terms import intercept, shifted
from lawsmith.expression.text import text_name
from lawsmith.score.length import Scoring
from lawsmith.search.families import COLUMN, ROWS_PER_PARAMETER, standard_families
from lawsmith.search.formulas import Formula, fit_formulas
from lawsmith.split.rows import Rows
from lawsmith.table.coordinates import FAR_ORIGIN, round_origin

# The best so many go on to the tests, and so many more that have few parameters.
PROPOSED = 10
PROPOSED_SHORT = 2
SHORT = 2
# A column that lies this many times its range from zero, as years do, is counted from a round origin.
REMOTE = 4.0
# A target that comes this near to 1, and never passes it, may be a share.
NEARLY_WHOLE = 0.75


def standard_curves(
    rows: Rows, column: int, name: str, scoring: Scoring, fit_intercept: bool | str
) -> list[Model]:
    """The best families within the user's limits, fitted to `rows` and the shortest description first."""
    order = np.argsort(rows.X[:, column], kind="stable")
    x = rows.X[order, column]
    low, span, settings = float(x[0]), float(x[-1] - x[0]), len(np.unique(x))
    origin = round_origin(low, low + span) if abs(low) > REMOTE * span > 0 else 0.0
    is_far = span < FAR_ORIGIN * abs(low)
    is_share = rows.y.min() >= 0 and NEARLY_WHOLE <= rows.y.max() <= 1
    least = low - origin * is_far

    def over_the_table(model: Model) -> Model:
        start = origin if is_far or model.expression.columns() == [1] else 0.0
        expression = shifted(model.expression.map(column=lambda _: column), {column: start})
        text = (
            f"({text_name(name)} {'-' if start > 0 else '+'} {abs(start):.15g})" if start else text_name(name)
        )
        family = model.family and model.family._replace(
            formula=COLUMN.sub(lambda _: text, model.family.formula)
        )
        return model._replace(expression=expression, family=family)

    formulas = [
        Formula(one.model, one.bounds(one.model.parameters, least, least + span), optional=True)
        for one in standard_families()
        if one.suits(low, low + span)
        and (is_share or not one.is_share)
        and len(one.model.parameters) < min(settings, len(x) // ROWS_PER_PARAMETER + 1)
        and fit_intercept in ("auto", bool(intercept(one.model.expression)))
        and (scoring.limits.is_unlimited or scoring.allows(over_the_table(one.model).expression))
    ]
    curve = (
        rows._replace(X=rows.X[:, :0])
        .take(order)
        ._replace(X=np.column_stack([x - origin * is_far, x - origin]))
    )
    fitted = fit_formulas(formulas, curve, scoring)
    short = [one for one in fitted[PROPOSED:] if len(one.parameters) <= SHORT]
    return list(map(over_the_table, fitted[:PROPOSED] + short[:PROPOSED_SHORT]))
