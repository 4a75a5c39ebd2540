"""Shrink a regression to as many rows as it has columns, and find the columns that others span."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dgeqrt

# A column with less than this share of its length outside the earlier columns is aliased with them.
ALIASED = 1e-9
# The usual block of columns for LAPACK.
PANEL = 32


@dataclass(frozen=True)
class Rotated:
    """A regression after a rotation of its rows, which changes no likelihood. Rows of zeros are dropped."""

    X: np.ndarray
    y: np.ndarray
    #: For each random effect, the covariance that a unit of its variance adds.
    kernels: np.ndarray
    runs: int


def triangle_of(matrix: np.ndarray) -> np.ndarray:
    """The R of a QR factorization, by the recursive routine: four times as fast as numpy's on many rows."""
    if not (size := min(matrix.shape)):
        return matrix[:0]
    upper = np.arange(size)[:, None] <= np.arange(matrix.shape[1])
    return dgeqrt(min(size, PANEL), matrix)[0][:size] * upper


def rotate(X: np.ndarray, y: np.ndarray, groups: np.ndarray) -> Rotated:
    indicators = [np.arange(row.max() + 1)[:, None] == row for row in groups]
    rest = np.concatenate([*indicators, X.T, y[None]]).T
    if rest.shape[0] > rest.shape[1]:
        rest = triangle_of(rest)
    kernels = np.empty((len(groups), len(rest), len(rest)))
    for kernel, own in zip(kernels, indicators, strict=True):
        part, rest = rest[:, : len(own)], rest[:, len(own) :]
        kernel[:] = part @ part.T
    return Rotated(rest[:, :-1], rest[:, -1], kernels, len(y))


def independent_columns(X: np.ndarray) -> np.ndarray:
    """The positions of the columns that the earlier ones do not span."""
    rows, width = X.shape
    least = ALIASED * np.linalg.norm(X, axis=0)
    if width <= rows and (np.abs(triangle_of(X).diagonal()) > least).all():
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
    if len(terms) in (0, X.shape[1]):
        return {}
    others, X = np.delete(np.arange(X.shape[1]), terms), triangle_of(X) if len(X) > X.shape[1] else X
    lengths = np.linalg.norm(X, axis=0)
    unit = X / np.where(lengths > 0, lengths, 1)
    weights = np.linalg.pinv(unit[:, terms]) @ unit[:, others]
    spanned = np.linalg.norm(unit[:, others] - unit[:, terms] @ weights, axis=0) <= ALIASED
    parts = np.abs(weights.T[spanned]) > np.sqrt(ALIASED)
    return {int(column): terms[own].tolist() for column, own in zip(others[spanned], parts, strict=True)}
