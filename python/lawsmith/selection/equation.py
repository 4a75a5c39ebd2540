"""A fitted equation as it is stored, and the last steps that make one: all rows, snapping, uncertainty."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np

from lawsmith.expression.numeric import evaluate, fit
from lawsmith.expression.snapping import roles, snap
from lawsmith.expression.tree import Call, Constant, Factor, Sum
from lawsmith.selection.dependence import in_long_blocks
from lawsmith.selection.refit import Refit, as_fitted, mean_model, refit
from lawsmith.selection.rows import Loss, Rows
from lawsmith.selection.terms import alone, varying
from lawsmith.selection.uncertainty import Errors, Estimate, Scatter, errors, scatter, with_quantiles

# A round exponent this many standard errors from its estimate has cost more than a fitted one would.
REJECTED_EXPONENT = 4.5


class Score(NamedTuple):
    """How well an equation predicts some rows."""

    #: R², or the accuracy of a classification.
    value: float
    #: The root mean square error, or the mean log loss of a classification.
    error: float


@dataclass(frozen=True, eq=False)
class Equation:
    """An equation with its constants fitted on all rows."""

    expression: Sum
    scatter: Scatter
    estimates: tuple[Estimate, ...]
    #: The degrees of freedom of the estimates' standard errors.
    freedom: int
    training: Score
    #: On the selection rows, with the constants of the search rows. Leave-one-out for a table searched whole.
    held_out: Score
    #: The columns that it reads.
    columns: tuple[int, ...]
    #: The least and the greatest fitted value.
    span: tuple[float, float]
    #: The size that nine fitted values in ten exceed.
    small: float


class Finish(NamedTuple):
    """What the last steps may do."""

    loss: Loss
    #: Whether the intercept stays only if the data ask for it.
    optional_intercept: bool
    #: Whether the equation may take a form with a round exponent freed.
    may_free: Callable[[Sum], bool]
    threads: int
    #: Whether the constants were fitted under priors, and are to stay as they are.
    shrunken: bool = False


class Finished(NamedTuple):
    equation: Equation
    #: The positions of the rows that were left out of the fit as gross errors.
    outliers: np.ndarray
    #: Those of them that are in the sample, by their positions there.
    ignored: np.ndarray | None


def score(
    values: np.ndarray, rows: Rows, loss: Loss, ignored: np.ndarray | None = None, within: float = 0.0
) -> Score:
    """The score of predictions for `rows`, without the rows at the positions `ignored`.

    If the rows are averages, the variance `within` them makes it a score for single measurements.
    """
    weights = np.ones(len(values)) if rows.weights is None else rows.weights.copy()
    if ignored is not None:
        weights[ignored] = 0.0
        values = np.where(weights > 0, values, 0.0)
    weights /= weights.sum()
    if loss == "logistic":
        margins = values * (2 * rows.y - 1)
        return Score(float(weights @ (margins > 0)), float(weights @ np.logaddexp(0, -margins)))
    error, spread = (within + weights @ (rows.y - guess) ** 2 for guess in (values, weights @ rows.y))
    return Score(float(1 - error / spread) if spread > 0 else 1.0, math.sqrt(error))


def sketch(fitted: Refit, training: Score, held_out: Score) -> Equation:
    """An equation that was not chosen, with classical standard errors and no snapping."""
    spread = scatter(fitted)
    constants = enumerate(constant for constant, _ in fitted.expression.constants())
    free = [(position, constant.value) for position, constant in constants if constant.free]
    deviations = np.hypot.reduce(np.abs(spread.root), axis=1, initial=0.0).tolist()
    estimates = tuple(Estimate(*constant, error) for constant, error in zip(free, deviations, strict=True))
    return Equation(
        fitted.expression, spread, estimates, spread.freedom, training, held_out, *_extent(fitted)
    )


def finish(
    expression: Sum,
    rows: Rows,
    sample: Rows,
    picked: np.ndarray | None,
    held_out: Score | None,
    rules: Finish,
) -> Finished:
    """Fit on all `rows`, settle the intercept and the round constants, and measure the uncertainty.

    `sample` is the rows at the positions `picked`, or all of them, with their dependence marked.
    """
    sample = in_long_blocks(sample)
    share = len(sample.y) / len(rows.y)

    def measured(fitted: Refit, exact: tuple[int, ...] = ()) -> Errors:
        return errors(
            _part(fitted, picked), sample, [*exact, *estimable_exponents(fitted.expression, sample.X)]
        )

    if varying(expression) or rules.loss != "squares":
        fitted = (as_fitted if rules.shrunken else refit)(expression, rows, rules.loss, rules.threads)
    else:
        fitted = mean_model(expression, rows)
    found = measured(fitted)
    revised = fitted.expression
    if not rules.shrunken:
        revised = revise(fitted.expression, found, len(rows.y), share, rules)
    if revised is not fitted.expression and _fits_as_well(revised, fitted, rows, found.inflation, rules):
        fitted = refit(revised, rows, rules.loss, rules.threads)
        found = measured(fitted)
    inflation = 1.0 if sample.clusters is None else found.inflation
    snapped = (
        None
        if rules.shrunken
        else snap(
            fitted.fit,
            rows.X,
            rows.y,
            fitted.weights,
            loss=rules.loss,
            inflation=inflation,
            threads=rules.threads,
        )
    )
    if snapped and snapped.positions and varying(expression):
        fitted = fitted._replace(
            fit=snapped.fit, values=evaluate(snapped.fit.expression, rows.X, rules.threads)
        )
        found = measured(fitted, snapped.positions)

    constants = [constant for constant, _ in fitted.expression.constants()]
    estimates = tuple(
        one._replace(standard_error=one.standard_error * math.sqrt(share))
        if constants[one.position].free
        else one
        for one in found.estimates
    )
    part = _part(fitted, picked)
    spread = with_quantiles(scatter(fitted, inflation), part.values, sample, found.leverage * share)
    ignored = None if part.noise is None else np.flatnonzero(part.noise.weights == 0)
    training = score(part.values, sample, rules.loss, ignored)
    if held_out is None:
        left_out = sample.y - (sample.y - part.values) / (1 - found.leverage)
        held_out = score(left_out, sample, rules.loss, ignored) if rules.loss == "squares" else training
    equation = Equation(
        fitted.expression, spread, estimates, found.freedom, training, held_out, *_extent(fitted)
    )
    outliers = np.empty(0, dtype=np.intp) if fitted.noise is None else fitted.noise.outliers
    return Finished(equation, outliers, ignored)


def _extent(fitted: Refit) -> tuple[tuple[int, ...], tuple[float, float], float]:
    sizes = np.sort(np.abs(fitted.values[:: len(fitted.values) // 1000 + 1]))
    span = float(fitted.values.min()), float(fitted.values.max())
    return tuple(fitted.expression.columns()), span, float(sizes[len(sizes) // 10])


def _part(fitted: Refit, picked: np.ndarray | None) -> Refit:
    if picked is None:
        return fitted
    weights = None if fitted.weights is None else fitted.weights[picked]
    noise = fitted.noise and fitted.noise._replace(weights=fitted.noise.weights[picked])
    return Refit(fitted.fit, fitted.values[picked], weights, noise)


def estimable_exponents(expression: Sum, X: np.ndarray) -> list[int]:
    """The positions of the exponents worth estimating: those that are written, and all of a power law's.

    A base that can be negative has whole exponents only.
    """
    terms = varying(expression)
    power_law = len(terms) == 1 and not any(isinstance(base, Call) for base, _ in terms[0].factors)
    positions = [position for position, (_, is_exponent) in enumerate(expression.constants()) if is_exponent]
    return [
        position
        for position, (base, exponent) in zip(positions, _inner_first(expression), strict=True)
        if (power_law or abs(exponent.value) != 1) and evaluate(alone(base), X).min() >= 0
    ]


def _inner_first(expression: Sum) -> Iterator[Factor]:
    for term in expression.terms:
        for factor in term.factors:
            if isinstance(factor.base, Call):
                yield from _inner_first(factor.base.argument)
            yield factor


def _fits_as_well(revised: Sum, fitted: Refit, rows: Rows, inflation: float, rules: Finish) -> bool:
    """Whether the loss bears out a revision. A standard error can mislead where constants trade off."""
    count = len(rows.y)
    variance = inflation * (1.0 if fitted.noise is None else max(fitted.fit.loss / count, 1.0))
    loss = fit(revised, rows.X, rows.y, fitted.weights, rules.loss, rules.threads).loss
    return loss - fitted.fit.loss <= math.log(count) * variance


def revise(expression: Sum, found: Errors, rows: int, share: float, rules: Finish) -> Sum:
    """The equation with the round exponent freed that all rows reject most, or without an idle intercept."""
    constants = [constant for constant, _ in expression.constants()]
    kinds = roles(expression)
    distances = {
        position: abs(value - constants[position].value) / error
        for position, value, error in found.estimates
        if kinds[position] == "exponent" and abs(value - constants[position].value) > 1e-9 and error > 0
    }
    if distances and max(distances.values()) > REJECTED_EXPONENT:
        worst, place = max(distances, key=distances.__getitem__), count()
        freed = expression.map(
            constant=lambda old: Constant(old.value, True) if next(place) == worst else old
        )
        if rules.may_free(freed):
            return freed
    if rules.optional_intercept and varying(expression):
        for position, value, error in found.estimates:
            if kinds[position] == "intercept" and value**2 < math.log(rows) * error**2 * share:
                return Sum(tuple(varying(expression)))
    return expression
