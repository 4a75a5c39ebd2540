"""The final fit of a chosen model: on all rows, with its round constants and its uncertainty."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lawsmith.expression.model import Model
from lawsmith.expression.numeric import evaluate, jacobian
from lawsmith.expression.terms import constant, intercept, varying
from lawsmith.expression.tree import Sum
from lawsmith.fit.constants import Refit, accuracy, as_fitted, fit, refit, settled, without_terms
from lawsmith.fit.constraints import FREE, Constraints
from lawsmith.fit.likelihood import Accuracy, Likelihood
from lawsmith.fit.simplification import Revisions, estimable_exponents, widened
from lawsmith.fit.snapping import snap
from lawsmith.fit.specimens import Specimens
from lawsmith.fit.steps import step_intervals
from lawsmith.fit.uncertainty import (
    Alternative,
    Estimate,
    Linearised,
    Spread,
    normal_spread,
    square_root,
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
    #: If there are specimens, the expression has their typical constants.
    specimens: Specimens | None = None

    @property
    def expression(self) -> Sum:
        return self.model.expression

    @property
    def spent(self) -> int:
        """The number of fitted constants."""
        own = 0 if self.specimens is None else (len(self.specimens.labels) - 1) * sum(self.specimens.varies)
        return len(self.spread.root) + own

    def values(self, X: np.ndarray, codes: np.ndarray | None = None) -> np.ndarray:
        """`codes` holds each row's position among the specimens."""
        if self.specimens is not None and codes is not None:
            return self.specimens.band(self.expression, X, codes, errors=False)[0]
        return evaluate(self.expression, X)

    def of_specimen(self, code: int) -> FittedModel:
        assert self.specimens is not None
        values, covariance = self.specimens.values[code].tolist(), self.specimens.covariances[code]
        expression, errors = self.expression.with_free_values(values), np.sqrt(covariance.diagonal()).tolist()
        return replace(
            self,
            model=self.model.with_expression(expression),
            spread=self.spread._replace(root=square_root(covariance)),
            estimates=tuple(map(Estimate, expression.free_positions(), values, errors)),
            specimens=None,
        )

    def with_errors(
        self, X: np.ndarray, codes: np.ndarray | None, level: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """The values, and their standard errors as an interval at `level` should take them."""
        if self.specimens is not None and codes is not None:
            values, errors = self.specimens.band(self.expression, X, codes, errors=True)
            # The spread of an unseen specimen is known only from the few that were seen.
            widening = t_quantile(len(self.specimens.labels) - 1, level) / t_quantile(self.freedom, level)
            return values, errors * np.where(codes < 0, widening, 1.0)
        values, slopes = jacobian(self.expression, X)
        return values, np.linalg.norm(np.nan_to_num(slopes) @ self.spread.root, axis=1)

    def band(
        self, X: np.ndarray, level: float, codes: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The values, and how far the uncertainty of the constants reaches around them."""
        values, errors = self.with_errors(X, codes, level)
        return values, t_quantile(self.freedom, level) * errors

    @classmethod
    def roughly(cls, model: Model, fitted: Refit, training: Accuracy, held_out: Accuracy) -> FittedModel:
        """With classical standard errors and no snapping."""
        spread, expression = normal_spread(fitted), fitted.expression
        deviations = [math.hypot(*row) for row in spread.root.tolist()]
        pairs = zip(expression.parameters(), deviations, strict=True)
        estimates = tuple(Estimate(position, one.value, error) for (position, one), error in pairs)
        model = model.with_expression(expression)
        return cls(model, spread, estimates, spread.freedom, training, held_out, *extent(fitted.values))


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
    constraints: Constraints = FREE

    def run(self, model: Model, held_out: Accuracy | None) -> tuple[FittedModel, np.ndarray, np.ndarray]:
        """The fitted model, and the positions of its gross errors among the rows and in the sample."""
        self, likelihood = self._replace(sample=in_long_blocks(self.sample)), self.likelihood
        if not varying(model.expression):
            fitted = without_terms(model.expression, self.rows, likelihood)
            is_allowed = self.constraints.hold(fitted.expression)
            fitted, line = self._linearised(fitted if is_allowed else self._refit(fitted.expression))
        elif self.revisions is None:
            fitted, line = self._linearised(as_fitted(model.expression, self.rows, likelihood, self.threads))
        else:
            fitted, line = self._simplified(model.expression, self.revisions)
        return self._measured(model, fitted, line, held_out)

    def recast(self, other: FittedModel) -> FittedModel:
        """A model that was fitted under another likelihood, with the noise of this one around it."""
        fitted = as_fitted(other.expression, self.sample, self.likelihood)
        return FittedModel.roughly(other.model, fitted, other.training, other.held_out)

    def as_given(self, model: Model, fitted: Refit) -> FittedModel:
        """A formula that is fitted already, with its uncertainty."""
        self = self._replace(sample=in_long_blocks(self.sample))
        measured, free = (
            self._measured(model, *self._linearised(fitted), None)[0],
            fitted.expression.free_positions(),
        )
        return replace(measured, estimates=tuple(one for one in measured.estimates if one.position in free))

    def _measured(
        self, model: Model, fitted: Refit, line: Linearised, held_out: Accuracy | None
    ) -> tuple[FittedModel, np.ndarray, np.ndarray]:
        likelihood = self.likelihood
        if not self.constraints.hold(fitted.expression):
            raise ValueError(
                "No equation meets all the constraints. Check that they do not contradict each other."
            )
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
        spread = normal_spread(fitted, 1.0 if sample.clusters is None else found.inflation)
        if fitted.noise.has_scale and likelihood.relative_weights:
            spread = with_quantiles(spread, values, sample, found.leverage * share)
        ignored = np.flatnonzero(self._sampled(fitted.noise.weights) == 0)
        training = accuracy(values, sample, likelihood, ignored)
        if held_out is None:
            left_out = sample.y - (sample.y - values) / (1 - found.leverage)
            held_out = (
                accuracy(left_out, sample, likelihood, ignored) if likelihood.is_regression else training
            )
        model = model.with_expression(fitted.expression)
        result = FittedModel(
            model, spread, estimates, found.freedom, training, held_out, *extent(fitted.values)
        )
        return result, fitted.noise.outliers, ignored

    def _sampled(self, values: np.ndarray) -> np.ndarray:
        return values if self.picked is None else values[self.picked]

    def _linearised(self, fitted: Refit, exact: tuple[int, ...] = ()) -> tuple[Refit, Linearised]:
        rows, expression = self._working(fitted), fitted.expression
        loose = [*exact, *estimable_exponents(expression, rows.X)]
        return fitted, Linearised.around(expression, loose, rows, self.likelihood, fitted.noise.has_scale)

    def _working(self, fitted: Refit) -> Rows:
        """The fit's working rows in the sample."""
        y = fitted.noise.working(self.rows).y
        return self.sample._replace(y=self._sampled(y), weights=self._sampled(fitted.noise.weights))

    def _refit(self, expression: Sum) -> Refit:
        rounds = refit if self.likelihood.is_squares else settled
        return rounds(expression, self.rows, self.likelihood, self.threads, self.constraints)

    def _simplified(self, expression: Sum, revisions: Revisions) -> tuple[Refit, Linearised]:
        """Fitted, with the intercept and the round constants that all the rows support."""
        rows, likelihood, threads = self.rows, self.likelihood, self.threads
        fitted, line = self._linearised(self._refit(expression))
        found, count = line.errors(), len(rows.y)
        revised = revisions.of(fitted.expression, found, count, len(self.sample.y) / count)
        if revised is not fitted.expression:
            # A standard error can mislead where constants trade off, so the loss must bear the revision out.
            loss = fit(revised, fitted.noise.working(rows), likelihood, threads, self.constraints).loss
            if loss - fitted.fit.loss <= math.log(count) * found.inflation * max(
                fitted.fit.loss / count, 1.0
            ):
                fitted, line = self._linearised(self._refit(revised))
                found = line.errors()
        inflation = 1.0 if self.sample.clusters is None else found.inflation
        snapped, exact = snap(
            fitted.fit, fitted.noise.working(rows), inflation, threads=threads, constraints=self.constraints
        )
        if not exact:
            return fitted, line
        if not likelihood.is_squares:
            return self._linearised(self._refit(snapped.expression), exact)
        return self._linearised(
            Refit(snapped, evaluate(snapped.expression, rows.X, threads), fitted.noise), exact
        )

    def _steps(self, fitted: Refit) -> Iterator[Estimate]:
        rows = self._working(fitted)
        for position, ends in (
            step_intervals(fitted.expression, rows).items() if self.likelihood.is_regression else ()
        ):
            value = fitted.expression.constants()[position][0].value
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
                positions=[*line.positions, len(expression.constants())],
                rows=line.rows._replace(X=slopes),
            )
        return widened(estimates, expression, line)


def extent(values: np.ndarray) -> tuple[tuple[float, float], float]:
    sizes = np.sort(np.abs(values[:: len(values) // 1000 + 1]))
    return (float(values.min()), float(values.max())), float(sizes[len(sizes) // 10])
