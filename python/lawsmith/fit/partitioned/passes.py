"""One pass over all partitions, which shrinks a regression on them to a few thousand rows.

Each cluster of rows is rotated so that all that it says about the coefficients lies in as many rows as
there are columns. Those rows are a regression with the same estimates, the same classical and clustered
standard errors, and so the ordinary tests apply to them.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lawsmith.expression.numeric import evaluate
from lawsmith.expression.tree import Sum
from lawsmith.fit.likelihood import Likelihood
from lawsmith.split.rows import Rows
from lawsmith.table.columns import numbers_of
from lawsmith.table.encoding import Encoding
from lawsmith.table.partitions import Layout, Part, Partitions, in_sample

# Runs of consecutive rows, or sets of whole groups. This many fix a standard error to within 6%.
CLUSTERS = 128
# Partial results that one task merges.
FAN_IN = 16

#: From a matrix of encoded columns to the regressors.
Regressors = Callable[[np.ndarray], np.ndarray]


class Reduced(NamedTuple):
    """A regression of residuals, weighted and rotated."""

    rows: Rows
    #: The weighted sum of squares or the deviance, and the number of rows in it.
    loss: float
    used: int
    outliers: np.ndarray
    #: Complete rows on which the equation is undefined.
    undefined: int


class Reader(NamedTuple):
    """How a worker turns a partition into the rows of one equation."""

    encoding: Encoding
    target_name: str
    likelihood: Likelihood
    #: The class whose log-odds the equation gives, in a list; empty for a numeric target.
    label: list[Any]
    mean_weight: float
    #: The sample's equation and noise, which give every row its weight once and for all.
    reference: Sum
    additive: float
    proportional: float

    def read(self, part: Part) -> Rows:
        """A row that has a gap, or a weight of zero, gets a weight of NaN."""
        X = self.encoding.encode(part.X, columns := self.reference.columns())
        if self.label:
            y = np.where(part.y.notna(), part.y.isin(self.label), np.nan)
        else:
            y = numbers_of(part.y, self.target_name)
        weights = np.ones(len(y)) if part.weights is None else part.weights.to_numpy(float) / self.mean_weight
        if np.isinf(y).any() or not (np.isfinite(weights) & (weights >= 0)).all():
            raise ValueError(
                "The target must be finite or missing, and sample_weight finite and not negative."
            )
        weights[np.isnan(y) | np.isnan(X[:, columns]).any(axis=1) | (weights == 0)] = np.nan
        return Rows(X, y, weights)


class Passes(NamedTuple):
    partitions: Partitions
    reader: Reader

    def reduce(self, expression: Sum, regressors: Regressors, *, held_out: bool = False) -> Reduced:
        """Regress on `regressors` the residuals of `expression`, or outside the sample the whole target."""
        import dask

        whole = self.partitions
        sampled = whole.sampled if held_out else None
        job = dask.delayed(
            _Job(self.reader, expression, regressors, whole.layout, whole.starts, sampled), traverse=False
        )
        results = [dask.delayed(_reduce)(table, i, job) for i, table in enumerate(whole.tables)]
        while len(results) > 1:
            results = [dask.delayed(_merge)(results[i : i + FAN_IN]) for i in range(0, len(results), FAN_IN)]
        reduced = results[0].compute()
        clusters = np.unique(reduced.rows.clusters, return_inverse=True)[1]
        return reduced._replace(rows=reduced.rows._replace(clusters=clusters))


class _Job(NamedTuple):
    """What every task of one pass needs."""

    reader: Reader
    expression: Sum
    regressors: Regressors
    layout: Layout
    starts: np.ndarray
    #: The hashes of the rows to leave out, by partition.
    sampled: list[np.ndarray] | None


def _reduce(joined: pd.DataFrame, index: int, job: _Job) -> Reduced:
    reader, expression, regressors, layout, starts, hashes = job
    part, start, total = layout.split(joined), starts[index], starts[-1]
    sampled = None if hashes is None else in_sample(joined, hashes[index], hashes)
    X, y, weights, *_ = reader.read(part)
    assert weights is not None
    reference, values, design = evaluate(reader.reference, X), evaluate(expression, X), regressors(X)
    defined = np.isfinite(reference) & np.isfinite(values) & np.isfinite(design).all(axis=1)
    undefined = np.count_nonzero(~defined & (weights > 0))
    used, outliers = np.flatnonzero(defined & (weights > 0)), np.empty(0, dtype=np.intp)
    if len(used):
        outliers = used[
            reader.likelihood.noise(Rows(X[used, :0], y[used], weights[used]), reference[used]).outliers
        ]
    used = np.setdiff1d(used, outliers if sampled is None else np.append(outliers, sampled))
    weights = weights[used] / (reader.additive**2 + (reader.proportional * reference[used]) ** 2)
    loss, root, residual = reader.likelihood.linearise(values[used], y[used], weights)
    if part.groups is None:
        clusters = (start + used) * CLUSTERS // total
    else:
        clusters = (pd.util.hash_array(part.groups.to_numpy()[used]) % CLUSTERS).astype(np.intp)
    response = residual if sampled is None else residual + root * values[used]
    table = np.column_stack([design[used] * root[:, None], response])
    return Reduced(_rotated(table, clusters), float(loss), len(used), start + outliers, int(undefined))


def _merge(results: Sequence[Reduced]) -> Reduced:
    rows, losses, counts, outliers, undefined = zip(*results, strict=True)
    table = np.vstack([np.column_stack([one.X, one.y]) for one in rows])
    rotated = _rotated(table, np.concatenate([one.clusters for one in rows]))
    return Reduced(rotated, sum(losses), sum(counts), np.concatenate(outliers), sum(undefined))


def _rotated(table: np.ndarray, clusters: np.ndarray) -> Rows:
    """The regression whose response is the last column of `table`, less the rows that hold only noise."""
    order = np.argsort(clusters, kind="stable")
    labels, firsts = np.unique(clusters[order], return_index=True)
    blocks = [
        np.linalg.qr(table[rows], mode="r")[: table.shape[1] - 1] for rows in np.split(order, firsts)[1:]
    ]
    kept = np.vstack([table[:0], *blocks])
    return Rows(kept[:, :-1], kept[:, -1], None, np.repeat(labels, [len(block) for block in blocks]))
