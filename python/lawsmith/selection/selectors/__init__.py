"""Selectors: tests that pick, from columns of feature values, those related to a target."""

from __future__ import annotations

from typing import Any

from lawsmith.selection.selectors.base import SelectionResult, Selector
from lawsmith.selection.selectors.knockoffs import KnockoffSelector
from lawsmith.selection.selectors.permutation import PermutationSelector

__all__ = ["KnockoffSelector", "PermutationSelector", "SelectionResult", "Selector", "make_selector"]


def make_selector(selector: str | Selector, **options: Any) -> Selector:
    """The selector of this name, built with `options`. An instance is returned as it is."""
    match selector:
        case Selector():
            return selector
        case "permutation" | "perm":
            return PermutationSelector(**options)
        case "knockoff" | "knockoffs":
            return KnockoffSelector(**options)
        case "fixed_x" | "model_x":
            return KnockoffSelector(construction=selector, **options)
    raise ValueError(
        "selector must be 'permutation', 'knockoff', 'fixed_x', 'model_x' or an instance of a subclass of "
        f"lawsmith.Selector, not {selector!r}."
    )
