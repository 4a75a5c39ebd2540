"""A model's terms in coded or in natural units, and its formula as text."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from math import ceil, log10, prod
from typing import NamedTuple

import numpy as np

from lawsmith.doe.effects import INTERCEPT, Effects, product_name
from lawsmith.doe.factors import Factor
from lawsmith.doe.model import Monomial
from lawsmith.expression.text import text_name

# A float holds no more.
MAX_DIGITS = 17


class Terms(NamedTuple):
    """Terms to show, with the intercept first."""

    names: list[str]
    #: A row for each: its coefficient as a combination of the model's.
    contrasts: np.ndarray
    #: The digits lost when the terms cancel, as they do for settings far from zero.
    lost_digits: int = 0


def coded_terms(labels: Sequence[str], intercept: int, columns: np.ndarray) -> Terms:
    shown = [intercept, *(column for column in columns if column != intercept)]
    return Terms([INTERCEPT, *(labels[column] for column in shown[1:])], np.equal.outer(shown, columns) * 1.0)


def natural_terms(effects: Effects, factors: Sequence[Factor], columns: np.ndarray) -> Terms:
    """Multiply out the coding. A categorical factor gets an indicator for every level."""
    names, codings, reaches = _codings(factors)
    rows: dict[Monomial, np.ndarray] = defaultdict(
        lambda: np.zeros(len(columns)), {(): np.zeros(len(columns))}
    )
    reach = 1.0
    for position, column in enumerate(columns):
        monomial = effects.monomials[column]
        if monomial is None:
            rows[(len(names),)][position] = 1
            names.append(text_name(effects.labels[column]))
            continue
        reach = max(reach, prod(reaches[coded] for coded in monomial))
        for parts in product(*(codings[coded].items() for coded in monomial)):
            rows[tuple(sorted(i for atoms, _ in parts for i in atoms))][position] += prod(w for _, w in parts)
    shown = sorted(rows, key=lambda monomial: (len(monomial), len(monomial) - len(set(monomial)), monomial))
    contrasts = np.array([rows[monomial] for monomial in shown])
    return Terms(
        [product_name(monomial, names, "*") for monomial in shown], contrasts, ceil(log10(reach / 2))
    )


def _codings(factors: Sequence[Factor]) -> tuple[list[str], list[dict[Monomial, float]], list[float]]:
    """The natural variables, each coded column as a sum over them, and the size of that sum's parts."""
    names: list[str] = []
    codings: list[dict[Monomial, float]] = []
    reaches = []
    for factor in factors:
        first = len(names)
        if factor.is_continuous or factor.levels is None:
            names.append(text_name(factor.name))
            codings.append({(first,): 1 / factor.scale, (): -factor.mean / factor.scale})
            reaches.append(1 + 2 * abs(factor.mean) / factor.scale)
        else:
            names += [f"[{factor.name}={level}]" for level in factor.levels]
            codings += [{(first + i,): weight for i, weight in enumerate(own)} for own in factor.coords_.T]
            reaches += [1.0] * len(factor.labels)
    return names, [{atoms: weight for atoms, weight in own.items() if weight} for own in codings], reaches


def formula_text(response: str, terms: Terms, values: np.ndarray, digits: int) -> str:
    digits = min(digits + terms.lost_digits, MAX_DIGITS)
    text = f"{text_name(response)} = {values[0]:.{digits}g}"
    for name, value in zip(terms.names[1:], values[1:], strict=True):
        text += f" {'-' if value < 0 else '+'} {abs(value):.{digits}g}*{name}"
    return text
