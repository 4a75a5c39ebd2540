"""The methods through which estimators reach their output. Heavy libraries load only when one is called."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from lawsmith._checks import check_option
from lawsmith.expression.latex import for_any_engine
from lawsmith.files.atomic import write_whole
from lawsmith.output.fitted import Fitted, columns_read, with_unit
from lawsmith.output.specimens import with_indicators
from lawsmith.saved.file import save
from lawsmith.table.partitions import gathered

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LANGUAGES = ("python", "c", "latex", "excel")


class Saveable:
    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model as readable JSON, which `lawsmith.load` reads without running any code."""
        save(self, path)


class Output(Saveable, Fitted):
    """Plots, a report, code and a typeset display, for an estimator that predicts with equations."""

    summary: Callable[..., Any]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model as readable JSON, which `lawsmith.load` reads without running any code."""
        self._complete()
        super().save(path)

    def plot_curve(self, X: Any, y: Any, ax: Axes | None = None) -> Axes:
        """For an equation in one column: the measurements, the curve with its 95% band, and the rivals.

        Each specimen gets a curve of its own.
        """
        from lawsmith.output import axes, curve

        curve.curve(self, *gathered(X, y)[:2], ax := ax or axes.new_axes()[0])
        return ax

    def plot_fit(self, X: Any, y: Any, ax: Axes | None = None) -> Axes:
        """Observed against predicted values; for a classifier, observed shares against probabilities."""
        from lawsmith.output import axes, plots

        plots.fit(self, *gathered(X, y)[:2], ax := ax or axes.new_axes()[0])
        return ax

    def plot_residuals(self, X: Any, y: Any, ax: Axes | None = None) -> Axes:
        """Residuals against predictions, with the band that should hold 95% of them."""
        from lawsmith.output import axes, plots

        plots.residuals(self, *gathered(X, y)[:2], ax := ax or axes.new_axes()[0])
        return ax

    def plot_front(self, ax: Axes | None = None) -> Axes:
        """The error of the best equation of each size, with a ring around the fitted model."""
        from lawsmith.output import axes, plots

        plots.front(self, ax := ax or axes.new_axes()[0])
        return ax

    def plot_effects(
        self, X: Any, y: Any = None, columns: Sequence[str] | str | None = None, ax: Any = None
    ) -> list[Axes]:
        """Each column's effect with its 95% interval, while the others stay at typical values of `X`.

        With `y`, each row is drawn at its residual's distance from the curve. `columns` defaults to all that
        the equation reads, and `ax` holds one Axes for each.
        """
        from lawsmith.output import axes, effects

        read = columns_read(self)
        columns = read if columns is None else [columns] if isinstance(columns, str) else list(columns)
        if strays := [name for name in columns if name not in read]:
            raise ValueError(f"The equation does not read {strays[0]!r}. It reads {read}.")
        if not columns:
            raise ValueError("The model is a constant, so no column has an effect to plot.")
        panels = axes.new_axes(len(columns)) if ax is None else list(np.ravel(ax))
        if len(panels) != len(columns):
            raise ValueError(f"ax must hold one Axes for each of {columns}; name fewer in columns=.")
        effects.effects(self, *gathered(X, y)[:2], columns, panels)
        return panels

    def report(self, X: Any, y: Any, path: str | os.PathLike[str]) -> None:
        """Write one HTML page, which needs no network, with the equation, its tests, plots and code."""
        from lawsmith.output.report import page

        write_whole(path, page(self, *gathered(X, y)[:2], self.summary()).encode())

    def export(self, language: str, cells: Mapping[str, str] | None = None, by: Any = None) -> str:
        """The equation as "python", "c", "latex" or "excel" source. Code keeps every digit.

        A classifier gives its log-odds or scores. For "excel", `cells` names each column's cell, as in
        `{"mass": "B2"}`; by default the columns of `X` fill row 2 from A on. `by` picks one specimen.
        """
        check_option("language", language, LANGUAGES)
        if language == "latex":
            return f"\\[{for_any_engine(self._typeset(None, by))}\\]\n"
        from lawsmith.output import export

        expressions, columns = with_indicators([one.of_specimen(by) for one in self._equations])
        labels = ["/".join(filter(None, [one.label, one.likelihood.per])) for one in self._equations]
        equations = dict(zip(labels, expressions, strict=True))
        if language == "excel":
            return export.to_excel(equations, columns, cells)
        write = export.to_python if language == "python" else export.to_c
        return write(equations, columns, lambda name: with_unit(self, name))

    def _typeset(self, precision: int | None = None, by: Any = None) -> str:
        lines = [one.of_specimen(by).latex(precision) for one in self._equations]
        if len(lines) == 1:
            return " = ".join(lines[0])
        return r"\begin{aligned}" + r" \\ ".join(map(" &= ".join, lines)) + r"\end{aligned}"

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        if not self.__sklearn_is_fitted__():
            return super()._repr_mimebundle_(**options)  # type: ignore[misc]
        return {"text/plain": repr(self), "text/latex": f"$\\displaystyle {self._typeset()}$"}

    @property
    def _repr_html_(self) -> Any:
        """Notebooks prefer HTML to LaTeX, so a fitted model withholds scikit-learn's diagram."""
        if self.__sklearn_is_fitted__():
            raise AttributeError("_repr_html_")
        return super()._repr_html_  # type: ignore[misc]
