"""Polynomial models: which products of the factors are candidates, and which depend on which."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise, product
from math import prod

import numpy as np
import pandas as pd

from lawsmith.doe.factors import Factor, owners

# A full response surface in 98 factors. The cross products of so many columns take 200 MB.
MAX_COLUMNS = 5_000
# Higher powers of a coded factor cannot be told apart in floating point.
MAX_DEGREE = 20

#: The positions of the things multiplied, in rising order and repeated for a power.
Monomial = tuple[int, ...]


@dataclass(frozen=True)
class Polynomial:
    """Turns a coded design into a model matrix, with a product of its columns for each term."""

    terms: tuple[Monomial, ...]

    def __call__(self, Y: np.ndarray) -> np.ndarray:
        columns = np.asarray(Y, dtype=float).T
        X = np.ones((len(self.terms), len(Y)))
        for row, term in zip(X, self.terms, strict=True):
            for column in term:
                row *= columns[column]
        return X.T

    def weighted(self, Y: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        """The model matrix times `coefficients`, without building it."""
        total = np.zeros(len(Y))
        for coefficient, term in zip(coefficients, self.terms, strict=True):
            total += prod((Y[:, column] for column in term), start=coefficient)
        return total


def check_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise ValueError(
            f"The candidate model has {count:,} columns and the limit is {MAX_COLUMNS:,}. "
            "Use fewer factors or levels, or give some factors the order 'lin' in partial_rsm_names."
        )


def rsm_terms(orders: Sequence[str]) -> list[Monomial]:
    """The intercept, the main effects, the two-factor interactions and the squares."""
    if unknown := [order for order in orders if order not in ("lin", "tfi", "quad")]:
        raise ValueError(f"A factor's order is 'lin', 'tfi' or 'quad', not {unknown[0]!r}.")
    paired = [i for i, order in enumerate(orders) if order != "lin"]
    squares = [(i, i) for i, order in enumerate(orders) if order == "quad"]
    check_columns(1 + len(orders) + len(paired) * (len(paired) - 1) // 2 + len(squares))
    return [(), *((i,) for i in range(len(orders))), *combinations(paired, 2), *squares]


def partial_rsm_names(effects: Mapping[str, str]) -> pd.DataFrame:
    """A response surface model, as a table with a row of exponents for each effect.

    `effects` gives each factor's order, in any sequence: "lin" for a main effect alone, "tfi" to add its
    interactions with the other factors that are not "lin", and "quad" to add its square as well.

    >>> partial_rsm_names({"A": "quad", "B": "tfi"}).to_numpy().tolist()
    [[0, 0], [1, 0], [0, 1], [1, 1], [2, 0]]
    """
    terms = rsm_terms(list(effects.values()))
    exponents = np.zeros((len(terms), len(effects)), dtype=np.int64)
    for row, term in enumerate(terms):
        for factor in term:
            exponents[row, factor] += 1
    return pd.DataFrame(exponents, columns=list(effects))


def polynomial(terms: Sequence[Monomial], factors: Sequence[Factor]) -> Polynomial:
    """Products of factors as products of their coded columns."""
    columns: list[list[int]] = [[] for _ in factors]
    for column, owner in enumerate(owners(factors)):
        columns[owner].append(column)
    check_columns(sum(prod(len(columns[factor]) for factor in term) for term in terms))
    for factor in (factors[a] for term in terms for a, b in pairwise(term) if a == b):
        if factor.is_categorical:
            raise ValueError(
                f"The categorical factor {factor.name!r} has no powers. Give it the order 'tfi'."
            )
    return Polynomial(tuple(coded for term in terms for coded in product(*(columns[i] for i in term))))


def model2Y2X(model: pd.DataFrame, factors: Sequence[Factor]) -> Polynomial:
    """The function from the coded design to the model matrix of `model`.

    `model` has a column of exponents for each factor and a row for each effect. An effect of a
    categorical factor becomes several adjacent columns.
    """
    positions = {factor.name: position for position, factor in enumerate(factors)}
    names = [str(name) for name in model.columns]
    if unknown := [name for name in names if name not in positions]:
        raise ValueError(f"The model names {unknown[0]!r}, which is not among the factors {list(positions)}.")
    exponents = model.to_numpy(dtype=float)
    if not ((exponents >= 0) & (exponents == exponents.round())).all() or exponents.sum(1).max() > MAX_DEGREE:
        raise ValueError(
            f"A model holds whole exponents that add up to at most {MAX_DEGREE} in each row. "
            "For other terms, write your own Y2X function."
        )
    terms: list[list[int]] = [[] for _ in exponents]
    for row, column in np.argwhere(exponents).tolist():
        terms[row] += [positions[names[column]]] * int(exponents[row, column])
    return polynomial([tuple(sorted(term)) for term in terms], factors)


def nearest_divisors(term: Monomial, positions: Mapping[Monomial, int]) -> list[int]:
    """The positions of the terms of the highest degree that divide `term`."""
    lower = {term}
    while any(lower):
        lower = {own[:i] + own[i + 1 :] for own in lower for i in range(len(own))}
        if found := [positions[divisor] for divisor in lower if divisor in positions]:
            return sorted(found)
    return []


def order_dependencies(model: pd.DataFrame, factors: Sequence[Factor]) -> np.ndarray:
    """A matrix whose entry [i, j] says that column i of the model matrix has column j as a parent.

    An interaction depends on its main effects, and a square on its main effect.
    """
    terms = model2Y2X(model, factors).terms
    positions = {term: position for position, term in enumerate(terms)}
    dependencies = np.zeros((len(terms), len(terms)), dtype=bool)
    for row, term in enumerate(terms):
        for parent in nearest_divisors(term, positions):
            dependencies[row, parent] = True
    return dependencies


def richest_orders(factors: Sequence[Factor], Y: np.ndarray) -> list[str]:
    """Interactions for every factor, and a square for each continuous one with three settings or more."""
    columns = dict(zip(owners(factors), Y.T, strict=True))
    curved = [((y != y.min()) & (y != y.max())).any() for y in columns.values()]
    return [
        "quad" if factor.is_continuous and bent else "tfi"
        for factor, bent in zip(factors, curved, strict=True)
    ]
