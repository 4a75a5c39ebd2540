"""The transformer: the terms of a tested equation, as features for another model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin

from lawsmith.estimators.base import BeamFeatBase
from lawsmith.fit.likelihood import LOGISTIC, NORMAL
from lawsmith.search.scorers import target_columns


@dataclass(kw_only=True, eq=False, repr=False)
class BeamFeatTransformer(TransformerMixin, BeamFeatBase):
    """Turn a table into the terms that passed the screen, for the next step of a pipeline.

    When none passes, the output is one column of ones, named "1", from which any model learns the mean.
    `lawsmith.parameters.Parameters` describes the other parameters.

    >>> import numpy as np
    >>> X = np.random.default_rng(0).uniform(1, 5, (200, 3))
    >>> BeamFeatTransformer().fit(X, 3 * X[:, 0] / X[:, 1]).get_feature_names_out().tolist()
    ['x0/x1']
    """

    #: "regression" or "classification".
    problem_type: str = "regression"

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Search and test, as the regressor or the classifier does."""
        classify = self.problem_type == "classification"
        table, labels = self._take_in(X, y, sample_weight, groups, classify=classify)
        targets = [(table.target_name, y) for y in target_columns(table.y, self.problem_type).T.copy()]
        self._discover(table, targets, labels, LOGISTIC if classify else NORMAL)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """A column for each term: NaN where it is undefined or reads a gap."""
        for found in self._equations:
            found.values(X, self.n_jobs)
        terms = self._term_values(X)
        return terms if terms.shape[1] else np.ones((len(terms), 1))

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> np.ndarray:
        """The formula of each column of `transform`."""
        names = super().get_feature_names_out(input_features)
        return names if len(names) else np.array(["1"], dtype=object)

    @property
    def n_features_out_(self) -> int:
        """The number of columns of `transform`."""
        return max(len(self.features_), 1)
