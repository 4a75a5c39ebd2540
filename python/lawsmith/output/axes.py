"""The look that all plots share."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes

POINTS, MODEL, GUIDE = "#2b6cb0", "#dd6b20", "#718096"
PANEL = (4.4, 3.4)
# More points than this hide one another, and only make the picture slow and large.
MAX_POINTS = 3000
# Over a wider ratio than this, a linear axis crowds most points into a corner.
LOG_RATIO = 300


def new_axes(count: int = 1) -> list[Axes]:
    from matplotlib import pyplot

    return panels(pyplot.figure(), count)


def panels(figure: Any, count: int) -> list[Axes]:
    """Divide an empty figure into rows of up to three panels."""
    across = 2 if count == 4 else min(count, 3)
    down = -(-count // across)
    figure.set_size_inches(PANEL[0] * across, PANEL[1] * down)
    figure.set_layout_engine("constrained", wspace=0.06, hspace=0.06)
    return [figure.add_subplot(down, across, place + 1) for place in range(count)]


def label(ax: Axes, x: str, y: str) -> None:
    """Name the axes. A $ in a name is not the start of a formula."""
    ax.set_xlabel(legible(x), parse_math=False)
    ax.set_ylabel(legible(y), parse_math=False)
    ax.spines[["top", "right"]].set_visible(False)


def legend(ax: Axes, title: str | None = None, columns: int = 1) -> None:
    box = ax.legend(fontsize=8, framealpha=0.7, title=title, title_fontsize=8, ncols=columns)
    for text in (box.get_title(), *box.get_texts()):
        text.set_parse_math(False)


def legible(text: str, length: int = 44) -> str:
    text = "".join(character if character.isprintable() else " " for character in text)
    return text if len(text) <= length else text[: length - 1] + "…"


def scatter(ax: Axes, x: np.ndarray, y: np.ndarray) -> None:
    many = len(x) > 300
    ax.scatter(x, y, s=7 if many else 18, color=POINTS, alpha=0.4 if many else 0.75, lw=0, rasterized=many)


def scale(*values: np.ndarray) -> str:
    """The scale that spreads these values out best."""
    joined = np.concatenate(values)
    joined = joined[np.isfinite(joined)]
    spans_decades = len(joined) and joined.min() > 0 and joined.max() > LOG_RATIO * joined.min()
    return "log" if spans_decades and np.median(joined) < joined.max() / 10 else "linear"


def along(ax: Axes, values: np.ndarray, count: int) -> np.ndarray:
    """Give the x axis the scale that suits `values`, and return places spread evenly along it.

    Doses that span decades and include a control at zero get a logarithmic axis with a linear stretch up to
    the lowest dose.
    """
    positive = values[values > 0]
    if values.min() < 0 or scale(positive) == "linear":
        return np.linspace(values.min(), values.max(), count)
    if values.min() > 0:
        ax.set_xscale("log")
        return np.geomspace(values.min(), values.max(), count)
    lowest = 10 ** np.floor(np.log10(positive.min()))
    ax.set_xscale("symlog", linthresh=lowest, linscale=0.5)
    return np.append(
        np.linspace(0, lowest, count // 8, endpoint=False),
        np.geomspace(lowest, values.max(), count - count // 8),
    )


def sample(count: int) -> np.ndarray:
    """The positions of the rows that are drawn."""
    return np.random.default_rng(0).choice(count, min(count, MAX_POINTS), replace=False)
