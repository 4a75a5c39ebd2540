"""Pictures of how well a model fits, and of what simpler equations would cost."""

from __future__ import annotations

from typing import Any, Protocol, runtime_checkable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from lawsmith.equation import Equation, class_names
from lawsmith.expression.terms import size
from lawsmith.output import axes, sentences
from lawsmith.output.fitted import Fitted, target_label
from lawsmith.table.columns import numbers_of
from lawsmith.table.frames import as_series

LEVEL = 0.95
# Each point of a calibration curve averages at least this many rows, in at most this many points.
ROWS_PER_BIN, MAX_BINS = 25, 10


@runtime_checkable
class Classifier(Protocol):
    classes_: np.ndarray

    def predict_proba(self, X: Any) -> np.ndarray: ...


def measurements(equation: Equation, X: Any, y: Any, rows: int) -> np.ndarray:
    """The target over any exposure or trials, or a classifier's labels, with NaN for its gaps."""
    values = as_series(np.ravel(y))
    if len(values) != rows:
        raise ValueError(f"X has {rows} rows but y has {len(values)}. Pass one value of y for each row.")
    if not equation.likelihood.is_regression:
        return values.to_numpy(object, na_value=np.nan)
    return numbers_of(values, "y") / (equation.weights(X) if equation.likelihood.per else 1.0)


def fit(model: Fitted, X: Any, y: Any, ax: Axes) -> None:
    equations = model._equations
    if isinstance(model, Classifier):
        _calibration(model, equations, X, y, ax)
        return
    predicted = model._equation.values(X)[0]
    rows = axes.sample(len(predicted))
    observed, predicted = measurements(equations[0], X, y, len(predicted))[rows], predicted[rows]
    axes.scatter(ax, predicted, observed)
    ax.set(xscale=(scale := axes.scale(predicted, observed)), yscale=scale)
    ends = np.array([ax.get_xlim(), ax.get_ylim()])
    line = [ends.min(), ends.max()]
    ax.plot(line, line, color=axes.MODEL, lw=1.2, zorder=0)
    ax.set(xlim=line, ylim=line)
    name = target_label(model, equations[0])
    axes.label(ax, f"predicted {name}", f"observed {name}")


def _calibration(model: Classifier, equations: tuple[Equation, ...], X: Any, y: Any, ax: Axes) -> None:
    chances, names = model.predict_proba(X), class_names(model.classes_)
    labels = measurements(equations[0], X, y, len(chances))
    known = np.isfinite([one.values(X)[0] for one in equations]).all(axis=0) & (labels == labels)
    ax.plot([0, 1], [0, 1], color=axes.GUIDE, lw=1)
    for index in range(len(model.classes_))[-len(equations) :]:
        chance, hit = chances[known, index], labels[known] == model.classes_[index]
        count = min(max(len(chance) // ROWS_PER_BIN, 2), MAX_BINS)
        bins = np.minimum(chance * count, count - 1).astype(int)
        points = [(chance[bins == b].mean(), hit[bins == b].mean(), (bins == b).sum()) for b in set(bins)]
        x, share, rows = np.transpose(points)
        area = 12 + 300 * rows / rows.sum()
        ax.scatter(x, share, s=area, alpha=0.7, lw=0, label=" " + axes.legible(names[index], 20))
    if len(names) > 2:
        axes.legend(ax)
    axes.label(
        ax, f"predicted probability{f' of {names[1]}' * (len(names) == 2)}", "observed share (area: rows)"
    )


def residuals(model: Fitted, X: Any, y: Any, ax: Axes) -> None:
    equation = model._equations[0]
    if not equation.likelihood.is_regression:
        raise TypeError("A classifier has no residuals to plot. Use plot_fit, which shows its calibration.")
    predicted, matrix = model._equation.values(X)
    low, high = equation.bounds(matrix, equation.codes(X), equation.weights(X), LEVEL)
    rows = axes.sample(len(predicted))
    rows = rows[np.argsort(predicted[rows])]
    observed, predicted = measurements(equation, X, y, len(predicted))[rows], predicted[rows]
    relative = sentences.noise(equation)[0] == "proportional" and bool(predicted.all())
    unit = np.abs(predicted) if relative else 1.0
    low, high = (low[rows] - predicted) / unit, (high[rows] - predicted) / unit
    # One row's interval depends on all its inputs, so the band is the median of its neighbours'.
    groups = np.array_split(np.flatnonzero(np.isfinite(high - low)), min(len(rows), 20))
    if groups := [group for group in groups if len(group)]:
        centres, *heights = ([np.median(values[g]) for g in groups] for values in (predicted, low, high))
        band = (np.interp(predicted, centres, side) for side in heights)
        ax.fill_between(predicted, *band, color=axes.MODEL, alpha=0.15, lw=0)
    ax.axhline(0, color=axes.MODEL, lw=1.2)
    axes.scatter(ax, predicted, (observed - predicted) / unit)
    ax.set_xscale(axes.scale(predicted))
    if relative:
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    name = target_label(model, equation)
    axes.label(ax, f"predicted {name}", f"{'relative ' * relative}residual, with {LEVEL:.0%} band")


def front(model: Fitted, ax: Axes) -> None:
    errors = []
    for found in model._equations:
        sizes = [size(one.expression) for one in found.front]
        errors.append(np.array([one.training.error for one in found.front]))
        alone = len(model._equations) == 1
        style: Any = {"color": axes.POINTS} if alone else {"label": axes.legible(found.label, 24)}
        ax.plot(sizes, errors[-1], "o-", drawstyle="steps-post", ms=4, lw=1, **style)
        chosen = sizes[found.in_use], errors[-1][found.in_use]
        ax.plot(*chosen, "o", ms=11, mfc="none", color=axes.MODEL, mew=1.8)
        for number, point in enumerate(zip(sizes, errors[-1], strict=True)) if alone else ():
            ax.annotate(str(number), point, (5, 6), textcoords="offset points", color=axes.GUIDE, fontsize=8)
    if len(errors) > 1:
        axes.legend(ax)
    every = np.concatenate(errors)
    ax.set_yscale("log" if 0 < 10 * every.min() < every.max() else "linear")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.margins(0.08)
    axes.label(ax, "size of the equation", found.likelihood.error_name)
