"""Evaluate an equation on new rows, and warn when they lie far beyond the training data."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np

from lawsmith import _core
from lawsmith._runtime import thread_count
from lawsmith.exceptions import ExtrapolationWarning
from lawsmith.selection.equation import Equation
from lawsmith.table.encoding import Encoding
from lawsmith.table.frames import row_label


def watched_values(
    equation: Equation, columns: Encoding, X: Any, n_jobs: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """The equation's values on the user's `X`, and `X` as a matrix.

    Warns where it is undefined, and if it or a column that it reads leaves its training range by more
    than the width of that range.
    """
    matrix = columns.encode(X, equation.columns, checked=False)
    spans = [equation.span, *(columns.ranges[index].tolist() for index in equation.columns)]
    bounds = [(least - (greatest - least), greatest + (greatest - least)) for least, greatest in spans]
    threads = thread_count(n_jobs) if len(matrix) > 1 else 1
    values, within = _core.evaluate_within(equation.expression, matrix, bounds, threads)
    if within:
        return values, matrix
    columns.refuse_infinities(matrix, equation.columns, X)
    watched = [values, *(matrix[:, index] for index in equation.columns)]
    subjects = ["The prediction", *(f"Column {columns.names[index]!r}" for index in equation.columns)]
    faults = [
        f"{subject} is {column[row]:.4g} in row {row_label(X, row)}, far beyond its training range of "
        f"{least:.4g} to {greatest:.4g}."
        for subject, column, (least, greatest), (low, high) in zip(
            subjects, watched, spans, bounds, strict=True
        )
        for row in np.flatnonzero((column < low) | (column > high))[:1]
    ]
    gaps = np.flatnonzero(np.isnan(values))
    undefined = gaps[~np.isnan(matrix[np.ix_(gaps, np.array(equation.columns, dtype=int))]).any(axis=1)]
    if len(undefined):
        faults.append(
            f"The equation is undefined in {len(undefined)} of the rows, first in row "
            f"{row_label(X, undefined[0])}."
        )
    if faults:
        warnings.warn(
            f"{faults[-1]} The data do not vouch for the equation there.", ExtrapolationWarning, stacklevel=3
        )
    return values, matrix
