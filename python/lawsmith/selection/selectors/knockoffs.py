"""Select the features that beat decoys built to resemble them in everything but their effect.

The filter is Barber and Candès's, with Gimenez and Zou's several decoys for each feature.
"""

from __future__ import annotations

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from scipy.linalg import qr

from lawsmith._runtime import seed_from
from lawsmith.search.limits import check_count
from lawsmith.selection.selectors.base import SelectionResult, Selector

# A column that others reproduce to within this share of itself has no decoy that differs from it.
DEPENDENT = 1e-5
# Decoys stop just short of the greatest distance, where their joint covariance is singular.
REACH = 0.99
# The construction takes the cube of the number of features and decoys: about a minute at this many.
MOST_COLUMNS = 10_000


@dataclass(eq=False)
class KnockoffSelector(Selector):
    """Test each feature given all the others. It gives no p-values.

    Fixed-X knockoffs assume a linear model with normal errors; model-X ones assume normal features.

    >>> X = np.random.default_rng(0).normal(size=(200, 5))
    >>> KnockoffSelector().select(X, X[:, 1] + X[:, 3]).selected
    array([1, 3])
    """

    _: KW_ONLY
    #: "fixed_x", "model_x", or "auto" for the first when there are over twice as many rows as features.
    construction: str = "auto"
    #: 1 controls the false discovery rate; 0 is laxer.
    offset: int = 1
    #: How far each decoy lies from its feature: "equicorrelated", or "ci" for as far as the others allow.
    s_method: str = "equicorrelated"
    #: Decoys for each feature. One allows no fewer than 1/target_fdr discoveries, so "auto" takes more when
    #: the features are few.
    n_copies: int | str = "auto"

    def select(self, features: Any, target: Any) -> SelectionResult:
        for name, options in (
            ("construction", ("auto", "fixed_x", "model_x")),
            ("offset", (0, 1)),
            ("s_method", ("equicorrelated", "ci")),
        ):
            if getattr(self, name) not in options:
                raise ValueError(f"{name} must be one of {options}, not {getattr(self, name)!r}.")
        features, target = self._standardised(features, target)
        rows, count = features.shape
        tested = _independent(features)
        fixed = self.construction == "fixed_x" or (self.construction == "auto" and rows > 2 * len(tested))
        copies = self._copies(rows, len(tested), fixed)
        statistics, threshold = np.zeros(count), math.inf
        if len(tested):
            joined = self._with_decoys(features[:, tested], copies, fixed)
            importance = _entry_gains(joined, target).reshape(1 + copies, -1)
            second, best = np.sort(importance, axis=0)[-2:]
            statistics[tested] = np.where(importance[0] == best, best - second, second - best)
            threshold = _threshold(statistics, self.target_fdr * copies, self.offset)
        notes = [f"{count - len(tested)} constant or dependent columns were not tested."] * (
            len(tested) < count
        )
        if (fewest := math.ceil(self.offset / self.target_fdr / copies)) > 1 and math.isinf(threshold):
            notes.append(f"These settings select at least {fewest} features or none; raise n_copies.")
        return SelectionResult(
            selected=np.flatnonzero(statistics >= threshold),
            statistics=statistics,
            threshold=threshold,
            target_fdr=self.target_fdr,
            n_candidates=count,
            method=f"knockoff ({'fixed-X' if fixed else 'model-X'})",
            warnings_raised=tuple(notes),
        )

    def _copies(self, rows: int, count: int, fixed: bool) -> int:
        room = (rows - 1) // max(count, 1) - 1 if fixed else MOST_COLUMNS
        if self.n_copies == "auto":
            few = count * self.target_fdr < 2
            copies = max(1, min(math.ceil(self.offset / self.target_fdr) if few else 1, room))
        else:
            copies = check_count("n_copies", self.n_copies)
        if copies > room:
            raise ValueError(
                f"Fixed-X knockoffs of {count} features need more than {(copies + 1) * count} rows, not "
                f"{rows}. Use construction='model_x'."
            )
        if (copies + 1) * count > MOST_COLUMNS:
            raise ValueError(f"{count:,} features and their decoys exceed {MOST_COLUMNS:,} columns.")
        return copies

    def _with_decoys(self, X: np.ndarray, copies: int, fixed: bool) -> np.ndarray:
        """`X`, then each copy. Swapping a feature with one of its decoys changes no covariance."""
        rows, count = X.shape
        noise = np.random.default_rng(seed_from(self.random_state)).standard_normal((rows, copies * count))
        if fixed:
            covariance = X.T @ X
            noise = np.linalg.qr(np.column_stack([np.ones(rows), X, noise]))[0][:, 1 + count :]
        else:
            from sklearn.covariance import ledoit_wolf

            covariance = ledoit_wolf(X * math.sqrt(rows), assume_centered=True)[0]
            noise = (noise - noise.mean(axis=0)) / math.sqrt(rows)
        precision = np.linalg.inv(covariance)
        shape = 1 / np.diag(precision) if self.s_method == "ci" else np.ones(count)
        least = np.linalg.eigvalsh(covariance / np.sqrt(np.outer(shape, shape)))[0]
        distance = shape * min(1.0, REACH * least * (copies + 1) / copies)
        shared = np.diag(distance) - distance[:, None] * precision * distance
        joint = np.tile(shared, (copies, copies)) + np.diag(np.tile(distance, copies))
        decoys = np.tile(X - X @ (precision * distance), copies) + noise @ np.linalg.cholesky(joint).T
        return np.hstack([X, decoys])


def _independent(features: np.ndarray) -> np.ndarray:
    """The columns that earlier ones do not reproduce; in a wide table, all that vary."""
    varying = np.flatnonzero(features.any(axis=0))
    if not 0 < len(varying) < len(features):
        return varying
    triangle, order = qr(features[:, varying], mode="r", pivoting=True)
    return np.sort(varying[order[np.abs(np.diag(triangle)) > DEPENDENT]])


def _entry_gains(columns: np.ndarray, target: np.ndarray) -> np.ndarray:
    """What each column adds to the fit at its turn in a forward selection; zero if that never comes."""
    gram, products = columns.T @ columns, columns.T @ target
    outside, gains = np.diag(gram).copy(), np.zeros(len(gram))
    axes = np.zeros((min(len(gram), len(columns) // 2), len(gram)))
    for step in range(len(axes)):
        offered = np.einsum("ij,ij->i", products, products) / np.where(outside > 1e-12, outside, np.inf)
        best = offered.argmax()
        if offered[best] < 1e-20:
            break
        gains[best], length = math.sqrt(offered[best]), math.sqrt(outside[best])
        axes[step] = (gram[best] - axes[:step, best] @ axes[:step]) / length
        products -= np.outer(axes[step], products[best] / length)
        outside -= axes[step] ** 2
    return gains


def _threshold(statistics: np.ndarray, level: float, offset: int) -> float:
    """The least margin at which the decoys that win are at most `level` of the features that do."""
    wins, losses = np.sort(statistics[statistics > 0]), np.sort(-statistics[statistics < 0])
    false = offset + len(losses) - losses.searchsorted(wins)
    passing = wins[false <= level * (len(wins) - wins.searchsorted(wins)) + 1e-9]
    return float(passing[0]) if len(passing) else math.inf
