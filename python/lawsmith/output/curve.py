"""The picture of an equation in one column: the measurements, the curve, its band and its rivals."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from lawsmith.equation import Equation
from lawsmith.expression.numeric import evaluate
from lawsmith.expression.text import to_text
from lawsmith.output import axes
from lawsmith.output.effects import CURVE_POINTS
from lawsmith.output.fitted import Fitted, target_label, with_unit
from lawsmith.output.plots import LEVEL, measurements

# More rivals than this hide the curve.
MOST_RIVALS = 3
# So many specimens are drawn, named in the legend, and given a band.
MOST_SPECIMENS, NAMED_SPECIMENS, BANDED_SPECIMENS = 40, 12, 4
STYLES = ("--", ":", "-.")


def curve_column(model: Fitted) -> int | None:
    """The one numeric column that a regressor's equation reads, or that the table has."""
    equation, columns = model._equations[0], model.columns_.columns
    read = equation.expression.columns() or range(len(columns))
    is_curve = equation.likelihood.is_regression and len(read) == 1 and columns[read[0]].kind != "indicator"
    return read[0] if is_curve else None


def curve(model: Fitted, X: Any, y: Any, ax: Axes) -> None:
    if (column := curve_column(model)) is None:
        raise ValueError(
            "plot_curve needs a regressor in one numeric column. Use plot_effects for this model."
        )
    equation, names = model._equation, model.columns_.names
    x = model.columns_.encode(X, [column])[:, column]
    observed = measurements(equation, X, y, len(x))
    shown = np.flatnonzero(np.isfinite(x + observed))
    if not len(shown):
        raise ValueError(f"No row has both {names[column]!r} and the target.")
    shown = shown[axes.sample(len(shown))]
    x, observed, codes = x[shown], observed[shown], equation.codes(X)

    grid = np.zeros((CURVE_POINTS, len(names)))
    grid[:, column] = places = axes.along(ax, x, CURVE_POINTS)
    axes.label(ax, with_unit(model, names[column]), target_label(model, equation))
    if codes is not None:
        _by_specimen(equation, grid, places, (x, observed, codes[shown]), ax)
        return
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


def _by_specimen(
    equation: Equation, grid: np.ndarray, places: np.ndarray, rows: tuple[np.ndarray, ...], ax: Axes
) -> None:
    """A colour for each specimen's points and curve. A few also get a band, and a line in the legend."""
    (x, observed, codes), specimens = rows, equation.fitted.specimens
    assert specimens is not None
    present = np.unique(codes)
    present = present[:: -(-len(present) // MOST_SPECIMENS)]
    palette = colormaps["tab10" if len(present) <= 10 else "tab20"]
    for number, code in enumerate(present.tolist()):
        colour, own = palette(number % palette.N), codes == code
        values, reach = equation.fitted.band(grid, LEVEL, np.full(len(grid), code))
        label = " " + axes.legible(specimens.labels[code], 16) if code >= 0 else " typical"
        ax.plot(places, values, color=colour, lw=1.3, label=label)
        ax.scatter(x[own], observed[own], s=14, color=colour, alpha=0.8, lw=0)
        if len(present) <= BANDED_SPECIMENS:
            ax.fill_between(places, values - reach, values + reach, color=colour, alpha=0.15, lw=0)
    ax.set_yscale(axes.scale(observed))
    if len(present) <= NAMED_SPECIMENS:
        axes.legend(ax, axes.legible(specimens.column, 20), columns=1 + (len(present) > 6))
