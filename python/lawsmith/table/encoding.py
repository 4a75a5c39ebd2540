"""The record of how a table became a matrix, which turns new rows into the same columns."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from lawsmith.exceptions import UnseenLevelWarning
from lawsmith.table.columns import Column, encode
from lawsmith.table.frames import Frame, row_label


@dataclass(frozen=True, eq=False)
class Encoding:
    """The columns that equations read, and how each is made from the user's table."""

    #: The names of the user's columns: `x0`, `x1`, ... when the table had none.
    sources: tuple[str, ...]
    #: Whether those names are the table's own.
    named: bool
    columns: tuple[Column, ...]
    #: For each of the user's columns, the levels seen in training; empty unless it is text or categorical.
    levels: tuple[tuple[str, ...], ...]
    #: The least and greatest training value of each encoded column, of shape (columns, 2).
    ranges: np.ndarray
    #: Encoded columns that no equation may read, because they are empty, constant or duplicates.
    idle: tuple[int, ...] = ()
    #: Whether a file's cell "28%" is 0.28 to the model. To one that was saved in format 1, it is 28.
    percent_fractions: bool = True

    @property
    def names(self) -> list[str]:
        """The name of each encoded column, as equations print it."""
        return [column.name for column in self.columns]

    def encode(self, X: Any, used: Iterable[int] | None = None, *, checked: bool = True) -> np.ndarray:
        """New rows as a float64 matrix with NaN for gaps; a float64 array is not copied.

        Named columns are found by name. When `used` lists the encoded columns that will be read, the
        others may be absent or hold anything, both in `X` and in the result. Unless the result is `checked`,
        the caller refuses infinities.
        """
        frame = Frame(X)
        wanted = range(len(self.columns)) if used is None else sorted(used)
        in_order = frame.labels is None or not self.named or frame.labels == self.sources
        if in_order and frame.width != len(self.sources):
            raise ValueError(
                f"X has {frame.width} features, but lawsmith is expecting {len(self.sources)} features as "
                "input. Pass the columns that the model was fitted on."
            )
        direct = in_order and frame.width == len(self.columns) and not any(self.levels)
        direct = direct and all(self.columns[j][1:3] == (j, "number") for j in wanted)
        matrix = frame.matrix() if direct else None
        if matrix is None:
            matrix = self._assemble(frame, wanted, None if in_order else frame.positions())
        if checked:
            self.refuse_infinities(matrix, wanted, frame.data)
        return matrix

    def aside(self, X: Any, name: str) -> pd.Series | None:
        """A column that describes new rows and is no input, if `X` has it."""
        frame = Frame(X)
        place = frame.positions().get(name) if frame.labels and self.named else self.sources.index(name)
        return None if place is None else frame.column(place)

    def _assemble(self, frame: Frame, wanted: Iterable[int], positions: dict[str, int] | None) -> np.ndarray:
        matrix = np.zeros((frame.rows, len(self.columns)), order="F")
        for source, group in groupby(wanted, lambda j: self.columns[j].source):
            indices, name = list(group), self.sources[source]
            if positions is not None and name not in positions:
                raise ValueError(
                    f"X has no column {name!r}, which the model was fitted on. Add or rename it."
                )
            values = frame.column(source if positions is None else positions[name])
            encoded, levels = encode(values, name, [self.columns[j] for j in indices])
            for index, column in zip(indices, encoded, strict=True):
                matrix[:, index] = column
            if unseen := sorted(set(levels).difference(self.levels[source])):
                message = f"Column {name!r} holds levels not seen in training, such as {unseen[0]!r}."
                warnings.warn(
                    f"{message} Its indicators are 0 on those rows.", UnseenLevelWarning, stacklevel=4
                )
        return matrix

    def refuse_infinities(self, matrix: np.ndarray, wanted: Iterable[int], X: Any) -> None:
        """`matrix` is `X`, encoded."""
        # A finite sum proves all is well in one pass. A dot product would leave BLAS's threads spinning.
        if matrix.flags.c_contiguous and np.isfinite(np.einsum("ij->", matrix)):
            return
        for index in wanted:
            infinite = np.isinf(matrix[:, index])
            if infinite.any():
                raise ValueError(
                    f"Column {self.columns[index].name!r} holds infinity in row "
                    f"{row_label(X, infinite.argmax())}. Correct the value, or write NaN if it is missing."
                )
