"""Pictures of a model selection. The regressors import this module only when one is drawn."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from lawsmith.doe.raster import Raster
from lawsmith.output import axes

# A page has room to name this many effects, and to show this many models.
MAX_COLUMNS, MAX_ROWS = 70, 600
# Inches for each name, and for the margins.
PITCH, MARGIN = 0.14, 2.0


def raster(models: Raster, favoured: Sequence[str], ax: Axes | None) -> Axes:
    counts = np.bincount(models.effects.ravel(), minlength=len(models.names))
    priority = counts + len(models.effects) * np.isin(models.names, favoured)
    columns = np.sort(np.argsort(-priority, kind="stable")[:MAX_COLUMNS])
    order = np.argsort(models.clusters, kind="stable")
    rows = order[np.linspace(0, len(order) - 1, min(len(order), MAX_ROWS)).round().astype(int)]
    picture = np.zeros((len(rows), len(models.names)))
    np.put_along_axis(picture, models.effects[rows], models.coefficients[rows], axis=1)
    # A few nearly aliased models have huge coefficients, which would wash out the rest.
    reach = np.quantile(np.abs(models.coefficients[rows]), 0.99) or 1.0

    ax = ax or _new_axes(max(5.0, MARGIN + PITCH * len(columns)), 4.6)
    extent = (-0.5, len(columns) - 0.5, len(order) + 0.5, 0.5)
    image = ax.imshow(
        picture[:, columns],
        "bwr",
        aspect="auto",
        interpolation="nearest",
        vmin=-reach,
        vmax=reach,
        extent=extent,
    )
    for edge in np.cumsum(np.bincount(models.clusters))[:-1]:
        ax.axhline(edge + 0.5, color="black", lw=1)
    names = [axes.legible(models.names[column], 24) for column in columns]
    ax.set_xticks(range(len(columns)), names, rotation=90, fontsize=8, parse_math=False)
    ax.locator_params(axis="y", integer=True)
    shown = "effect" if len(columns) == len(counts) else f"the {len(columns)} most frequent effects"
    axes.label(ax, shown, "models by cluster, best first" if models.clusters.any() else "models, best first")
    ax.figure.colorbar(image, ax=ax, label="standardized coefficient", pad=0.01)
    return ax


def bars(
    names: Sequence[str], values: np.ndarray, chosen: Sequence[bool], label: str, ax: Axes | None
) -> Axes:
    """A bar for each name, coloured if it belongs to the fitted model."""
    ax = ax or _new_axes(5.5, 0.9 + 2 * PITCH * len(names))
    drawn = ax.barh(range(len(names)), values, color=[axes.MODEL if own else axes.GUIDE for own in chosen])
    ax.bar_label(drawn, fmt="{:.2f}", padding=3, fontsize=8)
    ax.set_yticks(range(len(names)), [axes.legible(name) for name in names], parse_math=False)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.margins(x=0.1)
    axes.label(ax, label, "")
    return ax


def _new_axes(width: float, height: float) -> Axes:
    from matplotlib import pyplot

    return pyplot.figure(figsize=(width, height), layout="constrained").add_subplot()
