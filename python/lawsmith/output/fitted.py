"""What output reads of a fitted estimator: its equations, and the names and units of its table."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError

from lawsmith.equation import Equation
from lawsmith.expression.terms import size
from lawsmith.expression.text import to_text
from lawsmith.table.encoding import Encoding
from lawsmith.table.units import unit_of

# A longer equation is worth a line of its own when it removes a fifth of the error.
NOTABLE_GAIN = 0.8


class Fitted:
    """The fitted attributes that the estimators share."""

    columns_: Encoding
    target_name_: str
    #: A classifier's labels.
    classes_: np.ndarray
    #: One for each equation: a regression has one, and a classification one for each class beyond two.
    results_: tuple[Equation, ...]
    units: Any
    target_unit: Any

    def __sklearn_is_fitted__(self) -> bool:
        return "results_" in vars(self)

    @property
    def _equations(self) -> tuple[Equation, ...]:
        try:
            return self.results_
        except AttributeError:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.") from None

    @property
    def _equation(self) -> Equation:
        """A regressor's only equation."""
        first, *others = self._equations
        if others:
            raise ValueError(
                f"The model has several targets. Pick one, as in model.for_target({first.label!r})."
            )
        return first

    def _complete(self) -> tuple[Equation, ...]:
        """The equations, with any part of their account that the fit left for later."""
        return self._equations

    def _store(self, equations: Sequence[Equation], target_name: str | None = None) -> None:
        """Several targets may lack different rows, so their columns get the ranges of all."""
        columns = equations[0].columns
        if any(one.columns is not columns for one in equations):
            lows, highs = np.transpose([one.columns.ranges for one in equations], (2, 0, 1))
            columns = replace(columns, ranges=np.column_stack([np.fmin.reduce(lows), np.fmax.reduce(highs)]))
            equations = [replace(one, columns=columns) for one in equations]
        self.columns_, self.results_, self.n_features_in_ = columns, tuple(equations), len(columns.sources)
        self.target_name_ = target_name or ", ".join(one.label for one in equations)
        self.__dict__.pop("feature_names_in_", None)
        if columns.named:
            self.feature_names_in_ = np.array(columns.sources, dtype=object)


def columns_read(model: Fitted) -> list[str]:
    """The user's columns that the equations read, in the table's order."""
    used = {one.columns.columns[j].source for one in model._equations for j in one.expression.columns()}
    return [model.columns_.sources[source] for source in sorted(used)]


def front_cells(equation: Equation, gain: float = NOTABLE_GAIN) -> tuple[list[str], list[list[str]]]:
    """The header and rows of a table of the fitted equation and the notable steps of its front."""
    rows, least = [], float("inf")
    for number, one in enumerate(equation.front):
        fitted, error = number == equation.in_use, one.training.error
        if fitted or error < gain * least:
            text = to_text(one.expression, equation.columns.names, equation.digits_of(number))
            rows.append([f"{number}{'*' * fitted}", str(size(one.expression)), f"{error:.3g}", text])
            least = min(least, error)
    return ["#", "size", equation.likelihood.error_name, "equation"], rows


def declared_units(model: Fitted) -> dict[str, Any]:
    """The units that the user gave, by the name of the column or target."""
    units, sources = {} if model.units is None else model.units, model.columns_.sources
    given = dict(units.items() if hasattr(units, "items") else enumerate(units))
    by_name = {name: given.get(name, given.get(position)) for position, name in enumerate(sources)}
    return by_name | {one.label: unit_of(model.target_unit, one.label) for one in model._equations}


def with_unit(model: Fitted, name: str) -> str:
    """A name as an axis or a header shows it: `pressure [kPa]`."""
    unit = declared_units(model).get(name)
    unit = getattr(unit, "units", unit)
    return name if unit is None or str(unit) in ("", "1", "-", "dimensionless") else f"{name} [{unit}]"


def target_label(model: Fitted, equation: Equation) -> str:
    """What the equation gives, as an axis shows it."""
    per = equation.likelihood.per
    return with_unit(model, equation.label) + (f" / {with_unit(model, per)}" if per else "")
