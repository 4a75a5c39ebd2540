"""Some rows of a table, with what is known of the dependence among them."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np


class Rows(NamedTuple):
    """Inputs, responses and weights."""

    X: np.ndarray
    y: np.ndarray
    weights: np.ndarray | None = None
    #: Rows with one label (0, 1, ...) may depend on one another. None when every row stands alone.
    clusters: np.ndarray | None = None
    #: In a series, how far each row's inputs lie from those before it; otherwise None.
    steps: np.ndarray | None = None
    #: Where replicates were averaged, the variance of a single response around its average.
    within: float = 0.0
    #: Whether each cluster holds the replicates of one setting.
    replicated: bool = False

    @property
    def serial(self) -> bool:
        """Whether neighbouring rows resemble each other. The clusters are then consecutive."""
        return self.steps is not None

    def take(self, index: np.ndarray | None) -> Rows:
        """A copy of the rows that positions or a mask pick; None picks them all, uncopied."""
        if index is None:
            return self
        weights, steps = (None if values is None else values[index] for values in (self.weights, self.steps))
        clusters = None if self.clusters is None else np.unique(self.clusters[index], return_inverse=True)[1]
        return Rows(self.X[index], self.y[index], weights, clusters, steps, self.within, self.replicated)

    def for_core(self, likelihood: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray | None, Any]:
        return self.X, self.y, self.weights, likelihood

    @property
    def n_clusters(self) -> int:
        """How many independent pieces the rows make."""
        return len(self.y) if self.clusters is None else int(self.clusters.max()) + 1

    def cluster_sums(self, scores: np.ndarray) -> np.ndarray:
        """Each column of `scores`, summed within each cluster."""
        if self.clusters is None:
            return scores
        return np.column_stack([np.bincount(self.clusters, column) for column in scores.T])


def sample(count: int, most: int, seed: int) -> np.ndarray | None:
    """The ascending positions of `most` rows drawn from `count`; None if there are no more than that."""
    if count <= most:
        return None
    return np.sort(np.random.default_rng(seed).choice(count, most, replace=False, shuffle=False))
