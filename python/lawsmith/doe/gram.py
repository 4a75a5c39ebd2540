"""Prepare an experiment for the core: whiten it, remove the forced effects and take cross products."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from lawsmith.doe.effects import Effects
from lawsmith.doe.heredity import Space
from lawsmith.doe.rotation import ALIASED, Rotated, independent_columns, rotate

# Cross products cannot show a residual sum of squares below this share of the total.
LEAST_RESIDUAL = 1e-10
# Responses that share no step above this share of their range were not rounded to matter.
FINEST_STEP = 1e-5


class Gram(NamedTuple):
    """What the core's `Gram` holds, and the restricted log likelihood of the forced effects alone."""

    cross: np.ndarray
    response: np.ndarray
    starts: list[int]
    freedom: int
    least_variance: float
    log_likelihood: float


@dataclass(frozen=True)
class Experiment:
    """Columns of the forced effects, and then of each free effect in the order of its space."""

    data: Rotated
    #: Where the columns of each free effect start, and where the last ends.
    starts: list[int]
    #: The variance that rounding adds to a response.
    rounding: float

    def gram(self, ratios: np.ndarray) -> Gram:
        """Cross products, given each random effect's variance over the residual variance."""
        columns, log_volume = np.column_stack([self.data.X, self.data.y]), 0.0
        if len(ratios):
            root = np.linalg.cholesky(np.eye(len(columns)) + np.tensordot(ratios, self.data.kernels, 1))
            columns, log_volume = solve_triangular(root, columns, lower=True), np.log(root.diagonal()).sum()
        forced = self.starts[0]
        basis, triangle = np.linalg.qr(columns[:, :forced])
        columns = columns[:, forced:] - basis @ (basis.T @ columns[:, forced:])
        total = max(columns[:, -1] @ columns[:, -1], ALIASED**2)
        X, y = columns[:, :-1] / np.linalg.norm(columns[:, :-1], axis=0), columns[:, -1] / np.sqrt(total)
        starts = [start - forced for start in self.starts]
        for effect in np.flatnonzero(np.diff(starts) > 1):
            own = slice(starts[effect], starts[effect + 1])
            X[:, own] = np.linalg.qr(X[:, own])[0]
        freedom = self.data.runs - forced
        log_volume += np.log(np.abs(triangle.diagonal())).sum()
        least = max(self.rounding / total, LEAST_RESIDUAL / freedom)
        return Gram(X.T @ X, y @ X, starts, freedom, least, -log_volume - freedom / 2 * np.log(total))


def prepare(X: np.ndarray, y: np.ndarray, groups: np.ndarray, effects: Effects, space: Space) -> Experiment:
    forced = X[:, effects.columns_of(space.forced)]
    basis = np.linalg.qr(forced[:, independent_columns(forced)])[0]
    if basis.shape[1] >= len(y):
        raise ValueError(f"forced_model uses up all {len(y)} runs. Force fewer effects.")
    rest = X - basis @ (basis.T @ X)
    varies = (np.linalg.norm(rest, axis=0) > ALIASED * np.linalg.norm(X, axis=0)).tolist()
    kept = [[column for column in effects.columns[effect] if varies[column]] for effect in space.free]
    for position, own in enumerate(kept):
        if len(own) > 1:
            kept[position] = _repair(
                rest, own, [c for parent in space.parents[position] for c in kept[parent]]
            )
    starts = np.cumsum([basis.shape[1], *map(len, kept)]).tolist()
    columns = np.column_stack([basis, rest[:, [column for own in kept for column in own]]])
    return Experiment(rotate(columns, y, groups), starts, _step(y) ** 2 / 12)


def _repair(X: np.ndarray, own: list[int], inherited: list[int]) -> list[int]:
    """The columns of a wide effect that the runs can show.

    Where a combination of levels was never run, an interaction overlaps its parents and could not
    join them in a model. Its columns in `X` are then replaced by what they add to the parents.
    """
    both = np.array(inherited + own)
    independent = both[independent_columns(X[:, both])].tolist()
    added = [column for column in independent if column in own]
    if not added:
        return [own[position] for position in independent_columns(X[:, own])]
    if len(added) < len(own):
        X[:, added] = np.linalg.qr(X[:, independent])[0][:, -len(added) :]
    return added


def _step(y: np.ndarray) -> float:
    """The largest step of which all differences are multiples, by Euclid's algorithm.

    Among thousands of models some fit rounded responses exactly, which must not pass for evidence.
    """
    differences, finest = np.diff(np.unique(y)), FINEST_STEP * np.ptp(y)
    differences = differences[differences > finest]
    while len(differences):
        step = differences.min()
        remainders = np.abs(differences - step * np.round(differences / step))
        if not (remainders > finest).any():
            return float(step)
        differences = np.append(remainders[remainders > finest], step)
    return 0.0
