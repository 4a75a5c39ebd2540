"""Select the features that beat decoys built to resemble them in everything but their effect.

The filter is Barber and Candès's, with Gimenez and Zou's several decoys for each feature.
"""

from __future__ import annotations

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from scipy.linalg.lapack import dpstrf

from lawsmith._checks import check_count, check_option
from lawsmith._runtime import seed_from
from lawsmith.selection.selectors.base import SelectionResult, Selector

# A column that others reproduce to within this share of itself has no decoy that differs from it.
DEPENDENT = 1e-5
# Decoys stop just short of the greatest distance, where their joint covariance is singular.
REACH = 0.99
# The construction takes the cube of the number of features and decoys: about a minute at this many.
MOST_COLUMNS = 10_000

#: The products of the features and their decoys with one another, and with the target.
Sums = tuple[np.ndarray, np.ndarray]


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
            check_option(name, getattr(self, name), options)
        features, target = self._standardised(features, target)
        rows, count = features.shape
        if count > MOST_COLUMNS // 2:
            raise ValueError(f"Knockoffs take at most {MOST_COLUMNS // 2:,} features, not {count:,}.")
        gram = features.T @ features
        tested = _independent(gram, rows)
        fixed = self.construction == "fixed_x" or (self.construction == "auto" and rows > 2 * len(tested))
        copies = self._copies(rows, len(tested), fixed)
        statistics, threshold = np.zeros(count), math.inf
        if len(tested):
            if fixed:
                sums = self._fixed_x(
                    gram[np.ix_(tested, tested)], (features.T @ target)[tested], rows, copies
                )
            else:
                sums = self._model_x(features[:, tested], target, copies)
            importance = _entry_gains(*sums, min(2 * len(tested), rows // 2)).reshape(1 + copies, -1)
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

    def _decoys(self, covariance: np.ndarray, copies: int) -> tuple[np.ndarray, np.ndarray]:
        """`A` and `B` such that the decoys are `X @ A + noise @ B`, for noise of unit covariance.

        Swapping a feature with one of its decoys then changes no covariance.
        """
        count, precision = len(covariance), np.linalg.inv(covariance)
        shape = 1 / np.diag(precision) if self.s_method == "ci" else np.ones(count)
        least = np.linalg.eigvalsh(covariance / np.sqrt(np.outer(shape, shape)))[0]
        distance = shape * min(1.0, REACH * least * (copies + 1) / copies)
        rest = np.eye(count) - precision * distance
        joint = np.tile(distance[:, None] * rest, (copies, copies)) + np.diag(np.tile(distance, copies))
        return np.tile(rest, copies), np.linalg.cholesky(joint).T

    def _fixed_x(self, gram: np.ndarray, products: np.ndarray, rows: int, copies: int) -> Sums:
        """The noise is a random orthonormal frame outside the features. It is never built, because its
        products with the target are those of a random turn of the target's residual.
        """
        along, across = self._decoys(gram, copies)
        (count, width), rng = products.shape, np.random.default_rng(seed_from(self.random_state))
        sizes, axes = np.linalg.eigh(np.eye(width) - products.T @ np.linalg.solve(gram, products))
        frame, triangle = np.linalg.qr(rng.standard_normal((max(rows - 1 - count, width), width)))
        turned = frame[: len(across)] * np.sign(np.diag(triangle)) * np.sqrt(np.maximum(sizes, 0)) @ axes.T
        mixing = np.hstack([np.eye(count), along])
        joined = mixing.T @ gram @ mixing
        joined[count:, count:] += across.T @ across
        return joined, np.vstack([products, along.T @ products + across.T @ turned])

    def _model_x(self, X: np.ndarray, target: np.ndarray, copies: int) -> Sums:
        from sklearn.covariance import ledoit_wolf

        along, across = self._decoys(ledoit_wolf(X * math.sqrt(len(X)), assume_centered=True)[0], copies)
        noise = np.random.default_rng(seed_from(self.random_state)).standard_normal((len(X), len(across)))
        joined = np.hstack([X, X @ along + (noise - noise.mean(axis=0)) @ across / math.sqrt(len(X))])
        return joined.T @ joined, joined.T @ target


def _independent(gram: np.ndarray, rows: int) -> np.ndarray:
    """The columns that others do not reproduce; in a wide table, all that vary."""
    varying = np.flatnonzero(np.diag(gram))
    if not 0 < len(varying) < rows:
        return varying
    _, order, rank, _ = dpstrf(gram, tol=DEPENDENT**2)
    return np.sort(order[:rank] - 1).astype(np.intp)


def _entry_gains(gram: np.ndarray, products: np.ndarray, steps: int) -> np.ndarray:
    """What each column adds to the fit at its turn in a forward selection; zero if that never comes."""
    outside, gains = np.diag(gram).copy(), np.zeros(len(gram))
    axes = np.zeros((steps, len(gram)))
    for step in range(steps):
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
