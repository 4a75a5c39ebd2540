"""Warn when predictions are asked for far beyond the training data."""

from __future__ import annotations

import warnings

import numpy as np

from lawsmith.exceptions import ExtrapolationWarning
from lawsmith.selection.equation import Equation
from lawsmith.table.encoding import Encoding

# Every prediction is checked, but the columns only on this many rows: on all, that would cost more than
# the equation does.
CHECKED_ROWS = 4096


def warn_if_beyond(X: np.ndarray, equation: Equation, columns: Encoding, values: np.ndarray) -> None:
    """Warn if the equation or a column that it reads leaves its training range by more than its width."""
    used, span = equation.columns, equation.span
    message = _column_beyond(X[:: len(X) // CHECKED_ROWS + 1], used, columns)
    low, high = (float(values[0]),) * 2 if len(values) == 1 else (float(values.min()), float(values.max()))
    if low != low:
        undefined = np.isnan(values) & ~np.isnan(X[:, used]).any(axis=1)
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        if undefined.any():
            message = (
                f"The equation is undefined on {undefined.sum()} rows, such as row {undefined.argmax()}."
            )
    if message is None and _outside(low, high, *span):
        message = (
            f"Predictions span {low:.4g} to {high:.4g}, far beyond the fitted {span[0]:.4g} to {span[1]:.4g}."
        )
    if message is not None:
        warnings.warn(
            f"{message} The data do not vouch for the equation there.", ExtrapolationWarning, stacklevel=3
        )


def _outside(low: float, high: float, least: float, greatest: float) -> bool:
    return low < 2 * least - greatest or high > 2 * greatest - least


def _column_beyond(X: np.ndarray, used: tuple[int, ...], columns: Encoding) -> str | None:
    for index in used:
        column = X[:, index]
        low, high = (column.item(),) * 2 if len(X) == 1 else (np.fmin.reduce(column), np.fmax.reduce(column))
        least, greatest = columns.ranges[index].tolist()
        if _outside(low, high, least, greatest):
            return (
                f"Column {columns.names[index]!r} spans {low:.4g} to {high:.4g}, far beyond its training "
                f"range of {least:.4g} to {greatest:.4g}."
            )
    return None
