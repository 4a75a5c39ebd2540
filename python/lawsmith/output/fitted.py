"""A fitted regressor's or classifier's equations in one form, for everything that shows them."""

from __future__ import annotations

from typing import Any, NamedTuple

from lawsmith.expression.text import to_text
from lawsmith.expression.tree import Sum
from lawsmith.selection.terms import size

# A longer equation is worth a line of its own when it removes a fifth of the error.
NOTABLE_GAIN = 0.8


class Shown(NamedTuple):
    """One equation: its left-hand side, its right-hand side, and the digits that its constants need."""

    label: str
    expression: Sum
    digits: tuple[int, ...]


def shown_equations(model: Any) -> list[Shown]:
    """The regressor's one equation, or the classifier's score for each class that has one."""
    found = model._found
    labels = [model.target_name_]
    if hasattr(model, "classes_"):
        kind = "log-odds" if len(found) == 1 else "score"
        labels = [f"{kind}({label})" for label in class_names(model)[-len(found) :]]
    return [
        Shown(label, one.equation.expression, model._digits(one, one.active))
        for label, one in zip(labels, found, strict=True)
    ]


def class_names(model: Any) -> list[str]:
    return [f"{label:.15g}" if isinstance(label, float) else str(label) for label in model.classes_]


def columns_read(model: Any) -> list[str]:
    """The user's columns that the equations read, in the table's order."""
    encoding = model.columns_
    used = {encoding.columns[j].source for found in model._found for j in found.equation.columns}
    return [encoding.sources[source] for source in sorted(used)]


def front_cells(model: Any, gain: float = NOTABLE_GAIN) -> tuple[list[str], list[list[str]]]:
    """The header and rows of a table of the fitted equation and the notable steps of its front."""
    found, rows, least = model._found[0], [], float("inf")
    for number, one in enumerate(found.front):
        fitted, error = number == found.active, one.training.error
        if fitted or error < gain * least:
            text = to_text(one.expression, model.columns_.names, model._digits(found, number))
            rows.append([f"{number}{'*' * fitted}", str(size(one.expression)), f"{error:.3g}", text])
            least = min(least, error)
    return ["#", "size", "log loss" if hasattr(model, "classes_") else "RMSE", "equation"], rows


def declared_units(model: Any) -> dict[str, Any]:
    """The units that the user gave, by the name of the column or target."""
    units = {} if model.units is None else model.units
    pairs = units.items() if hasattr(units, "items") else zip(model.columns_.sources, units, strict=True)
    return {**dict(pairs), model.target_name_: model.target_unit}


def with_unit(model: Any, name: str) -> str:
    """A name as an axis or a header shows it: `pressure [kPa]`."""
    unit = declared_units(model).get(name)
    unit = getattr(unit, "units", unit)
    return name if unit is None or str(unit) in ("", "1", "-", "dimensionless") else f"{name} [{unit}]"
