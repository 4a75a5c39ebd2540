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
# So many go on where constraints or specimens may change their order.
MANY_CURVES = 30
# A column that lies this many times its range from zero, as years do, is counted from a round origin.
REMOTE = 4.0
# A target that comes this near to 1, and never passes it, may be a share.
NEARLY_WHOLE = 0.75


def standard_curves(
    rows: Rows,
    column: int,
    names: list[str],
    scoring: Scoring,
    fit_intercept: bool | str,
    most: int = PROPOSED,
) -> list[Model]:
    """The best families within the user's limits, fitted to `rows` and the shortest description first."""
    order = np.argsort(rows.X[:, column], kind="stable")
    x = rows.X[order, column]
    units = scoring.coordinates.units
    origins = origins_of(float(x[0]), float(x[-1]), -units.rescalings[column].shift if units else 0.0)
    settings = len(np.unique(x))
    is_share = rows.y.min() >= 0 and NEARLY_WHOLE <= rows.y.max() <= 1

    def over_the_table(model: Model) -> Model:
        return counted_from(model, column, origins[model.expression.columns()[0]], names)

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
    short = [one for one in fitted[most:] if len(one.parameters) <= SHORT]
    return list(map(over_the_table, fitted[:most] + short[:PROPOSED_SHORT]))


def counted_from(model: Model, column: int, origin: float, names: list[str]) -> Model:
    """A standard family over one of the table's columns, which it counts from `origin`."""
    text = text_name(names[column])
    text = f"({text} {'-' if origin > 0 else '+'} {abs(origin):.15g})" if origin else text
    expression = shifted(model.expression.map(column=lambda _: column), {column: origin})
    return in_own_names(model.with_expression(expression), {"x": text}, names)


def origins_of(low: float, high: float, absolute_zero: float) -> list[float]:
    """From where each of the three columns that `Standard` describes is counted."""
    near = round_origin(low, high) if abs(low) > REMOTE * (high - low) > 0 else 0.0
    return [near * (high - low < FAR_ORIGIN * abs(low)), near, absolute_zero]
