"""The factors of an experiment, and how their settings are coded."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from lawsmith.table.columns import levels_of, numbers_of

_TYPES = {"cont": "continuous", "cat": "categorical"}


@dataclass(frozen=True)
class Factor:
    """A column whose settings the experimenter chose.

    Parameters
    ----------
    name
        The column's name.
    type
        "continuous" (or "cont"), or "categorical" (or "cat").
    min, max
        The settings of a continuous factor that are coded as -1 and +1.
    levels
        The levels of a categorical factor.
    coords
        A categorical factor's coding, one row for each level. By default column j is +1 at level j
        and -1 at the last level (effect coding).

    Examples
    --------
    >>> Factor("coating", type="categorical", levels=["C1", "C2", "C3"]).labels
    ('coating[C1]', 'coating[C2]')
    """

    name: str
    type: str = "continuous"
    min: float = -1.0
    max: float = 1.0
    levels: Sequence[Any] | None = None
    coords: Any = None

    def __post_init__(self) -> None:
        plain: dict[str, Any] = {"name": str(self.name), "type": _TYPES.get(self.type, self.type)}
        if self.levels is not None:
            plain["levels"] = tuple(pd.Series(list(self.levels)).tolist())
        if self.coords is not None:
            rows = np.asarray(self.coords, dtype=float).reshape(len(self.coords), -1)
            plain["coords"] = tuple(map(tuple, rows.tolist()))
        for field, value in plain.items():
            object.__setattr__(self, field, value)
        if fault := self._fault():
            raise ValueError(f"Factor {self.name!r} {fault}.")

    def _fault(self) -> str | None:
        if self.type not in _TYPES.values():
            return f"has type {self.type!r}; use 'continuous' or 'categorical'"
        if self.is_continuous:
            if self.coords is not None or any(isinstance(level, str) for level in self.levels or ()):
                return "is continuous but has labels or a coding; pass type='categorical'"
            if not -np.inf < self.min < self.max < np.inf:
                return f"needs a finite min below its max, not {self.min} and {self.max}"
            return None
        count = len(self.levels or ())
        if count < 2 or len(self._spelled()[1]) < count:
            return f"needs two or more distinct levels, not {self.levels!r}"
        coords = self.coords_
        if len(coords) != count or not np.isfinite(coords).all():
            return f"needs one row of finite coords for each of its {count} levels"
        if np.linalg.matrix_rank(coords - coords.mean(axis=0)) < coords.shape[1]:
            return "has coords whose columns repeat each other or a constant; drop the redundant column"
        return None

    def _spelled(self) -> tuple[np.ndarray, np.ndarray]:
        return levels_of(pd.Series(self.levels, dtype=object), self.name)

    @property
    def is_continuous(self) -> bool:
        return self.type == "continuous"

    @property
    def is_categorical(self) -> bool:
        return not self.is_continuous

    @property
    def mean(self) -> float:
        """The setting that is coded as 0."""
        return (self.min + self.max) / 2

    @property
    def scale(self) -> float:
        """The change of setting that is coded as 1."""
        return (self.max - self.min) / 2

    @property
    def coords_(self) -> np.ndarray:
        """The coding of a categorical factor: a row for each level."""
        if self.coords is not None:
            return np.array(self.coords)
        columns = len(self.levels or ()) - 1
        return np.vstack([np.eye(columns), -np.ones(columns)])

    @property
    def labels(self) -> tuple[str, ...]:
        """The name of each coded column."""
        if self.is_continuous or self.levels is None:
            return (self.name,)
        if self.coords is None:
            return tuple(f"{self.name}[{level}]" for level in self.levels[:-1])
        return tuple(f"{self.name}[#{j + 1}]" for j in range(len(self.coords[0])))

    def encode(self, settings: pd.Series) -> np.ndarray:
        """The coded settings, a column for each of `labels`."""
        if self.is_continuous:
            numbers = numbers_of(settings, self.name)
            refuse_gaps(~np.isfinite(numbers), settings, self.name)
            return ((numbers - self.mean) / self.scale)[:, None]
        codes, met = levels_of(settings, self.name)
        refuse_gaps(codes < 0, settings, self.name)
        own, spellings = self._spelled()
        rows = dict(zip(spellings[own], self.coords_, strict=True))
        if unknown := [level for level in met if level not in rows]:
            raise ValueError(
                f"Column {self.name!r} holds {unknown[0]!r}, which is not one of its levels {self.levels}. "
                "Correct the cell, or add the level to the Factor and fit again."
            )
        return np.array([rows[level] for level in met]).reshape(-1, len(self.labels))[codes]


def refuse_gaps(gaps: np.ndarray, settings: pd.Series, name: str) -> None:
    if np.count_nonzero(gaps):
        row = gaps.argmax()
        raise ValueError(
            f"Column {name!r} has no usable setting in row {settings.index[row]}: NaN, inf and empty cells "
            "are allowed only in the response. Fill it in, or leave out the run or the column."
        )


def owners(factors: Sequence[Factor]) -> list[int]:
    """The position of the factor that each coded column belongs to."""
    return [position for position, factor in enumerate(factors) for _ in factor.labels]


def encode(factors: Sequence[Factor], frame: pd.DataFrame) -> np.ndarray:
    """The coded design: the columns of each factor in turn."""
    return np.concatenate([factor.encode(frame[factor.name]).T for factor in factors]).T
