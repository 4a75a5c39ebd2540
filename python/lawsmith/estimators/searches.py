"""Run the searches on the search rows, and rank what they propose."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from lawsmith._runtime import seed_from, thread_count
from lawsmith.estimators.parameters import Parameters
from lawsmith.expression.numeric import evaluate, fit, tidy
from lawsmith.expression.parse import parse
from lawsmith.expression.tree import Call, Constant, Factor, Sum, Term
from lawsmith.progress import Progress
from lawsmith.search.equations import search_equations
from lawsmith.search.features import FeatureSettings, search_features
from lawsmith.search.growth import Grown, grow
from lawsmith.search.limits import Limits, check_count, limits_of
from lawsmith.search.result import SearchResult
from lawsmith.selection.rows import Loss, Rows, sample
from lawsmith.selection.terms import constant, with_intercept
from lawsmith.table.intake import Intake
from lawsmith.table.units import Units, read_units

# The feature beam only suggests pieces, and ranks them well enough on this many rows.
FEATURE_ROWS = 1000
# It sees the target clipped this many widths beyond the range of its central 96%.
FENCE = 3.0
# So many of its best features are tried as the log-odds of a class.
ODDS_FEATURES = 3
# Growth may add this share of `max_time`, which is all that it usually needs.
GROWTH_TIME = 0.25


class Proposals(NamedTuple):
    """What the searches found, over the user's own columns."""

    #: The favourite first.
    equations: list[Sum]
    #: The feature beam's survivors.
    pieces: list[Sum]
    features: SearchResult
    #: Whether a short law explains the table, as against a sum of terms that approximates it.
    lawlike: bool
    timed_out: bool


class Searches(NamedTuple):
    """The searches as the user set them up for one table."""

    parameters: Parameters
    names: list[str]
    target_name: str
    units: Units | None
    limits: Limits
    guesses: list[Sum]
    seed: int
    threads: int

    @classmethod
    def prepare(cls, parameters: Parameters, table: Intake) -> Searches:
        """Read the units, the limits and the guesses."""
        p, names = parameters, table.encoding.names
        units = read_units(p.units, p.target_unit, table.encoding.sources, names, table.target_name)
        limits = limits_of(p, units)
        written = [p.guesses] if isinstance(p.guesses, str) else () if p.guesses is None else p.guesses
        if not isinstance(written, Iterable):
            raise ValueError(
                f"guesses must be a list of equations, such as ['a*x/(b + x)'], not {written!r}."
            )
        guesses = [parse(guess, names) for guess in written]
        seed, threads = seed_from(p.random_state), thread_count(p.n_jobs)
        return cls(p, names, table.target_name, units, limits, guesses, seed, threads)

    def allows(self, equation: Sum) -> bool:
        """Whether an equation over the user's columns keeps to the limits and can be sound in its units."""
        if self.units is None:
            return self.limits.allows(equation)
        equation = self.units.converted(equation)
        return self.limits.allows(equation) and self.limits.unit_breaches(equation) is not None

    def run(self, rows: Rows, loss: Loss) -> Proposals:
        """Search `rows`, which have no gaps."""
        p, units = self.parameters, self.units
        rows = rows.take(self._sample(len(rows.y), p.max_search_rows))
        X, y, guesses = rows.X, rows.y, self.guesses
        if units is not None:
            X, y, guesses = units.convert(X), units.convert_target(y), list(map(units.converted, guesses))
        with Progress(self.names, self.target_name) as progress:
            features = self._features(X, y, loss)
            pieces = [
                one if units is None else units.restore(one, target=False) for one in features.expressions
            ]
            if loss == "logistic":
                return Proposals(self._odds(pieces, rows), pieces, features, False, False)
            found = search_equations(
                X,
                y,
                rows.weights,
                limits=self.limits,
                pieces=features.expressions,
                guesses=guesses,
                intercept=None if p.fit_intercept == "auto" else bool(p.fit_intercept),
                effort=p.effort,
                max_time=p.max_time and max(p.max_time - features.elapsed, p.max_time / 10),
                seed=self.seed,
                threads=self.threads,
                progress=lambda best: progress(self._restored(best)),
            )
        ranked = sorted([*found.ranked, *found.front], key=lambda one: one.length)
        equations = [self._restored(one.expression) for one in ranked]
        if p.fit_intercept is True:
            equations = list(map(with_intercept, equations))
        return Proposals(equations, pieces, features, found.lawlike, found.timed_out)

    def grow(self, rows: Rows, loss: Loss, ranges: np.ndarray) -> list[Grown]:
        """Grow equations on `rows`. Their constants carry any units they need, so nothing is converted."""
        p = self.parameters
        rows = rows.take(self._sample(len(rows.y), p.max_search_rows))
        max_time = p.max_time and GROWTH_TIME * p.max_time
        return grow(
            rows.X,
            rows.y,
            rows.weights,
            loss,
            limits=self.limits,
            ranges=ranges,
            effort=p.effort,
            max_time=max_time,
            threads=self.threads,
        )

    def _odds(self, pieces: list[Sum], rows: Rows) -> list[Sum]:
        """Short equations for the log-odds: the guesses, and each of the best features on its own."""
        offset = () if self.parameters.fit_intercept is False else constant(1e-3).terms
        lines = [
            tidy(
                Sum(
                    (
                        Term(
                            Constant(1e-3 / (np.abs(evaluate(piece, rows.X)).max() or 1.0), True),
                            (Factor(Call("group", piece)),),
                        ),
                        *offset,
                    )
                )
            )
            for piece in pieces[:ODDS_FEATURES]
        ]
        fits = [fit(start, rows.X, rows.y, rows.weights, "logistic") for start in (*self.guesses, *lines)]
        return [
            one.expression for one in sorted(fits, key=lambda one: one.loss) if self.allows(one.expression)
        ]

    def _sample(self, count: int, most: int | None) -> np.ndarray | None:
        return (
            None if most is None else sample(count, check_count("max_search_rows", most, least=10), self.seed)
        )

    def _features(self, X: np.ndarray, y: np.ndarray, loss: Loss) -> SearchResult:
        settings = FeatureSettings.of(
            self.parameters,
            problem_type="regression" if loss == "squares" else "classification",
            max_search_rows=self.parameters.max_search_rows or FEATURE_ROWS,
        )
        if loss == "squares":  # one gross error would decide every correlation
            low, high = np.sort(y)[[len(y) // 50, -1 - len(y) // 50]]
            y = np.clip(y, low - FENCE * (high - low), high + FENCE * (high - low)) if low < high else y
        return search_features(X, y, self.names, self.limits, settings, seed=self.seed, threads=self.threads)

    def _restored(self, equation: Sum) -> Sum:
        return equation if self.units is None else self.units.restore(equation)
