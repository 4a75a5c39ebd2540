"""Fit one form to several specimens, and decide which of its constants they share."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from lawsmith.expression.model import Model
from lawsmith.expression.terms import free_names
from lawsmith.fit.constants import accuracy
from lawsmith.fit.final import FittedModel, extent
from lawsmith.fit.likelihood import Accuracy, Noise
from lawsmith.fit.recognition import recognised
from lawsmith.fit.specimens import BySpecimen, SpecimenFit, Specimens, edges_of
from lawsmith.fit.uncertainty import Alternative, Estimate, spread_of, square_root, t_quantile
from lawsmith.pipeline.target import Target
from lawsmith.split.rows import Rows
from lawsmith.table.groups import Labels

# Of normal values: the ratio of a median's standard error to a mean's, and of their deviation to their MAD.
MEDIAN_ERROR = math.sqrt(math.pi / 2)
MAD_TO_DEVIATION = 1.4826


class Solved(NamedTuple):
    """A form with each specimen's constants."""

    model: Model
    problem: BySpecimen
    fit: SpecimenFit
    noise: Noise
    #: After the tests: the p-value that each constant is shared, and each specimen's covariance.
    evidence: tuple[tuple[float, ...], np.ndarray] = ((), np.empty(0))

    @property
    def typical(self) -> Model:
        """The form with each constant's median."""
        medians = np.median(self.fit.values, axis=0).tolist()
        return self.model.with_expression(self.model.expression.with_free_values(medians))

    def tested(self, *, stepwise: bool) -> Solved:
        covariances = self.problem.covariances(self.fit, self.noise)
        fit, noise, p_values = self.problem.chosen(self.fit, self.noise, covariances, stepwise=stepwise)
        covariances = covariances if fit is self.fit else self.problem.covariances(fit, noise)
        return Solved(self.model, self.problem, fit, noise, (p_values, covariances))


class Cohort(NamedTuple):
    """A target's rows in the order of their specimens."""

    target: Target
    labels: Labels
    order: np.ndarray
    rows: Rows
    edges: list[int]
    threads: int

    @classmethod
    def of(cls, target: Target, threads: int) -> Cohort:
        assert target.specimens is not None
        labels = target.specimens
        order = np.argsort(labels.codes, kind="stable")
        return cls(
            target, labels, order, target.rows.take(order), edges_of(labels.codes, len(labels.names)), threads
        )

    def solved(self, model: Model, vary: Any) -> Solved:
        """Fitted with the constants that `vary` names free to differ: if it is None, as many as can be."""
        columns, target = model.expression.columns(), self.target
        rows, packed = (
            self.rows._replace(X=self.rows.X[:, columns]),
            model.expression.map(column=columns.index),
        )
        problem = BySpecimen(
            packed, rows, self.edges, target.likelihood, target.constraints.over(columns), self.threads
        )
        varies = problem.widest() if vary is None else _varies(vary, free_names(model))
        return Solved(model, problem, *problem.with_noise(varies))

    def concluded(self, model: Model, vary: Any, target: Target) -> tuple[FittedModel, np.ndarray, Target]:
        """The fitted model, its gross errors, and the target with any likelihood that was recognised."""
        if not model.expression.free_constants():
            raise ValueError("The formula has no constant to fit, so none can differ between specimens.")
        solved = self.solved(model, vary)
        if not math.isfinite(solved.fit.loss):
            raise ValueError("The equation cannot be fitted to every specimen within its constraints.")
        if self.target.recognises:
            likelihood = recognised(solved.problem.values(solved.fit), self.rows)
            if likelihood is not target.likelihood:
                cohort = self._replace(target=self.target._replace(likelihood=likelihood, recognises=False))
                return cohort.concluded(model, vary, target._replace(likelihood=likelihood))
        solved = solved.tested(stepwise=vary is None)
        return self.fitted(solved), np.sort(self.order[solved.noise.outliers]), target

    def sparse_notes(self, fitted: FittedModel) -> list[str]:
        """A sentence on the specimens that have fewer rows than constants of their own."""
        own = sum(fitted.specimens.varies) if fitted.specimens else 0
        sparse = np.flatnonzero(np.diff(self.edges) < own)
        listed = ", ".join(self.labels.names[code] for code in sparse[:8]) + ", ..." * (len(sparse) > 8)
        return [f"Too few rows to fix {own} constants of its own: {self.labels.column} {listed}."] * bool(
            len(sparse)
        )

    def fitted(self, solved: Solved) -> FittedModel:
        """A typical constant's error is that of a median among the specimens."""
        _, problem, fit, noise, (p_values, covariances) = solved
        model, values, count = solved.typical, problem.values(fit), len(fit.values)
        freedom = max(problem.freedom(fit, noise), 0)
        deviations = MAD_TO_DEVIATION * np.median(np.abs(fit.values - np.median(fit.values, axis=0)), axis=0)
        between = MEDIAN_ERROR * np.minimum(deviations, fit.values.std(axis=0, ddof=1)) / math.sqrt(count)
        within = np.median(covariances, axis=0)
        own = np.sqrt(within.diagonal())
        errors = np.where(fit.varies, np.maximum(between, own / math.sqrt(count)), own)
        shrink = np.divide(errors, own, out=np.zeros(len(own)), where=own > 0)
        spread = spread_of(noise, fit.loss, freedom, np.empty(0))._replace(
            root=square_root(within * shrink * shrink[:, None])
        )
        expression = model.expression
        # That error has only as many degrees of freedom as there are specimens.
        widening = t_quantile(count - 1, 0.95) / t_quantile(spread.freedom, 0.95)
        constants = zip(
            expression.free_positions(), expression.free_constants(), errors.tolist(), fit.varies, strict=True
        )
        estimates = tuple(
            Estimate(position, value, error, (Alternative(value, error * widening),) * varies)
            for position, value, error, varies in constants
        )
        training = accuracy(values, self.rows, problem.likelihood, noise.outliers)
        specimens = Specimens(
            self.labels.column, self.labels.names, fit.values, covariances, fit.varies, p_values
        )
        unknown = Accuracy(math.nan, math.nan)
        return FittedModel(
            model, spread, estimates, spread.freedom, training, unknown, *extent(values), specimens
        )


def _varies(vary: Any, names: list[str]) -> tuple[bool, ...]:
    wanted = names if isinstance(vary, str) and vary == "all" else [vary] if isinstance(vary, str) else vary
    if not isinstance(wanted, Collection) or any(name not in names for name in wanted):
        raise ValueError(
            f"vary must be 'all' or list some of the constants {', '.join(names)}, not {vary!r}."
        )
    return tuple(name in wanted for name in names)
