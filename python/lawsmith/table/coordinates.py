"""The columns as the searches see them: in coherent units, and with a far origin brought near."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from lawsmith.expression.numeric import tidy
from lawsmith.expression.terms import shifted
from lawsmith.expression.tree import Sum
from lawsmith.table.units import Units

# A column that varies by less than this share of its size, as Unix time does, cannot show where its zero is.
FAR_ORIGIN = 2e-3


class Coordinates(NamedTuple):
    units: Units | None = None
    #: By column, the round value from which it is counted.
    origins: tuple[tuple[int, float], ...] = ()

    @classmethod
    def of(cls, units: Units | None, ranges: np.ndarray) -> Coordinates:
        """`ranges` holds each column's least and greatest value."""
        low, high = ranges.T if units is None else units.convert(ranges.T)
        far = np.flatnonzero((low < high) & (high - low < FAR_ORIGIN * np.abs(low))).tolist()
        return cls(units, tuple((j, round_origin(low[j], high[j])) for j in far))

    def of_rows(self, X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if self.units is not None:
            X, y = self.units.convert(X), self.units.convert_target(y)
        X = X.copy() if self.origins else X
        for column, origin in self.origins:
            X[:, column] -= origin
        return X, y

    def to_search(self, expression: Sum) -> Sum:
        """An equation over the user's columns as one over the search's."""
        if self.units is not None:
            expression = self.units.converted(tidy(expression.unnamed()))
        if self.origins:
            expression = tidy(shifted(expression.unnamed(), {j: -origin for j, origin in self.origins}))
        return expression

    def to_user(self, expression: Sum, *, target: bool = True) -> Sum:
        """The inverse of `to_search`. Without `target` it is a feature, which predicts nothing."""
        if self.origins:
            expression = shifted(expression, dict(self.origins))
        return expression if self.units is None else self.units.restore(expression, target=target)


def round_origin(low: float, high: float) -> float:
    """A round number at or a little below `low`, such as 1990 for the years 1993 to 2013."""
    power = math.floor(math.log10(high - low))
    return float(f"{math.floor(low / 10.0**power + 1e-9)}e{power}")
