"""A Dask DataFrame as a list of partitions, from which a sample can be drawn without gathering the rest.

Dask promises no order of rows: after a shuffle, each computation may give another. So the columns of a row
are joined before anything is computed, and a later pass knows the sample's rows by their values.
"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

# The sample has this many rows, of which the search takes the 20,000 that it can use; fewer if it would
# then have more cells than this, which take 160 MB.
SAMPLE_ROWS = 30_000
SAMPLE_CELLS = 20_000_000
# A float's last bits depend on the order in which it was summed, so a row's hash ignores this many.
UNSTABLE_BITS = 16


def is_partitioned(data: object) -> bool:
    dataframe = sys.modules.get("dask.dataframe")
    return dataframe is not None and isinstance(data, dataframe.DataFrame)


class Part(NamedTuple):
    """What `fit` was given, for some rows."""

    X: pd.DataFrame
    y: pd.Series
    weights: pd.Series | None
    groups: pd.Series | None


class Layout(NamedTuple):
    """The labels of a joined table, whose columns are those of X and then each series that was given."""

    columns: pd.Index
    #: The name of each such series, by the argument that held it.
    series: dict[str, Any]

    def split(self, table: pd.DataFrame) -> Part:
        width = len(self.columns)
        found = {
            argument: table.iloc[:, j].rename(name)
            for j, (argument, name) in enumerate(self.series.items(), width)
        }
        X = table.iloc[:, :width].set_axis(self.columns, axis=1)
        return Part(X, found["y"], found.get("sample_weight"), found.get("groups"))


class Partitions(NamedTuple):
    """A table that stays where it is."""

    #: A delayed joined table for each partition.
    tables: list[Any]
    layout: Layout
    #: The position of each partition's first row, and at the end the number of rows.
    starts: np.ndarray
    #: For each partition, the hashes of its rows in the sample.
    sampled: list[np.ndarray]

    @property
    def rows(self) -> int:
        return int(self.starts[-1])

    @property
    def sample_rows(self) -> int:
        return sum(map(len, self.sampled))


def partition(X: Any, y: Any, weights: Any, groups: Any, seed: int) -> tuple[Partitions, Part]:
    """A Dask DataFrame's partitions and a sample of its rows. The others are Dask Series, or None."""
    import dask

    joined, layout = _joined(X, y, weights, groups)
    tables = joined.to_delayed()
    starts = np.cumsum([0, *dask.compute(*map(dask.delayed(len), tables))])
    size = min(starts[-1], SAMPLE_ROWS, SAMPLE_CELLS // max(len(X.columns), 1))
    rows = np.sort(np.random.default_rng(seed).choice(starts[-1], size, replace=False))
    shares = np.split(rows, rows.searchsorted(starts[1:-1]))
    draws = zip(tables, shares, starts, strict=False)
    pieces, hashes = zip(
        *dask.compute(*(dask.delayed(_draw)(table, share, start) for table, share, start in draws)),
        strict=True,
    )
    return Partitions(tables, layout, starts, list(hashes)), layout.split(_stacked(pieces))


def gathered(X: Any, y: Any, weights: Any = None, groups: Any = None) -> Part:
    """The arguments as they are, or for a Dask DataFrame in memory, with each row beside its own target."""
    if not is_partitioned(X) or y is None:
        return Part(X, y, weights, groups)
    joined, layout = _joined(X, y, weights, groups)
    return layout.split(joined.compute().reset_index(drop=True))


def in_sample(table: pd.DataFrame, own: np.ndarray, sampled: Sequence[np.ndarray]) -> np.ndarray:
    """The positions of the sample's rows in a partition, from which those with the hashes `own` were drawn.

    Equal rows are interchangeable, so as many of them are taken as were drawn.
    """
    hashes = pd.Series(_hashes(table))
    candidates = hashes[hashes.isin(own)]
    drawn = candidates.groupby(candidates).cumcount() < candidates.map(pd.Series(own).value_counts())
    if drawn.sum() == len(own):
        return candidates.index[drawn].to_numpy()
    # Splitting the partitions of a shuffled table sends a row now to this one, now to that.
    return np.flatnonzero(hashes.isin(np.concatenate(sampled)))


def _joined(X: Any, y: Any, weights: Any, groups: Any) -> tuple[Any, Layout]:
    """One Dask DataFrame of all the arguments, so that Dask computes what they come from only once."""
    dataframe = sys.modules["dask.dataframe"]
    given = {"y": y, "sample_weight": weights, "groups": groups}
    given = {name: values for name, values in given.items() if values is not None or name == "y"}
    for name, values in given.items():
        if not isinstance(values, dataframe.Series) or values.npartitions != X.npartitions:
            raise ValueError(
                f"X is a Dask DataFrame, so {name} must be a Dask Series with the same partitions, such as "
                "a column of the frame that X came from."
            )
    pieces = [X, *given.values()]
    meta = _side_by_side(*map(dataframe.utils.make_meta, pieces))
    joined = dataframe.map_partitions(
        _side_by_side, *pieces, meta=meta, enforce_metadata=False, align_dataframes=False
    )
    return joined, Layout(X.columns, {name: values.name for name, values in given.items()})


def _side_by_side(X: pd.DataFrame, *columns: pd.Series) -> pd.DataFrame:
    for values in columns:
        reordered = not values.index.equals(X.index) and values.index.isin(X.index).all()
        if len(values) != len(X) or (reordered and X.index.isin(values.index).all()):
            raise ValueError(
                f"X and {values.name!r} differ in the number or the order of their rows. Join them in one "
                "Dask DataFrame, and pass its columns."
            )
    return pd.concat([one.reset_index(drop=True) for one in (X, *columns)], axis=1, ignore_index=True)


def _draw(table: pd.DataFrame, rows: np.ndarray, start: int) -> tuple[pd.DataFrame, np.ndarray]:
    """The whole table's `rows`, labelled as such, from the partition that begins at `start`."""
    rows = rows[rows < start + len(table)]
    drawn = table.iloc[rows - start].set_axis(rows)
    return drawn, _hashes(drawn)


def _hashes(table: pd.DataFrame) -> np.ndarray:
    columns = {
        j: values.to_numpy().view(np.uint64) >> UNSTABLE_BITS if values.dtype == np.float64 else values
        for j, values in table.items()
    }
    return pd.util.hash_pandas_object(pd.DataFrame(columns), index=False).to_numpy()


def _stacked(pieces: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """pandas drops the categorical type of a column whose pieces know different levels."""
    filled = [piece for piece in pieces if len(piece)] or pieces[:1]
    categorical = filled[0].select_dtypes("category").columns
    return pd.concat(filled).astype(dict.fromkeys(categorical, "category"))
