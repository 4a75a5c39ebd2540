"""One view of arrays, lists, and pandas and polars frames."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.utils import check_array

from lawsmith.table.partitions import is_partitioned

NUMBERS = "biuf"


def as_floats(values: np.ndarray) -> np.ndarray:
    """`values` as the core can borrow them: float64, and aligned, which a field of packed records is not."""
    return (
        values if values.dtype == np.float64 and values.flags.aligned else np.require(values, np.float64, "A")
    )


def is_polars(data: object) -> bool:
    polars = sys.modules.get("polars")
    return polars is not None and isinstance(data, polars.DataFrame | polars.Series)


def as_series(values: Any) -> pd.Series:
    """A one-dimensional array, list or series as a pandas series that keeps its kind of values."""
    if isinstance(values, pd.Series):
        encoded = isinstance(values.dtype, pd.ArrowDtype) and pa.types.is_dictionary(
            values.dtype.pyarrow_dtype
        )
        return values.astype(object).astype("category") if encoded else values
    if not is_polars(values):
        return pd.Series(values, copy=False)
    polars = sys.modules["polars"]
    categorical = values.dtype in (polars.Categorical, polars.Enum)
    return pd.Series(values.to_numpy(), dtype="category" if categorical else None, copy=False)


def row_label(data: Any, position: int | np.integer) -> Any:
    """What a message calls a row: its label in a pandas index, or else its position."""
    return data.index[position] if isinstance(data, pd.DataFrame | pd.Series) else position


def _as_array(data: Any) -> np.ndarray:
    if isinstance(data, np.ma.MaskedArray):
        data = np.ma.filled(data.astype(float if data.dtype.kind in NUMBERS else object), np.nan)
    if type(data) is np.ndarray and data.ndim == 2 and data.size and data.dtype.kind != "c":
        return data
    if isinstance(data, list | tuple) and len({np.size(row) for row in data[:1000]}) > 1:
        raise ValueError("The rows of X differ in length. Write NaN or None where a value is missing.")
    array = check_array(data, dtype=None, ensure_all_finite=False, ensure_min_samples=0, input_name="X")
    # numpy turns every cell of a list into text as soon as one is text.
    return np.array(data, dtype=object) if array.dtype.kind in "SU" else array


class Frame:
    """The shape, labels and columns of whatever was passed as `X`."""

    def __init__(self, data: Any) -> None:
        if is_partitioned(data):
            data = data.compute()
        if (isinstance(data, Mapping) and not hasattr(data, "shape")) or (
            isinstance(data, np.ndarray) and data.dtype.names
        ):
            data = pd.DataFrame(data)
        self.labels: tuple[str, ...] | None = None
        if isinstance(data, pd.DataFrame) or (is_polars(data) and len(data.shape) == 2):
            if not data.shape[1]:
                _as_array(np.empty(data.shape))
            labels = data.columns if is_polars(data) else data.columns.tolist()
            if labels != list(range(len(labels))):
                self.labels = tuple(map(str, labels))
        else:
            data = _as_array(data)
        self.data = data
        self.rows, self.width = data.shape

    def positions(self) -> dict[str, int]:
        """Where each label is, refusing labels that are used twice."""
        labels = self.labels or ()
        positions = {label: index for index, label in enumerate(labels)}
        if len(positions) < len(labels):
            label, count = Counter(labels).most_common(1)[0]
            raise ValueError(f"{count} columns are named {label!r}. Give each column a name of its own.")
        return positions

    def matrix(self) -> np.ndarray | None:
        """The table as float64 if it is plain numbers throughout; float64 data is not copied."""
        data = self.data
        if isinstance(data, np.ndarray):
            plain = data.dtype.kind in NUMBERS
        elif isinstance(data, pd.DataFrame):
            plain = all(isinstance(kind, np.dtype) and kind.kind in NUMBERS for kind in set(data.dtypes))
        else:
            plain = all(kind.is_float() or kind.is_integer() for kind in data.dtypes)
        if not plain:
            return None
        if isinstance(data, pd.DataFrame):
            return as_floats(data.to_numpy(np.float64))
        return as_floats(data.to_numpy() if is_polars(data) else data)

    def column(self, index: int) -> pd.Series:
        if isinstance(self.data, pd.DataFrame):
            return as_series(self.data[self.data.columns[index]])
        return as_series(self.data[:, index])
