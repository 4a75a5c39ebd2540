"""Propose the standard families that describe the target as a curve in one column."""

from __future__ import annotations

import numpy as np

from lawsmith.expression.model import Model
from lawsmith.expression.terms import intercept, shifted
from lawsmith.expression.text import text_name
from lawsmith.score.length import Scoring
from lawsmith.search.families import ROWS_PER_PARAMETER, Standard, in_own_names, standard_families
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
    rows: Rows, column: int, names: list[str], scoring: Scoring, fit_intercept: bool | str
) -> list[Model]:
    """The best families within the user's limits, fitted to `rows` and the shortest description first."""
    order = np.argsort(rows.X[:, column], kind="stable")
    x = rows.X[order, column]
    origins, settings = _origins(float(x[0]), float(x[-1]), column, scoring), len(np.unique(x))
    is_share = rows.y.min() >= 0 and NEARLY_WHOLE <= rows.y.max() <= 1

    def over_the_table(model: Model) -> Model:
        origin, text = origins[model.expression.columns()[0]], text_name(names[column])
        text = f"({text} {'-' if origin > 0 else '+'} {abs(origin):.15g})" if origin else text
        expression = shifted(model.expression.map(column=lambda _: column), {column: origin})
        return in_own_names(model.with_expression(expression), {"x": text}, names)

    def formula(one: Standard) -> Formula:
        low, high = x[[0, -1]] - origins[one.model.expression.columns()[0]]
        return Formula(one.model, one.bounds(one.model.parameters, low, high), optional=True)

    formulas = [
        formula(one)
        for one in standard_families()
        if one.suits(*x[[0, -1]] - origins[-1] * (one.domain == "absolute"))
        and (is_share or not one.is_share)
        and len(one.model.parameters) < min(settings, len(x) / ROWS_PER_PARAMETER + 1)
        and fit_intercept in ("auto", bool(intercept(one.model.expression)))
        and (scoring.limits.is_unlimited or scoring.allows(over_the_table(one.model).expression))
    ]
    curve = rows._replace(X=rows.X[:, :0]).take(order)._replace(X=x[:, None] - origins)
    fitted = fit_formulas(formulas, curve, scoring)
    short = [one for one in fitted[PROPOSED:] if len(one.parameters) <= SHORT]
    return list(map(over_the_table, fitted[:PROPOSED] + short[:PROPOSED_SHORT]))


def _origins(low: float, high: float, column: int, scoring: Scoring) -> list[float]:
    """From where each of the three columns that `Standard` describes is counted."""
    span, units = high - low, scoring.coordinates.units
    near = round_origin(low, high) if abs(low) > REMOTE * span > 0 else 0.0
    return [near * (span < FAR_ORIGIN * abs(low)), near, -units.rescalings[column].shift if units else 0.0]
