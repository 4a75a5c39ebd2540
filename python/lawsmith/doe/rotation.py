"""Shrink a regression to as many rows as it has columns, and find the columns that others span."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

# A column with less than this share of its length outside the earlier columns is aliased with them.
ALIASED = 1e-9


@dataclass(frozen=True)
class Rotated:
    """A regression after a rotation of its rows, which changes no likelihood. Rows of zeros are dropped."""

    X: np.ndarray
    y: np.ndarray
    #: For each random effect, the covariance that a unit of its variance adds.
    kernels: np.ndarray
    runs: int


def _triangle(matrix: np.ndarray) -> np.ndarray:
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def rotate(X: np.ndarray, y: np.ndarray, groups: np.ndarray) -> Rotated:
    indicators = [row[:, None] == np.arange(row.max() + 1) for row in groups]
    stacked = np.column_stack([*indicators, X, y])
    if stacked.shape[0] > stacked.shape[1]:
        stacked = _triangle(stacked)
    *parts, rest = np.split(stacked, np.cumsum([part.shape[1] for part in indicators], dtype=int), axis=1)
    kernels = np.array([part @ part.T for part in parts]).reshape(-1, len(rest), len(rest))
    return Rotated(rest[:, :-1], rest[:, -1], kernels, len(y))


def independent_columns(X: np.ndarray) -> np.ndarray:
    """The positions of the columns that the earlier ones do not span."""
    rows, width = X.shape
    least = ALIASED * np.linalg.norm(X, axis=0)
    if width <= rows and (np.abs(_triangle(X).diagonal()) > least).all():
        return np.arange(width)
    basis = np.empty((min(rows, width), rows))
    kept: list[int] = []
    for position, column in enumerate(X.T):
        if len(kept) == rows:
            break
        earlier = basis[: len(kept)]
        # The second pass removes what rounding left of the first.
        for _ in range(2):
            column = column - (earlier @ column) @ earlier
        if (length := np.linalg.norm(column)) > least[position]:
            basis[len(kept)] = column / length
            kept.append(position)
    return np.array(kept, dtype=np.int64)


def spanned_columns(X: np.ndarray, terms: np.ndarray) -> dict[int, list[int]]:
    """Each column outside `terms` that they span, with the terms that it is made of."""
    lengths = np.linalg.norm(X, axis=0)
    others = np.delete(np.arange(X.shape[1]), terms)
    if not len(others) or not len(terms):
        return {}
    unit = X / np.where(lengths > 0, lengths, 1)
    weights = np.linalg.pinv(unit[:, terms]) @ unit[:, others]
    spanned = np.linalg.norm(unit[:, others] - unit[:, terms] @ weights, axis=0) <= ALIASED
    parts = np.abs(weights.T[spanned]) > np.sqrt(ALIASED)
    return {int(column): terms[own].tolist() for column, own in zip(others[spanned], parts, strict=True)}
