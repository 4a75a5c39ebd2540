"""Refit an estimator on many splits of a table, and count which terms and equations come back."""

from __future__ import annotations

import math
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.utils import _safe_indexing
from sklearn.utils.parallel import Parallel, delayed

from lawsmith._checks import check_count, check_option
from lawsmith._runtime import RandomState, seed_from
from lawsmith.estimators.base import BeamFeatBase
from lawsmith.exceptions import (
    DegenerateFitWarning,
    ExtrapolationWarning,
    NoDiscoveriesWarning,
    OutlierWarning,
    UnseenLevelWarning,
)
from lawsmith.expression.numeric import evaluate
from lawsmith.table.frames import Frame, as_series
from lawsmith.table.partitions import gathered

# Terms that correlate this closely are one term with slightly different constants.
SAME_TERM = 0.999
# Enough rows to measure such a correlation.
COMPARED_ROWS = 2000
MOST_SPLITS = 100_000


class StabilitySplit(NamedTuple):
    """One refit."""

    train: np.ndarray
    test: np.ndarray
    seed: int
    formulas: list[str]
    equation: str
    #: R² or accuracy on the test rows; NaN if the equation is undefined on one.
    score: float
    estimator: Any


class Recurrence(NamedTuple):
    """A term or a set of terms, and the positions of the splits that gave it."""

    formulas: tuple[str, ...]
    splits: tuple[int, ...]

    @property
    def formula(self) -> str:
        return " + ".join(self.formulas) or "(no terms)"

    @property
    def count(self) -> int:  # type: ignore[override]
        return len(self.splits)


@dataclass(frozen=True, eq=False)
class StabilityReport:
    """The refits, and their terms and equations with the most frequent first."""

    splits: tuple[StabilitySplit, ...]
    features: tuple[Recurrence, ...]
    equations: tuple[Recurrence, ...]

    @property
    def scores(self) -> np.ndarray:
        return np.array([split.score for split in self.splits])

    def summary(self, max_rows: int = 5) -> str:
        """The spread of the held-out score, and the most frequent equations and terms."""
        total, scores = len(self.splits), self.scores[~np.isnan(self.scores)]
        low, median, high = np.quantile(scores, [0, 0.5, 1]) if len(scores) else [math.nan] * 3
        undefined = f", undefined in {total - len(scores)}" * (len(scores) < total)
        lines = [
            f"Held-out score in {total} refits: median {median:.4g}, from {low:.4g} to {high:.4g}{undefined}"
        ]
        for title, listed in (("Equations", self.equations), ("Terms", self.features)):
            lines += [f"{title}:", *(f"  {one.count:3}/{total}  {one.formula}" for one in listed[:max_rows])]
            lines += [f"  and {len(listed) - max_rows} more"] * (len(listed) > max_rows)
        return "\n".join(lines)


def stability_report(
    estimator: BeamFeatBase,
    X: Any,
    y: Any,
    *,
    n_splits: int = 30,
    test_size: float = 0.25,
    resample: str = "splits",
    groups: Any = None,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
) -> StabilityReport:
    """Refit clones of `estimator` with fresh seeds, on fresh splits or, with `resample="seeds"`, on one.

    Rows of one group stay on one side of a split. The refits run on joblib's active backend.

    >>> from lawsmith import BeamFeatRegressor
    >>> X = np.random.default_rng(0).uniform(1, 5, (200, 3))
    >>> stability_report(BeamFeatRegressor(), X, X[:, 0] / X[:, 1], n_splits=3).equations
    (Recurrence(formulas=('x0/x1',), splits=(0, 1, 2)),)
    """
    from sklearn.model_selection import GroupShuffleSplit, ShuffleSplit, StratifiedShuffleSplit

    if not isinstance(estimator, BeamFeatBase):
        raise TypeError(f"estimator must be one of lawsmith's BeamFeat estimators, not {estimator!r}.")
    check_option("resample", resample, ("splits", "seeds"))
    count, seed = check_count("n_splits", n_splits, most=MOST_SPLITS), seed_from(random_state)
    X, y, _, groups = gathered(X, y, None, groups)
    frame, y = Frame(X), as_series(y)
    if len(y) != frame.rows:
        raise ValueError(f"X has {frame.rows} rows and y has {len(y)}. They need one target for each row.")
    known = np.flatnonzero(y.notna())
    groups = None if groups is None else np.asarray(groups)
    splitter = ShuffleSplit if not _classifies(estimator) else StratifiedShuffleSplit
    splitter = splitter if groups is None else GroupShuffleSplit
    parts = splitter(count if resample == "splits" else 1, test_size=test_size, random_state=seed)
    sides = list(parts.split(known, y.iloc[known], None if groups is None else groups[known]))
    seeds = np.random.default_rng(seed).choice(2**31, count, replace=False).tolist()
    # Rows keep their order, from which the screen reads serial dependence.
    splits = Parallel(n_jobs)(
        delayed(_refit)(
            estimator,
            frame.data,
            y,
            groups,
            [known[np.sort(rows)] for rows in sides[i % len(sides)]],
            seeds[i],
        )
        for i in range(count)
    )
    compared = _safe_indexing(frame.data, np.arange(0, frame.rows, -(-frame.rows // COMPARED_ROWS)))
    with _quietly():
        return StabilityReport(tuple(splits), *_recurrences(splits, compared))


@contextmanager
def _quietly() -> Iterator[None]:
    """Without the warnings that are about one split, which the report's counts and scores sum up."""
    with warnings.catch_warnings():
        for kind in (
            NoDiscoveriesWarning,
            DegenerateFitWarning,
            ExtrapolationWarning,
            OutlierWarning,
            UnseenLevelWarning,
        ):
            warnings.simplefilter("ignore", kind)
        yield


def _classifies(estimator: BeamFeatBase) -> bool:
    return is_classifier(estimator) or getattr(estimator, "problem_type", None) == "classification"


def _refit(template: Any, X: Any, y: Any, groups: Any, sides: list[np.ndarray], seed: int) -> StabilitySplit:
    from sklearn.metrics import accuracy_score, r2_score

    train, test = sides
    estimator = clone(template).set_params(random_state=seed)
    (X_train, y_train), (X_test, y_test) = ((_safe_indexing(X, rows), y.iloc[rows]) for rows in sides)
    metric = accuracy_score if _classifies(estimator) else r2_score
    with _quietly():
        estimator.fit(X_train, y_train, groups=None if groups is None else groups[train])
        formulas, score = estimator.formulas(), math.nan
        if not np.isnan(estimator._term_values(X_test)).any():
            score = metric(y_test, _predictions(estimator, X_train, y_train, X_test))
    equation = estimator.equation() if hasattr(estimator, "equation") else " + ".join(formulas)
    return StabilitySplit(train, test, seed, formulas, equation, float(score), estimator)


def _predictions(estimator: Any, X_train: Any, y_train: Any, X_test: Any) -> np.ndarray:
    """A transformer is judged by a linear model of its features."""
    if hasattr(estimator, "predict"):
        return estimator.predict(X_test)
    from sklearn.linear_model import LinearRegression, LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    features = np.asarray(estimator.transform(X_train))
    complete = ~np.isnan(features).any(axis=1)
    model = make_pipeline(
        StandardScaler(), LogisticRegression() if _classifies(estimator) else LinearRegression()
    )
    return model.fit(features[complete], y_train[complete]).predict(np.asarray(estimator.transform(X_test)))


def _recurrences(splits: Sequence[StabilitySplit], X: Any) -> list[tuple[Recurrence, ...]]:
    """The terms and the equations, where terms that are the same but for their constants count as one."""
    first: dict[str, np.ndarray] = {}
    names: dict[str, str] = {}
    terms, equations = defaultdict(list), defaultdict(list)
    for index, split in enumerate(splits):
        matrix = split.estimator.columns_.encode(X)
        for formula, feature in zip(split.formulas, split.estimator.features_, strict=True):
            if formula not in names:
                values = evaluate(feature, matrix)
                names[formula] = next((name for name, old in first.items() if _same(values, old)), formula)
                first.setdefault(names[formula], values)
        found = tuple(sorted({names[formula] for formula in split.formulas}))
        equations[found].append(index)
        for name in found:
            terms[(name,)].append(index)
    return [
        tuple(
            sorted(
                (Recurrence(key, tuple(places)) for key, places in table.items()), key=lambda one: -one.count
            )
        )
        for table in (terms, equations)
    ]


def _same(one: np.ndarray, other: np.ndarray) -> bool:
    both = np.isfinite(one + other)
    if both.sum() < 3:
        return False
    one, other = (
        values[both] / np.abs(values[both]).max(initial=np.finfo(float).tiny) for values in (one, other)
    )
    one, other = one - one.mean(), other - other.mean()
    return bool(abs(one @ other) > SAME_TERM * math.sqrt((one @ one) * (other @ other)))
