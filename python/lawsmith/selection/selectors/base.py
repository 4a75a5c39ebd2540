"""What every selector takes and returns."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from lawsmith._checks import check_between
from lawsmith._runtime import RandomState
from lawsmith.search.scorers import target_columns
from lawsmith.table.frames import as_floats

# A column that varies by less than this share of its size is a constant with rounding error.
CONSTANT = 1e-13


@dataclass(frozen=True, eq=False, kw_only=True)
class SelectionResult:
    """The features that a selector picked, and the evidence for each candidate."""

    #: Positions among the candidates, ascending.
    selected: np.ndarray
    #: Larger is stronger.
    statistics: np.ndarray
    p_values: np.ndarray | None = None
    q_values: np.ndarray | None = None
    #: The least statistic that was selected; infinite if none was.
    threshold: float
    target_fdr: float
    n_candidates: int
    method: str
    #: What a reader of the result should know, such as columns that could not be tested.
    warnings_raised: tuple[str, ...] = ()

    @property
    def n_selected(self) -> int:
        return len(self.selected)

    def mask(self) -> np.ndarray:
        """Whether each candidate was selected."""
        return np.isin(np.arange(self.n_candidates), self.selected)

    def summary(self) -> str:
        head = f"{self.method}: {self.n_selected} of {self.n_candidates} selected at FDR {self.target_fdr}"
        return "\n".join([head, *self.warnings_raised])


@dataclass(eq=False)
class Selector(ABC):
    """Subclass this and define `select`."""

    target_fdr: float = 0.1
    problem_type: str = "regression"
    random_state: RandomState = 0

    @abstractmethod
    def select(self, features: Any, target: Any) -> SelectionResult:
        """Pick among the columns of `features`, keeping the false discovery rate at `target_fdr`."""

    def _standardised(self, features: Any, target: Any) -> tuple[np.ndarray, np.ndarray]:
        """The features centred and of length one or zero, and an orthonormal basis of the centred target.

        A feature's squared products with that basis add up to its R², or for classes to its eta².
        """
        check_between("target_fdr", self.target_fdr, 1)
        features, target = as_floats(features), np.asarray(target)
        if features.ndim != 2 or target.shape != (len(features),) or len(target) < 3 or not features.size:
            raise ValueError(
                f"A selector needs a matrix of three or more rows and a target for each, not the shapes "
                f"{features.shape} and {target.shape}."
            )
        columns = _unit(target_columns(target, self.problem_type), "target")
        basis, sizes, _ = np.linalg.svd(columns, full_matrices=False)
        return _unit(features, "features"), basis * (sizes > 1e-8)


def _unit(matrix: np.ndarray, name: str) -> np.ndarray:
    sizes = np.maximum(matrix.max(axis=0), -matrix.min(axis=0))
    if not np.isfinite(sizes).all():
        raise ValueError(
            f"Column {np.isfinite(sizes).argmin()} of the {name} holds NaN or infinity. Drop those rows."
        )
    matrix = matrix / (sizes + np.finfo(float).tiny)
    matrix -= matrix.mean(axis=0)
    lengths = np.sqrt(np.einsum("ij,ij->j", matrix, matrix))
    matrix /= np.where(lengths > CONSTANT * np.sqrt(len(matrix)), lengths, np.inf)
    return matrix
