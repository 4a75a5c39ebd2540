"""Carry what was discovered on a sample over to the whole of a Dask DataFrame."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from lawsmith.estimators.discovery import Discovery
from lawsmith.estimators.searches import Searches
from lawsmith.expression.digits import needed_digits
from lawsmith.expression.numeric import evaluate, fit_noise
from lawsmith.expression.snapping import inverse_root, roles, snap_by
from lawsmith.expression.tree import Sum
from lawsmith.selection.equation import Finish, estimable_exponents, revise
from lawsmith.selection.partitioned.fitting import Linearised, converge, freed
from lawsmith.selection.partitioned.passes import Passes, Reader
from lawsmith.selection.partitioned.trial import PartitionedTrial
from lawsmith.selection.rows import Loss, Rows
from lawsmith.selection.screen import Screen, Screened
from lawsmith.selection.split import Split
from lawsmith.selection.terms import intercept, varying, with_intercept
from lawsmith.table.gaps import complete_rows
from lawsmith.table.intake import Intake

# With fewer rows outside the sample, a second screen would have less power than the sample's own.
LEAST_OUTSIDE = 10_000


def over_partitions(
    found: Discovery, searches: Searches, table: Intake, y: np.ndarray, loss: Loss
) -> Discovery:
    """Screen the sample's equation on all other rows, then fit, snap and measure it on every row."""
    whole, p, equation = table.partitions, searches.parameters, found.equation
    if whole is None or whole.rows == whole.sample_rows or not equation.expression.terms:
        return found
    mean_weight = 1.0 if table.weights is None else float(table.weights.mean())
    sample = Rows(table.X, y, None if table.weights is None else table.weights / mean_weight)
    sample = sample.take(complete_rows(table, equation.columns))
    label = [] if table.classes is None else [table.classes[int(table.y[y.argmax()])]]
    noise = fit_noise(sample.y, evaluate(equation.expression, sample.X), sample.weights)
    reader = Reader(
        table.encoding,
        table.target_name,
        label,
        mean_weight,
        equation.expression,
        noise.additive or 1.0,
        noise.proportional,
    )
    passes = Passes(whole, reader)

    # What the sample could not tell from an exact value, all the rows may.
    kinds = roles(equation.expression)
    expression = freed(
        equation.expression, {one.position for one in equation.estimates if kinds[one.position] != "exponent"}
    )
    verdicts, outside = found.verdicts, whole.rows - whole.sample_rows
    if screened := found.passed and outside >= LEAST_OUTSIDE:
        expression, verdicts = _screen(expression, searches, passes, sample, loss)
    rules = Finish(loss, p.fit_intercept == "auto", searches.allows, searches.threads)
    dependent = found.design.dependence != "independent"
    if found.shrunken or not varying(expression):
        line = converge(expression if expression.terms else with_intercept(expression), (), passes)
    else:
        if p.fit_intercept is not False:
            expression = with_intercept(Sum((*varying(expression), *intercept(expression))))
        line = _settled(expression, estimable_exponents(expression, sample.X), passes, rules, dependent)
    expression, spread, rows = line.expression, line.errors(), line.reduced.used
    root = inverse_root(line.refit(expression).information) * math.sqrt(_variance(line, loss, dependent))
    equation = replace(
        equation,
        expression=expression,
        scatter=equation.scatter._replace(root=root, freedom=rows - len(root)),
        estimates=spread.estimates,
        freedom=spread.freedom,
        columns=tuple(expression.columns()),
    )
    named = [
        one._replace(evidence=one.evidence._replace(term=term))
        for one, term in zip(verdicts, varying(expression), strict=False)
    ]
    notes = [f"The search, the scores and the other equations use a sample of {whole.sample_rows:,} rows."]
    if line.reduced.undefined:
        notes.append(f"The equation is undefined on {line.reduced.undefined:,} rows outside that sample.")
    return replace(
        found,
        front=tuple(equation if one is found.equation else one for one in found.front),
        digits=needed_digits(expression, sample.X),
        verdicts=(*named, *verdicts[len(named) :]),
        outliers=line.reduced.outliers,
        design=found.design._replace(
            rows=rows, selection_rows=outside if screened else found.design.selection_rows
        ),
        notes=(*found.notes, *notes),
    )


def _settled(
    expression: Sum, exponents: list[int], passes: Passes, rules: Finish, dependent: bool
) -> Linearised:
    """Fitted on all rows, with the exponents, the intercept and the exact constants that they support."""
    while True:
        line = converge(expression, exponents, passes)
        expression = revise(line.expression, line.errors(), line.reduced.used, 1.0, rules)
        if len(expression.free_constants()) <= len(line.expression.free_constants()):
            break
    fitted, exact = snap_by(line.refit(expression), _variance(line, rules.loss, dependent), line.refit)
    return converge(fitted.expression, {*exact, *exponents}, passes)


def _variance(line: Linearised, loss: Loss, dependent: bool) -> float:
    """What turns the loss into a deviance. The weights make it at least one, also on exact data."""
    variance = max(line.reduced.loss / line.reduced.used, 1.0) if loss == "squares" else 1.0
    return variance * line.errors().inflation if dependent else variance


def _screen(expression: Sum, searches: Searches, passes: Passes, sample: Rows, loss: Loss) -> Screened:
    p = searches.parameters
    trial = PartitionedTrial(loss, False, p.certify_test == "conditional", p.input_test)
    trial.passes = passes
    screen = Screen(
        trial, p.target_fdr, p.selection_correction, p.fit_intercept is not False, searches.allows
    )
    return screen.run(expression, Split(sample, sample, sample))
