"""The result of a fit. Estimators, plots, export and saving read nothing else."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from lawsmith import _core
from lawsmith._runtime import quietly, thread_count
from lawsmith.exceptions import ExtrapolationWarning, UnseenLevelWarning
from lawsmith.expression.digits import LEAST_DIGITS, needed_digits
from lawsmith.expression.latex import latex_name, to_latex
from lawsmith.expression.numeric import evaluate
from lawsmith.expression.text import text_name, to_text
from lawsmith.expression.tree import Sum
from lawsmith.fit.final import FittedModel
from lawsmith.fit.likelihood import Likelihood
from lawsmith.search.result import NO_FEATURES, SearchResult
from lawsmith.selection.adequacy import ChiSquared
from lawsmith.selection.choice import Failure
from lawsmith.selection.front import Rival
from lawsmith.selection.screen import Verdict
from lawsmith.table.columns import levels_of, numbers_of, spelling
from lawsmith.table.encoding import Encoding
from lawsmith.table.frames import row_label
from lawsmith.table.units import Units

# This many points of the training ranges show the worst rounding error, and the size of a column's effect.
PROBE_ROWS = 256


class Design(NamedTuple):
    """How the rows were used."""

    #: The rows of the final fit, gross errors among them.
    rows: int
    #: These two count a set of replicates as one row where they were averaged, and are equal when the table
    #: is searched whole.
    search_rows: int
    selection_rows: int
    searched_whole: bool
    #: "independent", "replicates", "groups", "serial" or "specimens".
    dependence: str
    #: Whether the equation was grown term by term, so that its parts could pass on all rows instead.
    grown: bool = False


class Testing(NamedTuple):
    """How the chosen equation was tested."""

    #: The false-discovery rate.
    level: float
    #: "held-out", "corrected for the search", "grown", "untested", or "given" for the user's own formula.
    route: str
    #: Whether each term was tested given the others, and each column within it.
    conditional: bool
    columns_tested: bool
    #: Whether the user allowed rows to be held out, without which there is no guarantee.
    holdout_requested: bool
    #: Those of the chosen equation's terms come first, in its order. Empty if nothing was tested.
    verdicts: tuple[Verdict, ...]
    failure: Failure | None = None
    #: Whether the user put in a part that needed no test.
    exempt: bool = False


@dataclass(frozen=True, eq=False)
class Equation:
    """Everything that a fit learns about one target, or about one class against the rest."""

    #: The left-hand side, and the columns that the right-hand side reads.
    label: str
    columns: Encoding
    units: Units | None
    likelihood: Likelihood
    #: The best model of each size, smallest first.
    front: tuple[FittedModel, ...]
    #: The position in `front` of the fit's choice, and of the model that predicts.
    chosen: int
    in_use: int
    #: The significant digits that the chosen model's constants need; empty if the ranges are to tell.
    digits: tuple[int, ...]
    #: Whether those constants were fitted under priors, and so have no exact values to find.
    shrunken: bool
    #: Whether its residuals are not random.
    leaves_a_pattern: bool
    testing: Testing
    design: Design
    rivals: tuple[Rival, ...]
    #: The user's rows that were left out as gross errors.
    outliers: np.ndarray
    search_result: SearchResult
    timed_out: bool
    notes: tuple[str, ...]
    #: Where the rows' standard deviations were stated, the test of whether they explain the scatter.
    chi_squared: ChiSquared | None = None
    #: Of a given formula: the constants that the data cannot separate, and what a search found beside it.
    inseparable: tuple[str, ...] = ()
    search_note: str = ""

    @classmethod
    def of_one(
        cls,
        label: str,
        columns: Encoding,
        units: Units | None,
        likelihood: Likelihood,
        fitted: FittedModel,
        testing: Testing,
        design: Design,
        outliers: np.ndarray,
        notes: tuple[str, ...],
        digits: tuple[int, ...],
        *,
        rivals: tuple[Rival, ...] = (),
        timed_out: bool = False,
        inseparable: tuple[str, ...] = (),
    ) -> Equation:
        """A result whose front is its one model."""
        front, rest = (fitted,), (outliers, NO_FEATURES, timed_out, notes, None, inseparable)
        return cls(
            label,
            columns,
            units,
            likelihood,
            front,
            0,
            0,
            digits,
            False,
            False,
            testing,
            design,
            rivals,
            *rest,
        )

    @property
    def fitted(self) -> FittedModel:
        """The model that predicts."""
        return self.front[self.in_use]

    @property
    def expression(self) -> Sum:
        return self.fitted.expression

    @property
    def passed(self) -> bool:
        """Whether the model in use has terms, and they passed their tests."""
        return self.in_use == self.chosen and any(verdict.kept for verdict in self.testing.verdicts)

    def digits_of(self, member: int) -> tuple[int, ...]:
        """The digits that a member of the front needs to agree with its predictions."""
        if member == self.chosen and self.digits:
            return self.digits
        return needed_digits(self.front[member].expression, _probes(self.columns, np.random.default_rng(0)))

    def text(self, precision: int | None = None, member: int | None = None) -> str:
        """A member of the front, by default the one in use and with the digits that it needs."""
        member = self.in_use if member is None else member
        return self.line(
            self.front[member].expression, self.digits_of(member) if precision is None else precision
        )

    def line(self, expression: Sum, digits: int | Sequence[int] = LEAST_DIGITS) -> str:
        """Any right-hand side as an equation for this target."""
        label = text_name(self.label) if self.likelihood.is_regression else self.label
        label += f"/{text_name(self.likelihood.per)}" if self.likelihood.per else ""
        return f"{label} = {to_text(expression, self.columns.names, digits)}"

    def latex(self, precision: int | None = None) -> tuple[str, str]:
        """The two sides."""
        digits = self.digits_of(self.in_use) if precision is None else precision
        label, per = latex_name(self.label), self.likelihood.per
        return rf"\frac{{{label}}}{{{latex_name(per)}}}" if per else label, to_latex(
            self.expression, self.columns.names, digits
        )

    def of_specimen(self, label: Any) -> Equation:
        """With one specimen's constants; as it is if `label` is None."""
        if label is None:
            return self
        if (specimens := self.fitted.specimens) is None:
            raise ValueError("The model has no specimens. Name their column with by= before fitting.")
        if (code := specimens.positions.get(spelling(label))) is None:
            listed = ", ".join(map(repr, specimens.labels[:8])) + ", ..." * (len(specimens.labels) > 8)
            raise ValueError(f"There is no specimen {label!r} in column {specimens.column!r}, only {listed}.")
        return replace(self, front=(self.fitted.of_specimen(code),), digits=())

    def codes_of(self, labels: Sequence[str] | np.ndarray) -> np.ndarray:
        """Each label's position among the specimens, or -1."""
        positions = self.fitted.specimens.positions if self.fitted.specimens else {}
        return np.array([positions.get(label, -1) for label in labels], dtype=np.intp)

    def codes(self, X: Any) -> np.ndarray | None:
        """The position among the specimens of each of the user's rows; None if there are no specimens."""
        if (specimens := self.fitted.specimens) is None:
            return None
        if (column := self.columns.aside(X, specimens.column)) is None:
            raise ValueError(f"X has no column {specimens.column!r}, which says whose constants to use.")
        places, labels = levels_of(column, specimens.column)
        codes = np.append(self.codes_of(labels), -1)[places]
        if (codes < 0).any():
            message = (
                f"Column {specimens.column!r} has a label not seen in training, "
                f"{str(column.iloc[codes.argmin()])!r}. "
                "Such rows get the typical constants, and a wider interval."
            )
            warnings.warn(message, UnseenLevelWarning, stacklevel=5)
        return codes

    def weights(self, X: Any) -> np.ndarray | float:
        """The weight of each of the user's rows, from their standard deviations, exposures or trials."""
        name = self.likelihood.column
        column = None if name is None else self.columns.aside(X, name)
        if column is None and self.likelihood.per:
            raise ValueError(f"X has no column {name!r}. Add it, with the value 1 for a rate or a share.")
        return self.likelihood.weights_of(None if column is None else numbers_of(column, str(name)))

    def predict(self, X: Any, n_jobs: int | None = 1) -> np.ndarray:
        """The expected target: a rate or a share is multiplied by its row's exposure or trials."""
        values = self.values(X, n_jobs)[0]
        return values * self.weights(X) if self.likelihood.per else values

    def interval(self, X: Any, level: float, n_jobs: int | None = 1) -> tuple[np.ndarray, np.ndarray]:
        """The bounds of a new measurement on each of the user's rows."""
        weights = self.weights(X)
        low, high = self.bounds(self._typical(X, n_jobs)[1], self.codes(X), weights, level)
        return (np.round(low * weights), np.round(high * weights)) if self.likelihood.per else (low, high)

    @quietly
    def bounds(
        self, matrix: np.ndarray, codes: np.ndarray | None, weights: np.ndarray | float, level: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """The same for encoded rows, and in the terms of the equation's value."""
        values, errors = self.fitted.with_errors(matrix, codes, level)
        return self.likelihood.interval(self.fitted.spread, values, errors, weights, level)

    def values(self, X: Any, n_jobs: int | None = 1) -> tuple[np.ndarray, np.ndarray]:
        """The equation's values on the user's `X`, and `X` as a matrix."""
        values, matrix = self._typical(X, n_jobs)
        return values if self.fitted.specimens is None else self.fitted.values(matrix, self.codes(X)), matrix

    def _typical(self, X: Any, n_jobs: int | None = 1) -> tuple[np.ndarray, np.ndarray]:
        """`values`, with the typical constants for every specimen.

        Warns where it is undefined, and if it or a column that it reads leaves its training range by more
        than the width of that range.
        """
        read, spans, bounds = self._watched
        matrix = self.columns.encode(X, read, checked=False)
        threads = thread_count(n_jobs) if len(matrix) > 1 else 1
        values, within = _core.evaluate_within(self.expression, matrix, bounds, threads)
        if within:
            return values, matrix
        self.columns.refuse_infinities(matrix, read, X)
        watched = [values, *(matrix[:, index] for index in read)]
        subjects = ["The prediction", *(f"Column {self.columns.names[index]!r}" for index in read)]
        faults = [
            f"{subject} is {column[row]:.4g} in row {row_label(X, row)}, far beyond its training range of "
            f"{least:.4g} to {greatest:.4g}."
            for subject, column, (least, greatest), (low, high) in zip(
                subjects, watched, spans, bounds, strict=True
            )
            for row in np.flatnonzero((column < low) | (column > high))[:1]
        ]
        gaps = np.flatnonzero(np.isnan(values))
        undefined = gaps[~np.isnan(matrix[np.ix_(gaps, np.array(read, dtype=int))]).any(axis=1)]
        if len(undefined):
            first = row_label(X, undefined[0])
            faults.append(f"The equation is undefined in {len(undefined)} of the rows, first in row {first}.")
        if faults:
            message = f"{faults[-1]} The data do not vouch for the equation there."
            warnings.warn(message, ExtrapolationWarning, stacklevel=6)
        return values, matrix

    def effects(self) -> np.ndarray:
        """For each of the user's columns, the mean change of the prediction when it alone is redrawn."""
        encoding, rng = self.columns, np.random.default_rng(0)
        rows, redrawn = _probes(encoding, rng), _probes(encoding, rng)
        values, effects = evaluate(self.expression, rows), np.zeros(len(encoding.sources))
        sources = np.array([column.source for column in encoding.columns])
        for source in set(sources[self.expression.columns()]):
            changes = np.abs(evaluate(self.expression, np.where(sources == source, redrawn, rows)) - values)
            effects[source] = np.nan_to_num(changes).mean()
        return effects

    @cached_property
    def _watched(self) -> tuple[list[int], list[tuple[float, float]], list[tuple[float, float]]]:
        """The columns that are read; and the plain and widened range of the prediction and of each."""
        read = self.expression.columns()
        spans = [self.fitted.span, *(tuple(self.columns.ranges[index].tolist()) for index in read)]
        return read, spans, [(2 * least - greatest, 2 * greatest - least) for least, greatest in spans]


def _probes(columns: Encoding, rng: np.random.Generator) -> np.ndarray:
    """Rows drawn from the training ranges."""
    least, greatest = np.nan_to_num(columns.ranges).T
    return rng.uniform(least, greatest, (PROBE_ROWS, len(least)))


def class_names(classes: Sequence[Any] | np.ndarray) -> list[str]:
    return [f"{label:.15g}" if isinstance(label, float) else str(label) for label in classes]


def class_labels(classes: Sequence[Any] | np.ndarray) -> list[str]:
    """The left-hand sides of a classifier: one for two classes, and otherwise one for each."""
    names = class_names(classes)
    return [f"log-odds({names[1]})"] if len(names) == 2 else [f"score({name})" for name in names]
