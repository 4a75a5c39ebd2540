"""The good overfitted models: simulating them, cutting off the poor ones, and clustering the rest."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from lawsmith import _core
from lawsmith.doe.gram import Gram
from lawsmith.doe.heredity import Space, check_count

# Effects beyond the largest plausible model, which has a third of the runs unless more is known.
SPARE_EFFECTS = 3
# Beyond this size a raster shows no more, and its submodels are too many to search.
LARGEST_DEFAULT = 20
# At most this share of a whole space counts as good.
GOOD_SHARE = 1 / 3
# k-means takes time with the clusters, and a plot cannot show more.
MAX_CLUSTERS = 50


class Settings(NamedTuple):
    """What the core's simulation takes."""

    size: int
    models: int
    duplicates: bool
    seed: int
    threads: int


@dataclass(frozen=True, eq=False)
class Raster:
    """A row for each model, the best first. The forced effects are not listed."""

    #: The name of each effect that a model may hold.
    names: tuple[str, ...]
    #: Positions in `names`, and their coefficients when effects and response have the same variance.
    #: An effect of several columns has the length of its coefficients.
    effects: np.ndarray
    coefficients: np.ndarray
    adjusted_r2: np.ndarray
    #: Each model's cluster. Cluster 0 holds the best model.
    clusters: np.ndarray

    def frequencies(self, submodels: Sequence[list[int]]) -> np.ndarray:
        """The share of the models that contain each submodel."""
        # The effects that no submodel holds share row 0.
        wanted, row_of = sorted(set().union(*submodels)), np.zeros(len(self.names), dtype=np.intp)
        row_of[wanted] = range(1, len(wanted) + 1)
        members = np.zeros((len(wanted) + 1, len(self.effects)), dtype=bool)
        for column in self.effects.T:
            members[row_of[column], np.arange(len(column))] = True
        counts = [np.count_nonzero(members[row_of[submodel]].all(axis=0)) for submodel in submodels]
        return np.array(counts) / len(self.effects)

    def cluster(self, label: int) -> Raster:
        rows = self.clusters == label
        parts = (self.effects, self.coefficients, self.adjusted_r2, self.clusters)
        return self if rows.all() else Raster(self.names, *(part[rows] for part in parts))


def default_size(gram: Gram, active: int | None) -> int:
    """Free effects in an overfitted model. It leaves freedom for the error, and effects to choose among."""
    effects, columns = len(gram.starts) - 1, max(gram.starts[-1], 1)
    affordable = min((gram.freedom + 1) // 3 + SPARE_EFFECTS, gram.freedom - 2)
    largest = LARGEST_DEFAULT if active is None else min(active + SPARE_EFFECTS, LARGEST_DEFAULT)
    return max(1, min(affordable * effects // columns, 2 * effects // 3, largest))


def simulate(space: Space, gram: Gram, settings: Settings, names: Sequence[str], skipn: Any) -> Raster:
    effects, coefficients, fits = _core.doe_simulate(space, gram, settings)
    kept, shape = _kept(fits, skipn, settings.models), (-1, settings.size)
    parts = (effects.reshape(shape)[:kept], coefficients.reshape(shape)[:kept], fits[:kept])
    return Raster(tuple(names), *parts, clusters=np.zeros(kept, dtype=np.uint8))


def _kept(fits: np.ndarray, skipn: Any, wanted: int) -> int:
    """How many of the models, the best first, count as good."""
    if isinstance(skipn, str) and skipn == "auto":
        # Most of a space that was listed whole is poor, and its elbow would only cut off the very worst.
        count = math.ceil(GOOD_SHARE * len(fits)) if len(fits) < wanted else len(fits)
        misfits = np.log1p(-fits[:count])
        return int(np.argmax(np.linspace(misfits[0], misfits[-1], count) - misfits) or count - 1) + 1
    if isinstance(skipn, Integral):
        # A space with fewer models than were wanted loses the same share of them.
        share = check_count("skipn", skipn, 0, wanted - 1) / wanted
    elif isinstance(skipn, Real) and 0 <= float(skipn) < 1:
        share = float(skipn)
    else:
        raise ValueError(f"skipn must be 'auto', a count, or a share from 0 to below 1, not {skipn!r}.")
    return max(1, len(fits) - round(share * len(fits)))


def find_clusters(raster: Raster, ncluster: Any, max_cluster: int, seed: int) -> np.ndarray:
    """Labels by k-means on which effects each model holds. "auto" takes the elbow of the inertia."""
    from scipy.sparse import csr_matrix
    from sklearn.cluster import KMeans

    rows, size = raster.effects.shape
    members = csr_matrix((np.ones(rows * size), raster.effects.ravel(), np.arange(rows + 1) * size))
    distinct = len(np.unique(raster.effects, axis=0))
    if isinstance(ncluster, str) and ncluster == "auto":
        counts = list(range(1, min(check_count("max_cluster", max_cluster, 3, MAX_CLUSTERS), distinct) + 1))
    else:
        counts = [min(check_count("ncluster", ncluster, 1, MAX_CLUSTERS), distinct)]
    fits = [KMeans(count, n_init=3, random_state=seed).fit(members) for count in counts]
    inertias = np.array([fit.inertia_ for fit in fits])
    labels = fits[np.argmax(np.linspace(inertias[0], inertias[-1], len(fits)) - inertias)].labels_
    first_rows = np.unique(labels, return_index=True)[1]
    return np.argsort(np.argsort(first_rows))[labels].astype(np.uint8)
