"""The first two stages: split a sample of the table, and search its search rows."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from lawsmith.search.proposers import Proposals, Proposers
from lawsmith.split.dependence import in_order_of_contents, with_dependence
from lawsmith.split.holdout import SMALL_TABLE, Split, split
from lawsmith.split.rows import Rows, sample
from lawsmith.table.gaps import Searchable, complete_rows, searchable
from lawsmith.table.intake import Intake

# The search and the screen share a sample of this many rows, on which a term that explains a thousandth
# of the residual variance is already significant. The final constants come from all rows.
MAX_ROWS = 60_000
# The sample is copied three times, so that of a wide table is smaller, down to a floor.
MAX_CELLS = 3_000_000
MIN_SAMPLE = 6000


class Searched(NamedTuple):
    usable: Searchable
    split: Split
    proposals: Proposals
    #: The least and greatest value of each column; empty where no equation may read it.
    ranges: np.ndarray


def split_and_propose(proposers: Proposers, table: Intake, rows: Rows) -> Searched:
    """No proposal reads a column whose gaps were filled."""
    usable = searchable(table)
    parts = _split(proposers, rows, usable)
    proposals = proposers.propose(parts.search)
    read = {j for model in proposals.models[:1] for j in model.expression.columns()}
    complete = complete_rows(table, read) if usable.fill.keys() & read else None
    if complete is not None and np.count_nonzero(complete) > 2:
        # A filled gap breaks a law, so the search runs again on the rows that have what it wants.
        idle = {*usable.idle, *(j for j in table.gappy if np.isnan(table.X[complete, j]).any())}
        usable = usable._replace(rows=np.flatnonzero(complete), fill={}, idle=tuple(idle))
        parts = _split(proposers, rows, usable)
        proposals = proposers.propose(parts.search)
    ranges = table.encoding.ranges.copy()
    if filled := usable.fill.keys():
        ranges[list(filled)] = 0.0
        models = [one for one in proposals.models if filled.isdisjoint(one.expression.columns())]
        pieces = [one for one in proposals.pieces if filled.isdisjoint(one.columns())]
        proposals = proposals._replace(models=models, pieces=pieces)
    return Searched(usable, parts, proposals, ranges)


def sampled(count: int, width: int, seed: int) -> np.ndarray | None:
    """The positions of the rows that stand for a tall table; None if all do."""
    return sample(count, min(max(MAX_CELLS // width, MIN_SAMPLE), MAX_ROWS), seed)


def _split(proposers: Proposers, everything: Rows, usable: Searchable) -> Split:
    p, likelihood = proposers.parameters, proposers.scoring.likelihood
    count = len(everything.y if usable.rows is None else usable.rows)
    picked = sampled(count, everything.X.shape[1], proposers.seed)
    positions = np.arange(count) if picked is None else picked
    positions = positions if usable.rows is None else usable.rows[positions]
    rows = (
        everything._replace(X=everything.X[:, :0])
        .take(positions)
        ._replace(X=usable.take(everything.X, positions))
    )
    # The replicates of a small table keep their degrees of freedom, and only squares allow averaging.
    most = SMALL_TABLE if likelihood.is_squares else len(rows.y)
    rows = with_dependence(rows, p.rows, merge_above=most if likelihood.is_regression else math.inf)
    rows = in_order_of_contents(rows) if picked is None else rows
    holdout = None if p.selector is None else p.selection_holdout
    return split(rows, likelihood.informative_rows(rows.y), holdout, p.parsimony_holdout, proposers.seed)
