"""`BeamSearch`: the feature beam on its own, with no split and no tests."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from lawsmith._runtime import seed_from, thread_count
from lawsmith.limits import Limits
from lawsmith.parameters import FeatureSettings
from lawsmith.search.features import DEFAULT_DEPTH, DEFAULT_ROWS, search_features
from lawsmith.search.result import SearchResult
from lawsmith.search.snapping import snapped
from lawsmith.table.gaps import complete_rows
from lawsmith.table.intake import take_in
from lawsmith.table.units import UnitsLike, read_units


@dataclass(kw_only=True, eq=False)
class BeamSearch(FeatureSettings):
    """Build features one operator at a time, keeping those that best predict a target.

    `docs/feature-search.md` describes the parameters.

    >>> import numpy as np
    >>> X = np.random.default_rng(0).uniform(1, 5, (200, 3))
    >>> BeamSearch().run(X, X[:, 0] * X[:, 1] / X[:, 2]).names[0]
    'x0*x1/x2'
    """

    max_depth: int = DEFAULT_DEPTH
    fitted_ops: Sequence[str] | None = ()
    magnitude_slots: int | str = 0
    residual_slots: int | str = 0
    problem_type: str = "regression"

    def run(
        self, data: Any, target: Any, columns: Sequence[str] | None = None, units: UnitsLike = None
    ) -> SearchResult:
        """Search the complete rows of `data`: a matrix whose names are `columns`, a frame or a mapping.

        The result is also kept as `result_`.
        """
        started = time.perf_counter()
        if columns is not None:
            data = pd.DataFrame(data, columns=list(columns))
        table = take_in(data, target, classify=self.problem_type == "classification")
        X, y, names = table.X, table.y, table.encoding.names
        if (complete := complete_rows(table, table.gappy)) is not None:
            X, y = X[complete], y[complete]
            if len(y) < 2:
                raise ValueError(f"{len(y)} rows have no missing value, and a search needs two or more.")
        declared = read_units(units, None, table.encoding.sources, names)
        limits = Limits.of(self, declared)
        result = search_features(
            X if declared is None else declared.convert(X),
            y,
            names,
            limits,
            self,
            problem_type=self.problem_type,
            seed=seed_from(self.random_state),
            threads=thread_count(self.n_jobs),
        )
        features = result.expressions
        if declared is not None:
            features = [declared.restore(feature, target=False) for feature in features]
        if self.problem_type == "regression":
            step = -(-len(y) // DEFAULT_ROWS)
            features = [snapped(feature, X[::step], y[::step]) for feature in features]
        nodes = tuple(node._replace(expression=new) for node, new in zip(result.nodes, features, strict=True))
        self.result_ = replace(result, nodes=nodes, elapsed=time.perf_counter() - started)
        if self.verbose:
            print(self.result_.summary())
        return self.result_
