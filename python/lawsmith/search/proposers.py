"""Run every proposer on the search rows: guesses, standard curves, the two beams, and growth."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterable
from copy import copy
from typing import Any, NamedTuple

import numpy as np

from lawsmith import _core
from lawsmith._checks import check_count
from lawsmith._core import Grown
from lawsmith._runtime import seed_from, thread_count
from lawsmith.expression.functions import Function, read_functions
from lawsmith.expression.model import Family, Model
from lawsmith.expression.numeric import evaluate, tidy
from lawsmith.expression.terms import varying, with_intercept
from lawsmith.expression.tree import Sum
from lawsmith.fit.constants import as_fitted, refit
from lawsmith.fit.constraints import FREE, Constraints
from lawsmith.fit.likelihood import NORMAL, Likelihood
from lawsmith.limits import Limits
from lawsmith.parameters import Parameters, RegressionParameters
from lawsmith.progress import Progress
from lawsmith.score.length import Scoring
from lawsmith.search.additions import own_functions, with_required
from lawsmith.search.curves import MANY_CURVES, PROPOSED, standard_curves
from lawsmith.search.features import search_features
from lawsmith.search.formulas import UNBOUNDED, Formula, fit_formulas
from lawsmith.search.given import GUESS, misspelling, read_written
from lawsmith.search.result import NO_FEATURES, SearchResult
from lawsmith.search.surfaces import standard_surfaces
from lawsmith.search.templates import ROUNDS as TEMPLATE_ROUNDS
from lawsmith.search.templates import Template
from lawsmith.split.dependence import in_order_of_contents, only_column
from lawsmith.split.rows import Rows, sample
from lawsmith.table.coordinates import Coordinates
from lawsmith.table.encoding import Encoding
from lawsmith.table.intake import Intake
from lawsmith.table.units import read_units, unit_of

# The feature beam only suggests pieces, and ranks them well enough on this many rows.
FEATURE_ROWS = 1000
# It sees the target clipped this many widths beyond the range of its central 96%.
FENCE = 3.0
# The user's guesses share the prior of a common family, in nats.
GUESS_NATS = 3.0
# Two rough fits that differ by less than this share of the noise on every row are one curve.
SAME_CURVE = 0.05
# An equation that constraints have flattened to this share of the target's range is a constant.
FLAT = 1e-4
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
    #: The least equation that the user would accept, if that is more than a constant.
    least: Model | None = None


class Proposers(NamedTuple):
    """The proposers as the user set them up for one table."""

    parameters: Parameters
    names: list[str]
    target_name: str
    scoring: Scoring
    guesses: list[Model]
    seed: int
    functions: dict[str, Function]
    template: Template | None
    required: frozenset[int]
    #: How many standard curves to propose.
    curves: int = PROPOSED

    @classmethod
    def prepare(
        cls, parameters: Parameters, table: Intake, likelihood: Likelihood, constraints: Constraints = FREE
    ) -> Proposers:
        """Read the units, the limits, the guesses and any template."""
        p, names = parameters, table.encoding.names
        own = p if isinstance(p, RegressionParameters) else RegressionParameters()
        units = read_units(
            p.units,
            likelihood.unit(unit_of(p.target_unit, table.target_name)),
            table.encoding.sources,
            names,
            table.target_name,
        )
        coordinates, threads = Coordinates.of(units, table.encoding.ranges), thread_count(p.n_jobs)
        scoring = Scoring(likelihood, Limits.of(p, units), coordinates, len(names), threads, constraints)
        functions = read_functions(own.functions)
        guesses = _guesses(p.guesses, names, functions)
        template = None if own.template is None else Template.read(own.template, names, functions)
        required = _required(own.require, table.encoding)
        if template is not None and guesses:
            raise ValueError("A template fixes the form, so it takes no guesses.")
        return cls(
            p,
            names,
            table.target_name,
            scoring,
            guesses,
            seed_from(p.random_state),
            functions,
            template,
            required,
        )

    @property
    def exempt(self) -> frozenset[int]:
        """The columns that the user has put in the equation."""
        return self.required | (self.template.given_columns if self.template else frozenset())

    def for_least_squares(self) -> Proposers:
        """For rows that were moved, and are counts or shares no longer."""
        is_discrete = not self.scoring.likelihood.relative_weights
        return self._replace(scoring=self.scoring._replace(likelihood=NORMAL)) if is_discrete else self

    def propose(self, rows: Rows) -> Proposals:
        """Short equations for `rows`, which have no gaps."""
        rows, likelihood, constraints = self._sampled(rows), self.scoring.likelihood, self.scoring.constraints
        found = self._searched(rows) if self.template is None else self._filled(self.template, rows)
        if not constraints.shapes:
            return found
        fits = [(one, refit(one.expression, rows, likelihood, 1, constraints)) for one in found.models]
        models = [
            model.with_expression(one.expression)
            for model, one in fits
            if math.isfinite(one.fit.loss) and np.ptp(one.values) > FLAT * np.ptp(rows.y)
        ]
        return found._replace(models=self._ranked(models, rows))

    def _searched(self, rows: Rows) -> Proposals:
        column = only_column(rows.X)
        with Progress(self.names, self.target_name) as progress:
            guesses = [model for guess in self.guesses for model in self._fitted(guess, rows)]
            guesses += own_functions(self.functions, rows, self.names, self.scoring) if self.functions else []
            curves = self._surfaces(rows) if column is None else self._curves(rows, column)
            found = self._beams(rows, [*guesses, *curves[:CURVE_STARTS]], progress)
            leader = next((one.expression for one in found.models if one.expression.columns()), Sum())
            if column is None and len(leader.columns()) == 1:
                curves += self._curves(rows, leader.columns()[0])
        if guesses or curves:
            found = found._replace(
                models=self._ranked(self._merged(guesses, [*curves, *found.models], rows), rows)
            )
        if not self.required:
            return found
        intercept = self.parameters.fit_intercept is not False
        models, least = with_required(
            found.models, self.required, rows, self.scoring, with_intercept=intercept
        )
        return found._replace(models=self._ranked(models, rows), least=least)

    def _ranked(self, models: list[Model], rows: Rows) -> list[Model]:
        if rows.serial:
            fits = [as_fitted(model.expression, rows, self.scoring.likelihood) for model in models]
            scores = self.scoring.of(models, fits, rows)
        else:
            scores = self.scoring.independent(models, rows)
        return [models[index] for index in np.argsort([score.length for score in scores], kind="stable")]

    def _merged(self, guesses: list[Model], others: list[Model], rows: Rows) -> list[Model]:
        """A guess takes the place and the prior of another spelling of its curve, and keeps its names."""
        for index, guess in enumerate(guesses):
            values, count = evaluate(guess.expression, rows.X), len(guess.expression.free_constants())
            reach = SAME_CURVE * np.std(rows.y - self.scoring.likelihood.mean(values)) + 1e-9 * np.abs(values)
            twins = [
                one
                for one in others
                if len(one.expression.free_constants()) == count
                and (np.abs(evaluate(one.expression, rows.X) - values) <= reach).all()
            ]
            guesses[index] = guess._replace(prior=min(one.prior or math.inf for one in (guess, *twins)))
            others = [one for one in others if one not in twins]
        return [*guesses, *others]

    def _filled(self, template: Template, rows: Rows) -> Proposals:
        searches, p = [], self.parameters
        share = None if p.max_time is None else p.max_time / (TEMPLATE_ROUNDS * len(template.holes))

        def search(own: Rows, columns: list[int]) -> list[Sum]:
            ranges = np.column_stack([own.X.min(axis=0), own.X.max(axis=0)])
            limits = self.scoring.limits._replace(dimensions=(), target_dimension=None)
            scoring = Scoring(
                NORMAL, limits, Coordinates.of(None, ranges), len(columns), self.scoring.threads
            )
            parameters = copy(p)
            parameters.max_time, parameters.fit_intercept = share, "auto"
            names = [self.names[j] for j in columns]
            proposers = Proposers(
                parameters, names, self.target_name, scoring, [], self.seed, self.functions, None, frozenset()
            )
            searches.append(proposers.propose(in_order_of_contents(own)))
            return [tidy(one.expression.unnamed()) for one in searches[-1].models if varying(one.expression)]

        models, least = template.fill(rows, self.scoring, search, GUESS_NATS)
        if self.required:
            models = [one for one in models if self.required.issubset(one.expression.columns())]
            if not models:
                raise ValueError(
                    "require names a column that the template does not, in its fixed part or a hole."
                )
            least = min(models, key=lambda one: one.prior or 0.0)
        timed_out = any(one.timed_out for one in searches)
        return Proposals(models, [], NO_FEATURES, True, timed_out, least)

    def grow(self, rows: Rows, ranges: np.ndarray) -> list[Grown]:
        """Two equations of many terms, the best and a linear one; none if nothing varies.

        They are defined a little beyond `ranges`, which holds each column's least and greatest value, and
        read no column whose range is empty. Their constants carry any units they need, so nothing is
        converted.
        """
        p, scoring = self.parameters, self.scoring
        observed = self._sampled(rows).for_core(scoring.likelihood.working)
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
        if not self.scoring.likelihood.is_regression or not np.ptp(rows.y):
            return []
        most = MANY_CURVES if self.scoring.constraints.shapes else self.curves
        return standard_curves(rows, column, self.names, self.scoring, self.parameters.fit_intercept, most)

    def _surfaces(self, rows: Rows) -> list[Model]:
        if not self.scoring.likelihood.is_regression or not np.ptp(rows.y) or len(rows.y) > SURFACE_ROWS:
            return []
        return standard_surfaces(rows, self.names, self.scoring, self.parameters.fit_intercept)

    def _beams(self, rows: Rows, starts: list[Model], progress: Progress) -> Proposals:
        """The feature beam, and the equation beam from its survivors."""
        p, (likelihood, limits, coordinates, _, threads, *_) = self.parameters, self.scoring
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
        weights = rows.weights
        if weights is not None and coordinates.units is not None and not likelihood.relative_weights:
            weights = weights / coordinates.units.target_rescaling.scale**2
        searched = Rows(X, likelihood.response(rows._replace(y=y)), weights)
        shortlist, timed_out, lawlike, _ = _core.search_equations(searched.for_core(likelihood.core), options)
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


def _guesses(written: Any, names: list[str], functions: dict[str, Function]) -> list[Model]:
    written = [written] if isinstance(written, str) else () if written is None else written
    if not isinstance(written, Iterable):
        raise ValueError(f"guesses must be a list of equations, such as ['a*x/(b + x)'], not {written!r}.")
    guesses = [
        read_written(one, names, functions, exact=False)._replace(family=Family(GUESS, str(one)))
        for one in written
    ]
    for question in filter(None, (misspelling(one, names) for one in guesses)):
        warnings.warn(f"In a guess, {question}", stacklevel=5)
    return [guess._replace(prior=GUESS_NATS + math.log(len(guesses))) for guess in guesses]


def _required(required: Any, encoding: Encoding) -> frozenset[int]:
    found = set()
    for name in [required] if isinstance(required, str) else required or ():
        own = [
            j for j, one in enumerate(encoding.columns) if name in (one.name, encoding.sources[one.source])
        ]
        if len(own) != 1 or own[0] in encoding.idle:
            raise ValueError(
                f"require must name columns that vary and hold numbers or two levels: {name!r} does not. "
                f"The columns are {', '.join(map(repr, encoding.names[:8]))}."
            )
        found.update(own)
    return frozenset(found)
