"""The screen's tests, on the rows of all partitions that are not in the sample."""

from __future__ import annotations

from functools import partial

import numpy as np

from lawsmith.expression.tree import Sum
from lawsmith.selection.evidence import Trial
from lawsmith.selection.partitioned.passes import Passes
from lawsmith.selection.rows import Rows
from lawsmith.selection.significance import p_values
from lawsmith.selection.terms import values


class PartitionedTrial(Trial):
    """The rows that it is given only say where a frozen column is held."""

    passes: Passes

    def _p_values(
        self, design: list[Sum], rivals: list[Sum], tested: np.ndarray, rows: Rows, spent: int
    ) -> np.ndarray:
        written = [place for place, rival in enumerate(rivals) if rival.terms]
        regressors = partial(_finite_values, [*design, *(rivals[place] for place in written)])
        reduced = self.passes.reduce(self.passes.reader.reference, regressors, held_out=True).rows
        matrix = np.zeros((len(reduced.y), len(rivals)))
        matrix[:, written] = reduced.X[:, len(design) :]
        clusters = np.unique(np.asarray(reduced.clusters), return_inverse=True)[1]
        return p_values(
            Rows(reduced.X[:, : len(design)], reduced.y, None, clusters), tested, matrix, "squares"
        )


def _finite_values(expressions: list[Sum], X: np.ndarray) -> np.ndarray:
    return np.nan_to_num(values(expressions, X), nan=0.0)
