"""Run every proposer on the search rows: guesses, standard curves, the two beams, and growth."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from lawsmith import _core
from lawsmith._checks import check_count
from lawsmith._core import Grown
from lawsmith._runtime import seed_from, thread_count
from lawsmith.expression.model import Model
from lawsmith.expression.parse import parse
from lawsmith.expression.terms import with_intercept
from lawsmith.expression.tree import Sum
from lawsmith.fit.constants import as_fitted
from lawsmith.fit.likelihood import Likelihood
from lawsmith.limits import Limits
from lawsmith.parameters import Parameters
from lawsmith.progress import Progress
from lawsmith.score.length import Scoring
from lawsmith.search.curves import standard_curves
from lawsmith.search.features import search_features
from lawsmith.search.formulas import UNBOUNDED, Formula, fit_formulas
from lawsmith.search.result import SearchResult
from lawsmith.search.surfaces import standard_surfaces
from lawsmith.split.dependence import only_column
from lawsmith.split.rows import Rows, sample
from lawsmith.table.coordinates import Coordinates
from lawsmith.table.intake import Intake
from lawsmith.table.units import read_units

# The feature beam only suggests pieces, and ranks them well enough on this many rows.
FEATURE_ROWS = 1000
# It sees the target clipped this many widths beyond the range of its central 96%.
FENCE = 3.0
# The user's guesses share the prior of a common family, in nats.
GUESS_NATS = 3.0
# So many of the best standard curves are starts for the equation beam.
CURVE_STARTS = 2
# On more rows than this the beam finds a standard form in several columns, with no help from its prior.
SURFACE_ROWS = 100
# Growth may add this share of `max_time`, which is all that it usually needs.
GROWTH_TIME = 0.25


class Proposals(NamedTuple):
    """What the proposers found, over the user's own columns."""

    #: The favourite first.
    models: list[Model]
    #: The feature beam's survivors, and its own account of them.
    pieces: list[Sum]
    features: SearchResult
    #: Whether a short law explains the table, as against a sum of terms that approximates it.
    lawlike: bool
    timed_out: bool


class Proposers(NamedTuple):
    """The proposers as the user set them up for one table."""

    parameters: Parameters
    names: list[str]
    target_name: str
    scoring: Scoring
    guesses: list[Model]
    seed: int

    @classmethod
    def prepare(cls, parameters: Parameters, table: Intake, likelihood: Likelihood) -> Proposers:
        """Read the units, the limits and the guesses."""
        p, names = parameters, table.encoding.names
        units = read_units(p.units, p.target_unit, table.encoding.sources, names, table.target_name)
        coordinates = Coordinates.of(units, table.encoding.ranges)
        scoring = Scoring(likelihood, Limits.of(p, units), coordinates, len(names), thread_count(p.n_jobs))
        written = [p.guesses] if isinstance(p.guesses, str) else () if p.guesses is None else p.guesses
        if not isinstance(written, Iterable):
            raise ValueError(
                f"guesses must be a list of equations, such as ['a*x/(b + x)'], not {written!r}."
            )
        guesses = [parse(guess, names) for guess in written]
        guesses = [guess._replace(prior=GUESS_NATS + math.log(len(guesses))) for guess in guesses]
        return cls(p, names, table.target_name, scoring, guesses, seed_from(p.random_state))

    def propose(self, rows: Rows) -> Proposals:
        """Short equations for `rows`, which have no gaps."""
        rows, column = self._sampled(rows), only_column(rows.X)
        with Progress(self.names, self.target_name) as progress:
            guesses = [model for guess in self.guesses for model in self._fitted(guess, rows)]
            curves = self._surfaces(rows) if column is None else self._curves(rows, column)
            found = self._beams(rows, [*guesses, *curves[:CURVE_STARTS]], progress)
            leader = next((one.expression for one in found.models if one.expression.columns()), Sum())
            if column is None and len(leader.columns()) == 1:
                curves += self._curves(rows, leader.columns()[0])
        if not (guesses or curves):
            return found
        models = [*guesses, *curves, *found.models]
        if rows.serial:
            fits = [as_fitted(model.expression, rows, self.scoring.likelihood) for model in models]
            scores = self.scoring.of(models, fits, rows)
        else:
            scores = self.scoring.independent(models, rows)
        lengths = [score.length for score in scores]
        return found._replace(models=[models[index] for index in np.argsort(lengths, kind="stable")])

    def grow(self, rows: Rows, ranges: np.ndarray) -> list[Grown]:
        """Two equations of many terms, the best and a linear one; none if nothing varies.

        They are defined a little beyond `ranges`, which holds each column's least and greatest value, and
        read no column whose range is empty. Their constants carry any units they need, so nothing is
        converted.
        """
        p, scoring = self.parameters, self.scoring
        observed = self._sampled(rows).for_core(scoring.likelihood.name)
        max_time = p.max_time and GROWTH_TIME * p.max_time
        return _core.grow(observed, ranges.tolist(), scoring.limits, p.effort, max_time, scoring.threads)

    def _sampled(self, rows: Rows) -> Rows:
        most = self.parameters.max_search_rows
        return (
            rows
            if most is None
            else rows.take(sample(len(rows.y), check_count("max_search_rows", most, least=10), self.seed))
        )

    def _fitted(self, guess: Model, rows: Rows) -> list[Model]:
        used = guess.expression.columns()
        formula = Formula(
            guess.with_expression(guess.expression.map(column=used.index)),
            [UNBOUNDED] * len(guess.parameters),
        )
        found = fit_formulas([formula], rows._replace(X=rows.X[:, used]), self.scoring)
        return [one.with_expression(one.expression.map(column=used.__getitem__)) for one in found]

    def _curves(self, rows: Rows, column: int) -> list[Model]:
        if not self.scoring.likelihood.has_scale or not np.ptp(rows.y):
            return []
        return standard_curves(rows, column, self.names, self.scoring, self.parameters.fit_intercept)

    def _surfaces(self, rows: Rows) -> list[Model]:
        if not self.scoring.likelihood.has_scale or not np.ptp(rows.y) or len(rows.y) > SURFACE_ROWS:
            return []
        return standard_surfaces(rows, self.names, self.scoring, self.parameters.fit_intercept)

    def _beams(self, rows: Rows, starts: list[Model], progress: Progress) -> Proposals:
        """The feature beam, and the equation beam from its survivors."""
        p, (likelihood, limits, coordinates, _, threads) = self.parameters, self.scoring
        X, y = coordinates.of_rows(rows.X, rows.y)
        features = self._features(X, y)
        options: dict[str, object] = {
            "limits": limits,
            # A feature of a table's only column is a curve that the equation beam has in every scale.
            "pieces": features.expressions * (only_column(X) is None),
            "starts": [coordinates.to_search(start.expression) for start in starts],
            "intercept": None if p.fit_intercept == "auto" else bool(p.fit_intercept),
            "effort": p.effort,
            "max_time": p.max_time and max(p.max_time - features.elapsed, p.max_time / 10),
            "seed": self.seed,
            "threads": threads,
            "progress": lambda best: progress(coordinates.to_user(best)),
        }
        searched = Rows(X, likelihood.response(rows._replace(y=y)), rows.weights)
        shortlist, timed_out, lawlike, _ = _core.search_equations(searched.for_core(likelihood.name), options)
        equations = [coordinates.to_user(one) for one in shortlist]
        models = [Model(with_intercept(one) if p.fit_intercept is True else one) for one in equations]
        pieces = [coordinates.to_user(one, target=False) for one in features.expressions]
        return Proposals(models, pieces, features, lawlike, timed_out)

    def _features(self, X: np.ndarray, y: np.ndarray) -> SearchResult:
        low, high = np.sort(y)[
            [len(y) // 50, -1 - len(y) // 50]
        ]  # one gross error would decide every correlation
        y = np.clip(y, low - FENCE * (high - low), high + FENCE * (high - low)) if low < high else y
        return search_features(
            X,
            y,
            self.names,
            self.scoring.limits,
            self.parameters,
            problem_type=self.scoring.likelihood.problem_type,
            seed=self.seed,
            threads=self.scoring.threads,
            default_rows=FEATURE_ROWS,
        )
