"""The picture of an equation in one column: the measurements, the curve, its band and its rivals."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from lawsmith.expression.numeric import evaluate
from lawsmith.expression.text import to_text
from lawsmith.output import axes
from lawsmith.output.effects import CURVE_POINTS
from lawsmith.output.fitted import Fitted, with_unit
from lawsmith.output.plots import LEVEL, measurements

# More rivals than this hide the curve.
MOST_RIVALS = 3
STYLES = ("--", ":", "-.")


def curve_column(model: Fitted) -> int | None:
    """The one numeric column that a regressor's equation reads, or that the table has."""
    equation, columns = model._equations[0], model.columns_.columns
    read = equation.expression.columns() or range(len(columns))
    is_curve = equation.likelihood.has_scale and len(read) == 1 and columns[read[0]].kind != "indicator"
    return read[0] if is_curve else None


def curve(model: Fitted, X: Any, y: Any, ax: Axes) -> None:
    if (column := curve_column(model)) is None:
        raise ValueError(
            "plot_curve needs a regressor in one numeric column. Use plot_effects for this model."
        )
    equation, names = model._equations[0], model.columns_.names
    x = model.columns_.encode(X, [column])[:, column]
    observed = measurements(equation, y, len(x))
    shown = np.flatnonzero(np.isfinite(x + observed))
    if not len(shown):
        raise ValueError(f"No row has both {names[column]!r} and the target.")
    x, observed = (values[shown[axes.sample(len(shown))]] for values in (x, observed))

    grid = np.zeros((CURVE_POINTS, len(names)))
    grid[:, column] = places = axes.along(ax, x, CURVE_POINTS)
    values, reach = equation.fitted.band(grid, LEVEL)
    family = equation.fitted.model.family
    ax.plot(places, values, color=axes.MODEL, lw=1.8, zorder=3, label=family.name if family else "equation")
    ax.fill_between(
        places, values - reach, values + reach, color=axes.MODEL, alpha=0.2, lw=0, label=f"{LEVEL:.0%} band"
    )
    axes.scatter(ax, x, observed)
    ax.set_yscale(axes.scale(observed, values))
    ax.set_ylim(ax.get_ylim())
    rivals = [one for one in equation.rivals if one.expression.columns() == [column]]
    for rival, style in zip(rivals[:MOST_RIVALS], STYLES, strict=False):
        label = axes.legible(rival.family or to_text(rival.expression, names, 3), 36)
        ax.plot(places, evaluate(rival.expression, grid), style, color=axes.GUIDE, lw=1.1, label=label)
    axes.legend(ax)
    axes.label(ax, with_unit(model, names[column]), with_unit(model, equation.label))
