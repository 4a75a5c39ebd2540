"""What each column does to the prediction while the others stay at typical values."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from lawsmith.expression.numeric import evaluate
from lawsmith.fit.final import FittedModel
from lawsmith.output import axes
from lawsmith.output.fitted import Fitted, columns_read, target_label, with_unit
from lawsmith.output.plots import LEVEL, measurements
from lawsmith.table.encoding import Encoding

# Smooth for a wave of some twenty periods.
CURVE_POINTS = 400


def effects(model: Fitted, X: Any, y: Any, columns: Sequence[str], panels: Sequence[Axes]) -> None:
    encoding, shown = model.columns_, model._equations
    sources = [encoding.sources.index(name) for name in columns_read(model)]
    used = [j for j, column in enumerate(encoding.columns) if column.source in sources]
    matrix = encoding.encode(X, used)
    observed = (
        None
        if y is None or not shown[0].likelihood.is_regression
        else measurements(model._equation, X, y, len(matrix))
    )
    complete = np.flatnonzero(np.isfinite(matrix[:, used]).all(axis=1))
    if not len(complete):
        raise ValueError("X has no row with a value in every column that the equation reads.")
    own_values = shown[0].fitted.values(matrix, shown[0].codes(X))
    rows = complete[axes.sample(len(complete))]
    matrix = matrix[rows]
    typical = _typical_row(matrix, encoding, sources)
    for name, ax in zip(columns, panels, strict=True):
        source = encoding.sources.index(name)
        own = [j for j in used if encoding.columns[j].source == source]
        levels = encoding.levels[source]
        places, steps, positions = (_by_level if levels else _by_value)(matrix[:, own], encoding, own, ax)
        # Several equations' marks for one level stand side by side.
        shifts = (np.arange(len(shown)) - (len(shown) - 1) / 2) * 0.4 / len(shown) * bool(levels)
        for equation, shift in zip(shown, shifts, strict=True):
            grid = np.tile(typical, (len(places), 1))
            grid[:, own] = steps
            style = {"color": axes.MODEL} if len(shown) == 1 else {"label": axes.legible(equation.label, 24)}
            curve = _draw(ax, places + shift, equation.fitted, grid, bool(levels), style)
        if observed is not None:
            moved = np.tile(typical, (len(matrix), 1))
            moved[:, own] = matrix[:, own]
            adjusted = _adjusted(shown[0].fitted, observed[rows], own_values[rows], moved)
            axes.scatter(ax, positions, adjusted)
            ax.set_yscale(axes.scale(curve, adjusted))
        if len(shown) > 1:
            axes.legend(ax)
        across = name if levels else encoding.columns[own[0]].name
        axes.label(
            ax,
            with_unit(model, across),
            target_label(model, shown[0]) if len(shown) == 1 else "score" * hasattr(model, "classes_"),
        )


def _typical_row(matrix: np.ndarray, encoding: Encoding, sources: list[int]) -> np.ndarray:
    """Each number's median, taken from among its values, and each category's commonest level."""
    row = np.zeros(matrix.shape[1])
    for source in sources:
        own = [j for j, column in enumerate(encoding.columns) if column.source == source]
        if encoding.levels[source]:
            patterns, counts = np.unique(matrix[:, own], axis=0, return_counts=True)
            row[own] = patterns[counts.argmax()]
        else:
            row[own] = np.quantile(matrix[:, own], 0.5, method="lower")
    return row


def _by_value(values: np.ndarray, encoding: Encoding, own: list[int], ax: Axes) -> tuple[np.ndarray, ...]:
    """The places along the axis, the encoded values there, and the place of each row."""
    values = values[:, 0]
    places = axes.along(ax, values, CURVE_POINTS)
    if len(distinct := np.unique(values)) == 2:
        ax.set_xticks(distinct)
    return places, places[:, None], values


def _by_level(values: np.ndarray, encoding: Encoding, own: list[int], ax: Axes) -> tuple[np.ndarray, ...]:
    """As `_by_value`, with one place for each level that has an indicator, and one for the rest."""
    marked = [str(encoding.columns[j].reference) for j in own]
    rest = [level for level in encoding.levels[encoding.columns[own[0]].source] if level not in marked]
    names = (rest if len(rest) < 2 else ["others"]) + marked
    steps = np.eye(len(names))[:, len(names) - len(marked) :]
    places = np.arange(len(names))
    slanted: Any = {"rotation": 35, "ha": "right"} if sum(map(len, names)) > 36 else {}
    ax.set_xticks(places, [axes.legible(name, 16) for name in names], parse_math=False, **slanted)
    ax.set_xlim(-0.5, len(names) - 0.5)
    jitter = np.random.default_rng(0).uniform(-0.2, 0.2, len(values))
    return places, steps, values @ places[len(names) - len(marked) :] + jitter


def _draw(
    ax: Axes, places: np.ndarray, fitted: FittedModel, grid: np.ndarray, apart: bool, style: dict
) -> np.ndarray:
    """The equation's values with the interval that the uncertainty of its constants gives them."""
    values, reach = fitted.band(grid, LEVEL)
    if apart:
        ax.errorbar(places, values, reach, fmt="o", capsize=5, zorder=3, **style)
    else:
        (line,) = ax.plot(places, values, lw=1.6, zorder=3, **style)
        ax.fill_between(places, values - reach, values + reach, color=line.get_color(), alpha=0.25, lw=0)
    return values


def _adjusted(model: FittedModel, observed: np.ndarray, fitted: np.ndarray, moved: np.ndarray) -> np.ndarray:
    """Each measurement as it would be with the other columns typical: it keeps its own residual."""
    typical, noise = evaluate(model.expression, moved), model.spread
    before, after = (np.hypot(noise.additive, noise.proportional * values) for values in (fitted, typical))
    return typical + (observed - fitted) * np.divide(
        after, before, out=np.ones(len(before)), where=before > 0
    )
