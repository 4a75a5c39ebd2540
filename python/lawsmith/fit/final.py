"""The final fit of a chosen model: on all rows, with its round constants and its uncertainty."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lawsmith.expression.model import Model
from lawsmith.expression.numeric import evaluate, jacobian
from lawsmith.expression.terms import constant, intercept, varying
from lawsmith.expression.tree import Sum
from lawsmith.fit.constants import Refit, accuracy, as_fitted, fit, refit, without_terms
from lawsmith.fit.likelihood import Accuracy, Likelihood
from lawsmith.fit.simplification import Revisions, estimable_exponents, widened
from lawsmith.fit.snapping import snap
from lawsmith.fit.steps import step_intervals
from lawsmith.fit.uncertainty import (
    Alternative,
    Estimate,
    Linearised,
    Spread,
    normal_spread,
    t_quantile,
    with_quantiles,
)
from lawsmith.split.dependence import in_long_blocks
from lawsmith.split.rows import Rows


@dataclass(frozen=True, eq=False)
class FittedModel:
    """A model with its constants fitted on all rows."""

    model: Model
    spread: Spread
    estimates: tuple[Estimate, ...]
    #: The degrees of freedom of the estimates' standard errors.
    freedom: int
    training: Accuracy
    #: On the selection rows, with the constants of the search rows. Leave-one-out for a table searched whole.
    held_out: Accuracy
    #: The least and the greatest fitted value.
    span: tuple[float, float]
    #: The size that nine fitted values in ten exceed.
    small: float

    @property
    def expression(self) -> Sum:
        return self.model.expression

    def band(self, X: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray]:
        """The values, and how far the uncertainty of the constants reaches around them."""
        values, slopes = jacobian(self.expression, X)
        return values, t_quantile(self.freedom, level) * np.linalg.norm(slopes @ self.spread.root, axis=1)

    @classmethod
    def roughly(
        cls, model: Model, fitted: Refit, likelihood: Likelihood, training: Accuracy, held_out: Accuracy
    ) -> FittedModel:
        """A model that was not chosen, with classical standard errors and no snapping."""
        spread, expression = normal_spread(fitted, likelihood), fitted.expression
        deviations = np.hypot.reduce(np.abs(spread.root), axis=1, initial=0.0).tolist()
        estimates = tuple(map(Estimate, expression.free_positions(), expression.free_constants(), deviations))
        model = model.with_expression(expression)
        return cls(model, spread, estimates, spread.freedom, training, held_out, *_extent(fitted.values))


class FinalFit(NamedTuple):
    """The rows of a final fit, and what it may do."""

    rows: Rows
    #: The rows at the positions `picked`, or all of them, with their dependence marked.
    sample: Rows
    picked: np.ndarray | None
    likelihood: Likelihood
    #: None if the constants were fitted under priors, and are to stay as they are.
    revisions: Revisions | None
    threads: int

    def run(self, model: Model, held_out: Accuracy | None) -> tuple[FittedModel, np.ndarray, np.ndarray]:
        """The fitted model, and the positions of its gross errors among the rows and in the sample."""
        self, likelihood = self._replace(sample=in_long_blocks(self.sample)), self.likelihood
        if not varying(model.expression):
            fitted, line = self._linearised(without_terms(model.expression, self.rows, likelihood))
        elif self.revisions is None:
            fitted, line = self._linearised(as_fitted(model.expression, self.rows, likelihood, self.threads))
        else:
            fitted, line = self._simplified(model.expression, self.revisions)
        found, share = line.errors(), len(self.sample.y) / len(self.rows.y)
        constants = [one for one, _ in fitted.expression.constants()]
        estimates = tuple(
            one._replace(standard_error=one.standard_error * math.sqrt(share))
            if constants[one.position].free
            else one
            for one in found.estimates
        )
        estimates = tuple(sorted((*self._widened(estimates, fitted, line), *self._steps(fitted))))

        sample, values = self.sample, self._sampled(fitted.values)
        spread = normal_spread(fitted, likelihood, 1.0 if sample.clusters is None else found.inflation)
        spread = with_quantiles(spread, values, sample, found.leverage * share)
        ignored = np.flatnonzero(self._sampled(fitted.noise.weights) == 0)
        training = accuracy(values, sample, likelihood, ignored)
        if held_out is None:
            left_out = sample.y - (sample.y - values) / (1 - found.leverage)
            held_out = accuracy(left_out, sample, likelihood, ignored) if likelihood.has_scale else training
        model = model.with_expression(fitted.expression)
        result = FittedModel(
            model, spread, estimates, found.freedom, training, held_out, *_extent(fitted.values)
        )
        return result, fitted.noise.outliers, ignored

    def _sampled(self, values: np.ndarray) -> np.ndarray:
        return values if self.picked is None else values[self.picked]

    def _linearised(self, fitted: Refit, exact: tuple[int, ...] = ()) -> tuple[Refit, Linearised]:
        rows = self.sample._replace(weights=self._sampled(fitted.noise.weights))
        exponents = estimable_exponents(fitted.expression, rows.X)
        return fitted, Linearised.around(fitted.expression, [*exact, *exponents], rows, self.likelihood)

    def _simplified(self, expression: Sum, revisions: Revisions) -> tuple[Refit, Linearised]:
        """Fitted, with the intercept and the round constants that all the rows support."""
        rows, likelihood, threads = self.rows, self.likelihood, self.threads
        fitted, line = self._linearised(refit(expression, rows, likelihood, threads))
        found, count = line.errors(), len(rows.y)
        revised = revisions.of(fitted.expression, found, count, len(self.sample.y) / count)
        if revised is not fitted.expression:
            # A standard error can mislead where constants trade off, so the loss must bear the revision out.
            loss = fit(revised, rows._replace(weights=fitted.noise.weights), likelihood, threads).loss
            if loss - fitted.fit.loss <= math.log(count) * found.inflation * max(
                fitted.fit.loss / count, 1.0
            ):
                fitted, line = self._linearised(refit(revised, rows, likelihood, threads))
                found = line.errors()
        inflation = 1.0 if self.sample.clusters is None else found.inflation
        snapped, exact = snap(
            fitted.fit, rows._replace(weights=fitted.noise.weights), inflation, threads=threads
        )
        if not exact:
            return fitted, line
        return self._linearised(
            Refit(snapped, evaluate(snapped.expression, rows.X, threads), fitted.noise), exact
        )

    def _steps(self, fitted: Refit) -> Iterator[Estimate]:
        rows = self.sample._replace(weights=self._sampled(fitted.noise.weights))
        for position, ends in (
            step_intervals(fitted.expression, rows).items() if self.likelihood.has_scale else ()
        ):
            value = list(fitted.expression.constants())[position][0].value
            yield Estimate(
                position, value, (ends[1] - ends[0]) / 4, tuple(Alternative(end, 0.0) for end in ends)
            )

    def _widened(
        self, estimates: tuple[Estimate, ...], fitted: Refit, line: Linearised
    ) -> tuple[Estimate, ...]:
        expression = fitted.expression
        is_open = (
            self.revisions is not None and self.revisions.optional_intercept and not expression.has_names()
        )
        if is_open and varying(expression) and not intercept(expression):
            slopes = np.column_stack([line.rows.X, np.sqrt(self._sampled(fitted.noise.weights))])
            line = line._replace(
                expression=Sum((*expression.terms, *constant(0.0, free=False).terms)),
                positions=[*line.positions, len(list(expression.constants()))],
                rows=line.rows._replace(X=slopes),
            )
        return widened(estimates, expression, line)


def _extent(values: np.ndarray) -> tuple[tuple[float, float], float]:
    sizes = np.sort(np.abs(values[:: len(values) // 1000 + 1]))
    return (float(values.min()), float(values.max())), float(sizes[len(sizes) // 10])
