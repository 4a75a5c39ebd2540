"""What the feature beam returns."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lawsmith.expression.digits import LEAST_DIGITS
from lawsmith.expression.text import to_text
from lawsmith.expression.tree import Sum

# Features that a summary lists.
SHOWN = 10


class Node(NamedTuple):
    """A feature, its score against the target, and the depth at which it was built."""

    expression: Sum
    score: float
    depth: int


class DepthRecord(NamedTuple):
    """What happened at one depth. Depth 0 is the input columns."""

    depth: int
    n_proposed: int
    n_kept: int
    n_rejected_units: int
    #: Undefined on a row, constant, or with a denominator too near zero.
    n_rejected_numeric: int
    #: Near copies of a better candidate, met before the beam was full.
    n_rejected_redundant: int
    #: Over `max_inputs`.
    n_rejected_constraints: int
    #: Proposals with a newly fitted constant.
    n_fitted: int
    #: Kept for their magnitude.
    n_magnitude: int
    best_score: float
    elapsed: float

    @property
    def n_evaluated(self) -> int:
        """The candidates that were scored."""
        return self.n_proposed - self.n_rejected_units - self.n_rejected_numeric - self.n_rejected_constraints


@dataclass(frozen=True, eq=False)
class SearchResult:
    """The features that a search ends with, best first, and an account of each depth."""

    nodes: tuple[Node, ...]
    #: The names of the columns that the expressions read.
    columns: tuple[str, ...]
    trace: tuple[DepthRecord, ...]
    n_rejected_redundant_final: int
    elapsed: float

    def __len__(self) -> int:
        return len(self.nodes)

    @property
    def expressions(self) -> list[Sum]:
        return [node.expression for node in self.nodes]

    @cached_property
    def names(self) -> list[str]:
        """Each feature as text."""
        return [to_text(node.expression, self.columns, LEAST_DIGITS) for node in self.nodes]

    @property
    def scores(self) -> np.ndarray:
        return np.array([node.score for node in self.nodes])

    @property
    def n_proposed_total(self) -> int:
        return sum(record.n_proposed for record in self.trace[1:])

    @property
    def n_evaluated_total(self) -> int:
        return sum(record.n_evaluated for record in self.trace[1:])

    def summary(self) -> str:
        """The counts of each depth, and the best features."""
        depths = (
            f"depth {record.depth}: {record.n_proposed:,} proposed, {record.n_evaluated:,} scored, "
            f"{record.n_kept:,} kept, best score {record.best_score:.4f}"
            for record in self.trace
        )
        best = (
            f"  {node.score:.4f}  {name}" for node, name in zip(self.nodes, self.names[:SHOWN], strict=False)
        )
        head = f"{len(self)} features from {self.n_proposed_total:,} candidates in {self.elapsed:.3f} s"
        return "\n".join([head, *depths, *best])


#: For a fit that ran no feature beam on the table's own target.
NO_FEATURES = SearchResult((), (), (), 0, 0.0)
