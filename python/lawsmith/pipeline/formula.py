"""From a table and a formula that the user believes in to its `Equation`. Nothing is searched or snapped."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lawsmith._runtime import quietly
from lawsmith.equation import Design, Equation, Testing
from lawsmith.expression.numeric import evaluate
from lawsmith.expression.terms import free_names
from lawsmith.expression.tree import Constant, Sum
from lawsmith.fit.constants import Refit, accuracy, fit, settled
from lawsmith.fit.constraints import NEARLY_ZERO, Constraints
from lawsmith.fit.final import FinalFit, FittedModel
from lawsmith.fit.likelihood import Accuracy, Likelihood, Noise
from lawsmith.fit.profile import Profiler
from lawsmith.fit.recognition import recognised
from lawsmith.fit.stated import Additive
from lawsmith.pipeline.specimens import Cohort
from lawsmith.pipeline.target import Target
from lawsmith.search.given import Given
from lawsmith.selection.adequacy import adequacy_notes, inseparable
from lawsmith.selection.diagnosis import STRONG_PATTERN, leaves_a_pattern
from lawsmith.split.correlation import lag_correlation
from lawsmith.split.dependence import with_dependence
from lawsmith.split.rows import Rows
from lawsmith.table.gaps import complete_rows
from lawsmith.table.units import Units

# Errors and diagnostics come from this many rows. Beyond, a profile is taken for a parabola.
SAMPLE_ROWS = 20_000
# So many rows, with residuals whose neighbours correlate by this many standard errors, are a series.
SERIES_ROWS = 30
SERIES_ERRORS = 3.0

UNTESTED = Testing(math.nan, "given", False, False, False, ())


class FormulaSettings(NamedTuple):
    """What a formula's fit takes besides its target."""

    given: Given
    units: Units | None
    #: Whether standard errors allow for unequal noise and dependent rows, and the user's word on those.
    robust: bool
    rows: str
    vary: object
    threads: int


class Deferred(NamedTuple):
    """What a fit keeps for the parts of its account that take long, and that most calls never ask for."""

    #: A copy of the rows, or of a sample of them.
    target: Target
    #: None if the sample is not all the rows, or if there are specimens.
    fitted: Refit | None
    constraints: Constraints

    @quietly
    def completed(self, equation: Equation) -> Equation:
        """With the profile of each constant, and what the residuals say of the formula."""
        if self.fitted is None:
            return equation
        model, (fit, _, noise), rows = equation.fitted, self.fitted, self.target.rows
        dispersion = fit.loss / max(model.spread.freedom, 1) if noise.has_scale else 1.0
        objective = equation.likelihood.tested(rows, noise)
        profiler = Profiler(fit.expression, objective, self.constraints, dispersion, model.freedom)
        classical = dict(
            zip(
                fit.expression.free_positions(),
                np.linalg.norm(model.spread.root, axis=1).tolist(),
                strict=True,
            )
        )
        estimates = tuple(
            one if len(one.alternatives) > 1 else profiler.profiled(one, classical[one.position])
            for one in model.estimates
        )
        return replace(
            equation,
            front=(replace(model, estimates=estimates),),
            leaves_a_pattern=leaves_a_pattern(self.fitted, rows, STRONG_PATTERN),
            notes=(*equation.notes, *adequacy_notes(self.fitted, rows, equation.likelihood)),
        )


@quietly
def fit_formula(target: Target, settings: FormulaSettings) -> tuple[Equation, Deferred]:
    given, notes = settings.given, list(target.table.notes)
    complete = complete_rows(target.table, given.model.expression.columns()) if target.table.gappy else None
    if complete is not None:
        notes.append(
            f"Left out {np.count_nonzero(~complete)} of {len(complete)} rows, where the formula reads a gap."
        )
        target = target.take(np.flatnonzero(complete))
    rows, count = target.rows, len(target.y)
    constraints = Constraints(given.bounds, *target.constraints[1:])
    fitted, open_places = _best(given, rows, target.likelihood, constraints, settings.threads)
    picked = None if count <= SAMPLE_ROWS else np.linspace(0, count - 1, SAMPLE_ROWS).astype(np.intp)
    if target.specimens is not None:
        cohort = Cohort.of(target._replace(constraints=constraints), settings.threads)
        pooled = given.model.with_expression(fitted.expression)
        model, outliers, target = cohort.concluded(pooled, settings.vary, target)
        notes += cohort.sparse_notes(model)
        # Specimens differ, so their pooled scatter is no noise: only what cannot be separated at all counts.
        dependence, open_places = "specimens", inseparable(fitted.fit._replace(loss=0.0), count)
    else:
        if target.recognises and (likelihood := recognised(fitted.values, rows)) is not target.likelihood:
            target = target._replace(likelihood=likelihood)
            fitted, open_places = _best(given, rows, likelihood, constraints, settings.threads)
        # The jackknife takes each constant to be free to move, and at an optimum of its own.
        is_regular = count > len(fitted.fit.information) and not (
            open_places or _reached(fitted.expression, given)
        )
        model, dependence = _measured(
            fitted, rows, picked, target.likelihood, settings, settings.robust and is_regular
        )
        outliers = fitted.noise.outliers
    if reached := _reached(model.expression, given):
        model = _at_bounds(model, reached)
        notes += [
            f"{given.model.parameters[name]} lies at its bound of {value:g}."
            for name, value in reached.items()
        ]
    equation = Equation.of_one(
        target.label,
        target.table.encoding,
        settings.units,
        target.likelihood,
        model,
        UNTESTED,
        Design(count, count, count, True, dependence),
        outliers if target.table.rows is None else target.table.rows[outliers],
        (*notes, *filter(None, [constraints.account])),
        constraints.digits(model.expression, ()),
        inseparable=tuple(free_names(given.model)[place] for place in open_places),
    )
    kept = target.take(np.arange(count) if picked is None else picked)
    is_whole = picked is None and target.specimens is None
    return equation, Deferred(kept, fitted if is_whole else None, constraints)


def _best(
    given: Given, rows: Rows, likelihood: Likelihood, constraints: Constraints, threads: int
) -> tuple[Refit, list[int]]:
    """The fit and its inseparable constants: from the user's starts or, if they lead nowhere, from any."""
    fits = []
    for started in dict.fromkeys([given.started, ()]):
        if (rough := given.optimum(rows, likelihood, started)) is None:
            continue
        fitted = _on_all_rows(rough, rows, likelihood, constraints, threads, bool(given.steps))
        if len(rows.y) < (count := len(fitted.fit.information)):
            raise ValueError(f"The formula has {count} constants, and {len(rows.y)} rows cannot fix so many.")
        if math.isfinite(fitted.fit.loss):
            open_places = inseparable(fitted.fit, len(rows.y), fitted.noise.has_scale)
            fits.append((fitted, [place for place in open_places if place not in given.steps]))
            if not fits[-1][1]:
                return fits[-1]
    if fits:
        return min(
            fits, key=lambda one: np.abs(rows.y - one[0].values).sum() * (1 + 1e-6 * (one is not fits[0]))
        )
    if rough is not None and not constraints.hold(rough):
        raise ValueError("No constants of the formula meet all the constraints.")
    raise ValueError(
        "The formula is undefined on some rows, whatever its constants. Look for a division by zero, or the "
        "logarithm or a fractional power of a number that is not positive."
    )


def _on_all_rows(
    rough: Sum, rows: Rows, likelihood: Likelihood, constraints: Constraints, threads: int, has_steps: bool
) -> Refit:
    if not isinstance(likelihood, Additive) or has_steps:
        return settled(rough, rows, likelihood, threads, constraints)
    # Plain least squares needs no estimate of the noise to weigh its rows.
    fitted = fit(rough, rows, likelihood, threads, constraints)
    weights = np.ones(len(rows.y)) if rows.weights is None else rows.weights
    return Refit(
        fitted, evaluate(fitted.expression, rows.X, threads), Noise(1.0, 0.0, weights, np.empty(0, np.intp))
    )


def _measured(
    fitted: Refit,
    rows: Rows,
    picked: np.ndarray | None,
    likelihood: Likelihood,
    settings: FormulaSettings,
    robust: bool,
) -> tuple[FittedModel, str]:
    """The model with its errors, and how they take the rows to depend on one another."""
    model, sample = settings.given.model, rows.take(picked)
    values = fitted.values if picked is None else fitted.values[picked]
    if not (robust or settings.given.steps):
        gross = fitted.noise.outliers if picked is None else np.flatnonzero(fitted.noise.weights[picked] == 0)
        training = accuracy(values, sample, likelihood, gross if len(gross) else None)
        return FittedModel.roughly(model, fitted, training, Accuracy(math.nan, math.nan)), "independent"
    is_series = settings.rows == "series"
    if settings.rows == "auto" and len(values) >= SERIES_ROWS:
        residual = (fitted.noise.working(rows).y - fitted.values) * np.sqrt(fitted.noise.weights)
        is_series = float(lag_correlation(residual[:SAMPLE_ROWS])) * math.sqrt(len(values)) > SERIES_ERRORS
    sample = with_dependence(sample, "series") if is_series else sample
    measured = FinalFit(rows, sample, picked, likelihood, None, settings.threads).as_given(model, fitted)
    return measured, "serial" if sample.serial else "independent" if sample.clusters is None else "groups"


def _reached(expression: Sum, given: Given) -> dict[int, float]:
    """The parameters that lie at a bound, each with that bound as the user gave it."""
    free = (
        ((one.parameter, one.value) for one, _ in expression.constants() if one.free) if given.bounds else ()
    )
    return {
        name: value if abs(value) > NEARLY_ZERO else 0.0
        for name, value in free
        if name is not None and value in given.bounds[name]
    }


def _at_bounds(fitted: FittedModel, reached: dict[int, float]) -> FittedModel:
    """With a bound of zero in the place of the tiny number that stood for it, unless that divides."""
    divisors = {
        one.constant.parameter
        for one in fitted.expression.factors()
        if one.constant and one.exponent.value < 0
    }

    def moved(old: Constant) -> Constant:
        is_moved = old.parameter in reached and old.parameter not in divisors
        return old._replace(value=reached[old.parameter]) if is_moved and old.parameter is not None else old

    expression = fitted.expression.map(constant=moved)
    values = dict(zip(expression.free_positions(), expression.free_constants(), strict=True))
    estimates = tuple(one._replace(value=values[one.position]) for one in fitted.estimates)
    return replace(fitted, model=fitted.model.with_expression(expression), estimates=estimates)
