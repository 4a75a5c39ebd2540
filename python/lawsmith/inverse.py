"""Calibration: the value of one column at which a fitted equation gives a reading.

The interval holds every value whose prediction interval holds the reading (Fieller's inversion).
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lawsmith._checks import check_between, check_count
from lawsmith.equation import Equation
from lawsmith.table.columns import numbers_of
from lawsmith.table.frames import Frame, as_series

# Solutions are bracketed on this many points of each stretch of the column, for so many readings at a time.
POINTS = 128
READINGS = 512
BISECTIONS = 52
# Beyond the calibrated range, solutions are sought as far as this many times its width.
FARTHEST = 10.0
# Where the equation passes a reading by a jump of more than this share of its range, it has a pole or a step.
JUMP = 1e-6

SOLVED, BEYOND = "solved", "beyond the calibrated range"


class _Curves(NamedTuple):
    """For each reading, the equation as a function of the one column."""

    equation: Equation
    column: int
    readings: np.ndarray
    matrix: np.ndarray
    codes: np.ndarray | None
    weights: np.ndarray
    level: float

    def _rows(self, which: np.ndarray, x: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        matrix = self.matrix[which]
        matrix[:, self.column] = x
        return matrix, None if self.codes is None else self.codes[which]

    def excess(self, which: np.ndarray, x: np.ndarray) -> np.ndarray:
        return self.equation.fitted.values(*self._rows(which, x)) - self.readings[which]

    def holds(self, which: np.ndarray, x: np.ndarray) -> np.ndarray:
        low, high = self.equation.bounds(*self._rows(which, x), self.weights[which], self.level)
        return (low <= self.readings[which]) & (self.readings[which] <= high)


def solve(
    equation: Equation,
    y: Any,
    name: str | None,
    X: Any,
    level: float,
    replicates: int,
    within: Sequence[float] | None,
) -> pd.DataFrame:
    check_between("level", level, 1)
    column, series = _column(equation, name), as_series(y if np.ndim(y) else [y])
    readings = numbers_of(series, "y")
    matrix, codes, weights, per = _others(equation, column, X, len(readings))
    weights = np.broadcast_to(weights * check_count("replicates", replicates), len(readings))
    curves = _Curves(equation, column, readings / per, matrix, codes, weights, level)
    calibrated = equation.columns.ranges[column].tolist()
    grid = _grid(calibrated[0], calibrated[1], within)
    starts = range(0, max(len(readings), 1), READINGS)
    answers = [
        row
        for start in starts
        for row in _answers(curves, np.arange(len(readings))[start : start + READINGS], grid, calibrated)
    ]
    return pd.DataFrame(answers, series.index, [equation.columns.names[column], "low", "high", "status"])


def _column(equation: Equation, name: str | None) -> int:
    columns, read = equation.columns.columns, equation.expression.columns()
    numeric = [j for j in read if columns[j].kind != "indicator"]
    wanted = [
        j for j in numeric if name in (None, columns[j].name, equation.columns.sources[columns[j].source])
    ]
    if len(wanted) != 1:
        listed = ", ".join(repr(columns[j].name) for j in numeric) or "none"
        raise ValueError(f"Name one of the numeric columns that the equation reads, to solve for: {listed}.")
    return wanted[0]


def _others(
    equation: Equation, column: int, X: Any, count: int
) -> tuple[np.ndarray, np.ndarray | None, Any, Any]:
    """For each reading: the other columns, its specimen, its weight, and its exposure or trials."""
    encoding, specimens = equation.columns, equation.fitted.specimens
    others = [j for j in equation.expression.columns() if j != column]
    needed = [encoding.sources[encoding.columns[j].source] for j in others]
    needed += filter(None, [specimens.column if specimens else None, equation.likelihood.per])
    if X is None:
        if needed:
            raise ValueError(
                f"The equation also needs {', '.join(map(repr, dict.fromkeys(needed)))}. Give that in X."
            )
        return np.zeros((count, len(encoding.columns))), None, equation.likelihood.weights_of(None), 1.0
    if isinstance(X, dict):
        X = pd.DataFrame({key: value if np.ndim(value) else [value] * count for key, value in X.items()})
    if Frame(X).rows != count:
        raise ValueError(f"X has {Frame(X).rows} rows for {count} readings. It needs one for each.")
    weights = equation.weights(X)
    return encoding.encode(X, others), equation.codes(X), weights, weights if equation.likelihood.per else 1.0


def _grid(low: float, high: float, within: Sequence[float] | None) -> np.ndarray:
    """A column that was never negative, or never positive, stays so."""
    if within is not None and (np.shape(within) != (2,) or not -math.inf < within[0] < within[1] < math.inf):
        raise ValueError(f"within must be a finite (low, high), not {within!r}.")
    width, outwards = high - low, np.geomspace(1e-3, FARTHEST, POINTS // 2)
    least, most = within or (
        0.0 if low >= 0 else low - FARTHEST * width,
        0.0 if high <= 0 else high + FARTHEST * width,
    )
    parts = [
        np.linspace(low, high, POINTS),
        low - width * outwards,
        high + width * outwards,
        np.linspace(least, most, POINTS),
    ]
    if low >= 0 < high:
        parts.append(np.geomspace(1e-3 * low or 1e-9 * high, high, POINTS))
    return np.unique(np.clip(np.concatenate(parts), least, most))


def _boundary(
    is_inside: Callable[[np.ndarray], np.ndarray], inside: np.ndarray, outside: np.ndarray
) -> np.ndarray:
    for _ in range(BISECTIONS):
        middle = (inside + outside) / 2
        found = is_inside(middle)
        inside, outside = np.where(found, middle, inside), np.where(found, outside, middle)
    return inside


def _answers(curves: _Curves, which: np.ndarray, grid: np.ndarray, calibrated: list[float]) -> list[tuple]:
    every = np.repeat(which, len(grid)), np.tile(grid, len(which))
    excess, holds = (of(*every).reshape(len(which), len(grid)) for of in (curves.excess, curves.holds))
    row, cell = np.nonzero(
        (excess[:, :-1] * np.sign(excess[:, 1:]) < 0) | ((excess[:, :-1] == 0) != (excess[:, 1:] == 0))
    )
    side = np.sign(excess[row, cell])
    roots = _boundary(lambda x: np.sign(curves.excess(which[row], x)) == side, grid[cell], grid[cell + 1])
    is_root = np.abs(curves.excess(which[row], roots)) <= JUMP * np.ptp(curves.equation.fitted.span)
    solutions: list[list[float]] = [[] for _ in which]
    for place, root in zip(row[is_root].tolist(), roots[is_root].tolist(), strict=True):
        if not (solutions[place] and math.isclose(root, solutions[place][-1], abs_tol=1e-12 * np.ptp(grid))):
            solutions[place].append(root)

    estimates, statuses = np.full(len(which), np.nan), []
    for place, found in enumerate(solutions):
        inside = [root for root in found if calibrated[0] <= root <= calibrated[1]]
        if len(found := inside or found) == 1:
            estimates[place] = found[0]
        statuses.append(_status(found, bool(inside), excess[place]))
    ends = [_end(curves, which, estimates, grid[::sign], holds[:, ::sign]) for sign in (-1, 1)]
    has_one = np.array([len(found) > 0 for found in solutions], dtype=bool) <= ~np.isnan(estimates)
    lows, highs = (np.where(has_one, end, np.nan).tolist() for end in ends)
    return list(zip(estimates.tolist(), lows, highs, statuses, strict=True))


def _status(solutions: list[float], is_inside: bool, excess: np.ndarray) -> str:
    if len(solutions) == 1:
        return SOLVED if is_inside else BEYOND
    if solutions:
        listed = ", ".join(f"{root:.4g}" for root in solutions[:4]) + ", ..." * (len(solutions) > 4)
        return f"{len(solutions)} solutions: {listed}"
    if np.isnan(excess).all():
        return "a value is missing"
    where = "below" if np.nanmin(excess) > 0 else "above" if np.nanmax(excess) < 0 else "in a jump of"
    return f"no solution: the reading lies {where} the curve"


def _end(
    curves: _Curves, which: np.ndarray, estimates: np.ndarray, grid: np.ndarray, holds: np.ndarray
) -> np.ndarray:
    """The end of each interval in the direction in which `grid` runs.

    A reading without a solution may still suit some values within its noise, which gives a one-sided limit.
    """
    sign, ends = np.sign(grid[-1] - grid[0]), np.full(len(which), np.nan)
    starts = np.where(
        np.isnan(estimates) & holds.any(axis=1), grid[::-1][holds[:, ::-1].argmax(axis=1)], estimates
    )
    fails = (sign * grid > sign * starts[:, None]) & ~holds
    ends[~np.isnan(starts)] = grid[-1] if grid[-1] == 0 else sign * math.inf
    closed = np.flatnonzero(fails.any(axis=1))
    first = fails[closed].argmax(axis=1)
    inside = sign * np.maximum(sign * grid[first - 1], sign * starts[closed])
    ends[closed] = _boundary(lambda x: curves.holds(which[closed], x), inside, grid[first])
    return ends
