"""Select the features whose association with the target survives shuffling it."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from lawsmith import _core
from lawsmith._checks import check_count
from lawsmith._runtime import seed_from, thread_count
from lawsmith.selection.correction import adjust
from lawsmith.selection.selectors.base import SelectionResult, Selector

# More shuffles than this resolve p-values that no correction asks for.
MOST_PERMUTATIONS = 10**8


@dataclass(eq=False)
class PermutationSelector(Selector):
    """Test each feature on its own, by its correlation (for classes, eta²) with shuffles of the target.

    The null hypothesis is that the feature and the target are independent, and the rows exchangeable.

    >>> X = np.random.default_rng(0).normal(size=(100, 5))
    >>> PermutationSelector(target_fdr=0.01).select(X, X[:, 1] + X[:, 3]).selected
    array([1, 3])
    """

    _: KW_ONLY
    n_permutations: int = 2000
    #: Whether to use more, up to `max_permutations`, when a lone discovery could not pass with fewer.
    auto_permutations: bool = True
    max_permutations: int = 1_000_000
    correction: str = "bh"
    n_jobs: int | None = -1

    def select(self, features: Any, target: Any) -> SelectionResult:
        features, target = self._standardised(features, target)
        count = features.shape[1]
        shuffles = check_count("n_permutations", self.n_permutations, most=MOST_PERMUTATIONS)
        most = check_count("max_permutations", self.max_permutations, most=MOST_PERMUTATIONS)
        # The correction multiplies the smallest p-value by this much.
        factor = adjust([1e-15], self.correction, count)[0] / 1e-15
        if self.auto_permutations:
            shuffles = max(shuffles, min(math.ceil(2 * factor / self.target_fdr), most))
        seed, threads = seed_from(self.random_state), thread_count(self.n_jobs)
        p = (1 + np.array(_core.count_exceedances(features, target, shuffles, seed, threads))) / (
            1 + shuffles
        )
        q = adjust(p, self.correction)
        selected = np.flatnonzero(q <= self.target_fdr)
        coarse = factor / (1 + shuffles) > self.target_fdr
        return SelectionResult(
            selected=selected,
            statistics=1 - p,
            p_values=p,
            q_values=q,
            threshold=float(np.min(1 - p[selected], initial=np.inf)),
            target_fdr=self.target_fdr,
            n_candidates=count,
            method=f"permutation ({self.correction})",
            warnings_raised=(f"{shuffles} permutations are too few for a lone feature to pass.",)
            * int(coarse),
        )
