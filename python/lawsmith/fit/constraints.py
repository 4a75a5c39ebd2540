"""What an equation must obey whatever the data say, as the user writes it and as the core takes it."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import Any, NamedTuple

import numpy as np

from lawsmith import _core
from lawsmith.expression.digits import LEAST_DIGITS
from lawsmith.expression.layout import rounded
from lawsmith.expression.tree import Sum
from lawsmith.table.encoding import Encoding

# The points at which a shape is enforced and checked.
POINTS = 4096
# Differences span these shares of a column's range: short, and yet far above rounding.
STEPS = {1: 1e-6, 2: 1e-4}
# The printed digits keep a point that the equation passes through to this share of the target's range.
PRINTED = 1e-4
# A product has no slope in a factor that is zero, so a constant starts, or stops, this far from it.
NEARLY_ZERO = 1e-60
_DIFFERENCES = {"increasing": (-1, 1), "decreasing": (1, -1), "convex": (1, -2, 1), "concave": (-1, 2, -1)}
_NUMBER = r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)"
_FORMS = (
    "'positive', 'negative', 'at least 5', 'at most 100', 'between 0 and 1', 'increasing in dose', "
    "'decreasing in dose', 'convex in dose', 'concave in dose' or 'through dose=0, y=0'"
)


class Shape(NamedTuple):
    """At each point, the weighted sum of the equation's values on the stencil's matrices reaches `bound`."""

    stencil: list[tuple[float, np.ndarray]]
    bound: float
    is_equality: bool = False


class Constraints(NamedTuple):
    #: For each of a model's named parameters, or for none.
    bounds: tuple[tuple[float, float], ...] = ()
    shapes: tuple[Shape, ...] = ()
    #: A sentence on what the shapes are, and where they were checked.
    account: str = ""

    @property
    def core(self) -> tuple[Any, Any]:
        return self.bounds, self.shapes

    def hold(self, expression: Sum) -> bool:
        return not self.shapes or all(holds for holds, _ in _core.breaches(expression, self.core))

    def digits(self, expression: Sum, digits: tuple[int, ...]) -> tuple[int, ...]:
        """`digits`, or as many more as it takes for the printed equation to obey too."""
        if not self.shapes:
            return digits
        digits = digits or (LEAST_DIGITS,) * len(expression.free_constants())
        for more in range(17):
            longer = tuple(min(one + more, 17) for one in digits)
            found = zip(self.shapes, _core.breaches(rounded(expression, longer), self.core), strict=True)
            if all(holds or (shape.is_equality and breach < PRINTED) for shape, (holds, breach) in found):
                return longer
        return digits

    def over(self, columns: list[int]) -> Constraints:
        """For a matrix that has only these columns."""
        return self._replace(
            shapes=tuple(
                one._replace(stencil=[(weight, points[:, columns]) for weight, points in one.stencil])
                for one in self.shapes
            )
        )


FREE = Constraints()


def read_constraints(
    written: Sequence[str] | str | None,
    ranges: Mapping[str, Sequence[float]] | None,
    encoding: Encoding,
    X: np.ndarray,
    y: np.ndarray,
    target: str,
) -> Constraints:
    """The shapes that are `written`, over `ranges` and for any other column over its range in the table."""
    texts = [written] if isinstance(written, str) else list(written or ())
    if not texts:
        if ranges:
            raise ValueError("constraint_range says where constraints hold, but there are no constraints.")
        return FREE
    box = np.nan_to_num(encoding.ranges)
    for name, ends in (ranges or {}).items():
        if np.shape(ends) != (2,) or not -math.inf < ends[0] < ends[1] < math.inf:
            raise ValueError(f"constraint_range must give {name!r} a finite (low, high), not {ends!r}.")
        box[_column(name, encoding)] = ends
    grid = _Grid(
        encoding, box, _points(box, encoding, X), float(np.ptp(y)) or float(abs(y[0])) or 1.0, target
    )
    shapes = tuple(shape for text in texts for shape in grid.shapes(text))
    numeric = [j for j, column in enumerate(encoding.columns) if column.kind != "indicator"]
    spans = ", ".join(f"{encoding.names[j]} from {box[j, 0]:g} to {box[j, 1]:g}" for j in numeric[:4])
    spans += " and the other columns' ranges" * (len(numeric) > 4)
    return Constraints(
        (), shapes, f"Constrained: {'; '.join(texts)}. Checked on a grid of {POINTS:,} points over {spans}."
    )


class _Grid(NamedTuple):
    encoding: Encoding
    box: np.ndarray
    points: np.ndarray
    #: The target's range, and its name.
    size: float
    target: str

    def shapes(self, text: object) -> list[Shape]:
        word, _, rest = str(text).strip().partition(" ")
        word, plain = word.lower(), " ".join(str(text).lower().split())
        if word in _DIFFERENCES:
            return [self._difference(_DIFFERENCES[word], rest.strip().removeprefix("in ").strip())]
        if word == "through":
            return [self._through(rest)]
        if plain in ("positive", "negative"):
            return [self._beyond(0.0, 1 if plain == "positive" else -1)]
        if found := re.fullmatch(f"at (least|most) {_NUMBER}", plain):
            return [self._beyond(float(found[2]), 1 if found[1] == "least" else -1)]
        if (found := re.fullmatch(f"between {_NUMBER} and {_NUMBER}", plain)) and float(found[1]) < float(
            found[2]
        ):
            return [self._beyond(float(found[1]), 1), self._beyond(float(found[2]), -1)]
        raise ValueError(f"Cannot read the constraint {text!r}. Write one like {_FORMS}.")

    def _beyond(self, bound: float, sign: int) -> Shape:
        return Shape([(sign / self.size, self.points)], sign * bound / self.size)

    def _difference(self, weights: tuple[int, ...], name: str) -> Shape:
        column, order = _column(name, self.encoding), len(weights) - 1
        (low, high), step, stencil = self.box[column], STEPS[order], []
        for place, weight in enumerate(weights):
            moved = self.points.copy()
            moved[:, column] = (
                low + (moved[:, column] - low) * (1 - order * step) + place * step * (high - low)
            )
            stencil.append((weight / step**order / self.size, moved))
        return Shape(stencil, 0.0)

    def _through(self, text: str) -> Shape:
        """A column that the point does not name may take any value."""
        pairs = [re.fullmatch(rf"\s*(.+?)\s*=\s*{_NUMBER}\s*", part, re.I) for part in text.split(",")]
        point = {found[1].strip("`"): float(found[2]) for found in pairs if found}
        height = point.pop(self.target if self.target in point else "y", None)
        if height is None or not point or not all(pairs):
            example = f"through {self.encoding.names[0]}=0, {self.target}=0"
            raise ValueError(f"Cannot read the constraint {'through ' + text!r}. Write it like {example!r}.")
        points = self.points.copy()
        for name, value in point.items():
            points[:, _column(name, self.encoding)] = value
        return Shape([(1 / self.size, np.unique(points, axis=0))], height / self.size, True)


def _column(name: str, encoding: Encoding) -> int:
    """A numeric column by its name, which may be left out if there is only one."""
    numeric = {
        spelling: j
        for j, column in enumerate(encoding.columns)
        if column.kind != "indicator"
        for spelling in (column.name, encoding.sources[column.source])
    }
    if (name := str(name).strip("`")) in numeric or (not name and len(set(numeric.values())) == 1):
        return numeric[name or next(iter(numeric))]
    close = get_close_matches(name, numeric, n=1)
    hint = (
        f"Did you mean {close[0]!r}?" if close else f"Name one of {', '.join(map(repr, list(numeric)[:8]))}."
    )
    raise ValueError(f"A constraint needs a numeric column, and there is none called {name!r}. {hint}")


def _points(box: np.ndarray, encoding: Encoding, X: np.ndarray) -> np.ndarray:
    """Points that fill the box, its faces and its corners, with the table's own combinations of levels."""
    rng, (low, high) = np.random.default_rng(0), box.T
    shares = np.tile(np.linspace(0, 1, POINTS // 2)[:, None], (2, len(box)))
    if np.count_nonzero(low < high) > 1:
        shares = np.clip(1.5 * rng.permuted(shares, axis=0) - 0.25, 0, 1)
    # Half of the points crowd towards the low end, where a column that spans decades has its detail.
    shares[POINTS // 2 :] **= 4
    points = low + shares * (high - low)
    levels = [j for j, column in enumerate(encoding.columns) if column.kind == "indicator"]
    points[:, levels] = np.nan_to_num(X[np.ix_(rng.integers(len(X), size=POINTS), np.array(levels, int))])
    return points
