"""A Dask DataFrame as a list of partitions, from which a sample can be drawn without gathering the rest."""

from __future__ import annotations

import sys
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

# The sample has this many rows, of which the search takes the 20,000 that it can use; fewer if it would
# then have more cells than this, which take 160 MB.
SAMPLE_ROWS = 30_000
SAMPLE_CELLS = 20_000_000


def is_partitioned(data: object) -> bool:
    dataframe = sys.modules.get("dask.dataframe")
    return dataframe is not None and isinstance(data, dataframe.DataFrame)


class Part(NamedTuple):
    """What `fit` was given, for some rows."""

    X: pd.DataFrame
    y: pd.Series
    weights: pd.Series | None
    groups: pd.Series | None

    def take(self, rows: np.ndarray) -> Part:
        return Part._make(None if values is None else values.iloc[rows] for values in self)


class Partitions(NamedTuple):
    """A table that stays where it is."""

    #: A delayed `Part` for each partition.
    parts: list[Any]
    #: The position of each partition's first row, and at the end the number of rows.
    starts: np.ndarray
    #: The positions of the sample's rows, ascending. They do not depend on how the table is partitioned.
    sampled: np.ndarray

    @property
    def rows(self) -> int:
        return int(self.starts[-1])

    def sampled_in(self, index: int) -> np.ndarray:
        """The sample's rows within one partition."""
        first, end = self.sampled.searchsorted(self.starts[index : index + 2])
        return self.sampled[first:end] - self.starts[index]

    def sample(self) -> Part:
        import dask

        taken = dask.compute(*(part.take(self.sampled_in(i)) for i, part in enumerate(self.parts)))
        filled = [part for part in taken if len(part.y)] or taken[:1]
        return Part._make(
            None if pieces[0] is None else pd.concat(pieces, ignore_index=True)
            for pieces in zip(*filled, strict=True)
        )


def partition(X: Any, y: Any, weights: Any, groups: Any, seed: int) -> Partitions:
    """Count the rows of a Dask DataFrame. The other arguments are Dask Series beside it, or None."""
    import dask

    columns = []
    for name, values in (("y", y), ("sample_weight", weights), ("groups", groups)):
        if values is None and name != "y":
            columns.append([None] * X.npartitions)
        elif isinstance(values, sys.modules["dask.dataframe"].Series) and values.npartitions == X.npartitions:
            columns.append(values.to_delayed())
        else:
            raise ValueError(
                f"X is a Dask DataFrame, so {name} must be a Dask Series with the same partitions, such as "
                "a column of the frame that X came from."
            )
    parts = [dask.delayed(_part)(*pieces) for pieces in zip(X.to_delayed(), *columns, strict=True)]
    starts = np.cumsum([0, *dask.compute(*map(dask.delayed(_length), parts))])
    size = min(starts[-1], SAMPLE_ROWS, SAMPLE_CELLS // max(len(X.columns), 1))
    return Partitions(
        parts, starts, np.sort(np.random.default_rng(seed).choice(starts[-1], size, replace=False))
    )


def _part(X: pd.DataFrame, *columns: Any) -> Part:
    if any(values is not None and len(values) != len(X) for values in columns):
        raise ValueError("The partitions of X and of y, sample_weight or groups differ in length.")
    return Part(X, *columns)


def _length(part: Part) -> int:
    return len(part.y)
