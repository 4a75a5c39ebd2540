"""The scorers that rank the feature beam's candidates, and the base class of a user's own."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np

from lawsmith import _core
from lawsmith._checks import check_count, check_option
from lawsmith._runtime import RandomState, seed_from, thread_count


@dataclass(eq=False)
class Scorer(ABC):
    """Subclass this and define `score_batch`.

    A subclass that sets `separable = True` promises that each score depends on its own column alone. It is
    then given a few megabytes of candidates at a time, and any other scorer a whole depth.
    """

    problem_type: str = "regression"
    random_state: RandomState = 0

    separable: ClassVar[bool] = False

    @abstractmethod
    def score_batch(
        self, candidates: np.ndarray, target: np.ndarray, incumbent: np.ndarray | None = None
    ) -> np.ndarray:
        """A finite score for each column of `candidates`: never negative, and higher is better.

        The columns of `incumbent` are features already in use; score what a candidate adds to them.
        """

    def prepare(self, target: np.ndarray, incumbent: np.ndarray | None = None) -> Any:
        """Whatever all the chunks of one depth share."""
        return target, incumbent

    def score_prepared(self, candidates: np.ndarray, prepared: Any, stats: Any = None) -> np.ndarray:
        """`score_batch` for one chunk, given what `prepare` returned."""
        return self.score_batch(candidates, *prepared)


class CoreScorer(Scorer):
    """A scorer that the core computes, so that a search never calls back into Python."""

    separable = True

    @abstractmethod
    def statistic(self) -> tuple[str, list[int]]:
        """Its name in the core, and its parameters."""

    def score_batch(
        self, candidates: np.ndarray, target: np.ndarray, incumbent: np.ndarray | None = None
    ) -> np.ndarray:
        candidates = np.asarray(candidates, dtype=np.float64)
        if candidates.ndim != 2 or np.shape(target) != (len(candidates),):
            raise ValueError(
                f"candidates need a row for each target, not {candidates.shape} and {np.shape(target)}."
            )
        targets = target_columns(np.asarray(target), self.problem_type)
        if incumbent is not None:
            basis = np.column_stack([np.ones(len(targets)), incumbent])
            targets = targets - basis @ np.linalg.lstsq(basis, targets, rcond=None)[0]
        seed = seed_from(self.random_state)
        return np.array(_core.score_columns(candidates, targets, self.statistic(), seed, thread_count(-1)))


class CorrelationScorer(CoreScorer):
    """The absolute Pearson correlation; for classes, the largest with any class's indicator."""

    def statistic(self) -> tuple[str, list[int]]:
        return "correlation", []


class SpearmanScorer(CoreScorer):
    """The absolute correlation of ranks."""

    def statistic(self) -> tuple[str, list[int]]:
        return "spearman", []


@dataclass(eq=False)
class MutualInformationScorer(CoreScorer):
    """A nearest-neighbour estimate of mutual information, in nats."""

    _: KW_ONLY
    n_neighbors: int = 3

    def statistic(self) -> tuple[str, list[int]]:
        return "mutual_information", [check_count("n_neighbors", self.n_neighbors, most=1000)]


@dataclass(eq=False)
class GradientBoostingScorer(CoreScorer):
    """The cross-validated share of the variance that boosted trees on the candidate explain."""

    _: KW_ONLY
    n_folds: int = 3
    max_iter: int = 40
    max_depth: int = 3
    subsample_size: int = 2000

    def statistic(self) -> tuple[str, list[int]]:
        return "gradient_boosting", [
            check_count("n_folds", self.n_folds, 2, 100),
            check_count("max_iter", self.max_iter, most=1000),
            check_count("max_depth", self.max_depth, most=32),
            check_count("subsample_size", self.subsample_size, least=10),
        ]


_NAMED: dict[str, type[CoreScorer]] = {
    **dict.fromkeys(["correlation", "corr", "pearson"], CorrelationScorer),
    **dict.fromkeys(["spearman", "rank"], SpearmanScorer),
    **dict.fromkeys(["mutual_information", "mi", "mutual_info"], MutualInformationScorer),
    **dict.fromkeys(["gradient_boosting", "gb", "boosting"], GradientBoostingScorer),
}


def make_scorer(scorer: str | Scorer, problem_type: str = "regression", **options: Any) -> Scorer:
    """The scorer of this name, built with `options`. An instance is returned as it is."""
    if isinstance(scorer, Scorer):
        return scorer
    if not isinstance(scorer, str) or scorer not in _NAMED:
        raise ValueError(
            "scorer must be 'correlation', 'spearman', 'mutual_information', 'gradient_boosting' or an "
            f"instance of a subclass of lawsmith.Scorer, not {scorer!r}."
        )
    return _NAMED[scorer](problem_type, **options)


def target_columns(y: np.ndarray, problem_type: str) -> np.ndarray:
    """The target as columns of numbers: itself, or an indicator for each class (one for two classes)."""
    check_option("problem_type", problem_type, ("regression", "classification"))
    if problem_type == "regression":
        return np.asarray(y, dtype=np.float64)[:, None]
    classes = np.unique(y)
    return (y[:, None] == (classes[1:] if len(classes) == 2 else classes)).astype(np.float64)


def is_separable(scorer: Scorer) -> bool:
    """Whether the class that defines `score_batch`, or one below it, made the promise."""
    for kind in type(scorer).__mro__:
        if "separable" in vars(kind) or "score_batch" in vars(kind):
            return bool(vars(kind).get("separable"))
    return False


def runs_in_core(scorer: Scorer) -> bool:
    """Whether `scorer` is a built-in one, with nothing overridden."""
    methods = "score_batch", "prepare", "score_prepared"
    return all(getattr(type(scorer), name) is getattr(CoreScorer, name) for name in methods)


class Bridge:
    """A user's scorer as the core calls it, with at most `batch` columns laid end to end."""

    def __init__(self, scorer: Scorer, target: np.ndarray, batch: int) -> None:
        self.scorer, self.target, self.batch = scorer, target, batch
        self.separable = is_separable(scorer)
        self.contexts: list[Any] = []

    def begin(self, incumbent: np.ndarray) -> None:
        self.contexts = [None, self._matrix(incumbent)] if len(incumbent) else [None]
        if self.separable:
            self.contexts = [self.scorer.prepare(self.target, context) for context in self.contexts]

    def score(self, columns: np.ndarray) -> np.ndarray:
        candidates = self._matrix(columns)
        return np.max([self._checked(candidates, context) for context in self.contexts], axis=0)

    def _matrix(self, columns: np.ndarray) -> np.ndarray:
        return columns.reshape(-1, len(self.target)).T

    def _checked(self, candidates: np.ndarray, context: Any) -> np.ndarray:
        if self.separable:
            scores = np.asarray(self.scorer.score_prepared(candidates, context), dtype=np.float64)
        else:
            scores = np.asarray(self.scorer.score_batch(candidates, self.target, context), dtype=np.float64)
        name, count = type(self.scorer).__name__, candidates.shape[1]
        if scores.shape != (count,):
            raise ValueError(f"{name} returned shape {scores.shape} for {count} candidates.")
        if (faulty := ~(np.isfinite(scores) & (scores >= 0))).any():
            raise ValueError(f"{name} returned {scores[faulty][0]}; a score is finite and not negative.")
        return scores
