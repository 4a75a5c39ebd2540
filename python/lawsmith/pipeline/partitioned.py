"""Carry what was discovered on a sample over to the whole of a Dask DataFrame."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial

import numpy as np

from lawsmith.equation import Equation
from lawsmith.expression.digits import needed_digits
from lawsmith.expression.numeric import evaluate
from lawsmith.expression.terms import intercept, values, varying, with_intercept
from lawsmith.expression.tree import Sum
from lawsmith.fit.likelihood import NORMAL
from lawsmith.fit.partitioned.fitting import PartitionedFit
from lawsmith.fit.partitioned.passes import Passes, Reader
from lawsmith.fit.simplification import Revisions, estimable_exponents, widened
from lawsmith.fit.snapping import roles, snap_by
from lawsmith.fit.uncertainty import inverse_root
from lawsmith.pipeline.conclusion import renamed
from lawsmith.selection.screen import Screen
from lawsmith.selection.significance import p_values
from lawsmith.split.holdout import Split
from lawsmith.split.rows import Rows
from lawsmith.table.gaps import complete_rows
from lawsmith.table.intake import Intake

# With fewer rows outside the sample, a second screen would have less power than the sample's own.
LEAST_OUTSIDE = 10_000


def over_partitions(equation: Equation, table: Intake, rows: Rows, screen: Screen) -> Equation:
    """Screen the sample's equation on all other rows, then fit, snap and measure it on every row."""
    whole, fitted, expression = table.partitions, equation.fitted, equation.expression
    if whole is None or whole.rows == whole.sample_rows or not expression.terms:
        return equation
    sample = rows._replace(clusters=None).take(complete_rows(table, expression.columns()))
    passes = Passes(whole, _reader(equation, table, rows, sample))

    # What the sample could not tell from an exact value, all the rows may.
    kinds = roles(expression)
    expression = expression.freed(
        [one.position for one in fitted.estimates if kinds[one.position] != "exponent"]
    )
    verdicts, design, outside = equation.testing.verdicts, equation.design, whole.rows - whole.sample_rows
    if equation.passed and outside >= LEAST_OUTSIDE:
        tests = screen.tests._replace(correction=None, regression=partial(_p_values, passes))
        expression, verdicts = replace(screen, split=Split(sample, sample, sample), tests=tests).run(
            expression
        )
        design = design._replace(selection_rows=outside)
    if equation.shrunken or not varying(expression):
        final = PartitionedFit.converged(
            expression if expression.terms else with_intercept(expression), (), passes
        )
    else:
        final = _simplified(expression, equation, sample, passes, screen)

    expression, found, used = final.line.expression, final.errors(), final.reduced.used
    root = inverse_root(final.refit(expression).information) * math.sqrt(_variance(final, equation))
    is_intact = len(varying(expression)) == len(varying(fitted.expression))
    fitted = replace(
        fitted,
        model=fitted.model._replace(expression=expression, family=fitted.model.family if is_intact else None),
        spread=fitted.spread._replace(root=root, freedom=used - len(root)),
        estimates=widened(found.estimates, expression, final.line),
        freedom=found.freedom,
    )
    notes = [f"The search, the scores and the other equations use a sample of {whole.sample_rows:,} rows."]
    if final.reduced.undefined:
        notes.append(f"The equation is undefined on {final.reduced.undefined:,} rows outside that sample.")
    return replace(
        equation,
        front=tuple(fitted if one is equation.fitted else one for one in equation.front),
        digits=needed_digits(expression, sample.X),
        testing=equation.testing._replace(verdicts=renamed(verdicts, expression)),
        outliers=final.reduced.outliers,
        design=design._replace(rows=used),
        notes=(*equation.notes, *notes),
    )


def _reader(equation: Equation, table: Intake, rows: Rows, sample: Rows) -> Reader:
    noise = equation.likelihood.noise(sample, evaluate(equation.expression, sample.X))
    return Reader(
        encoding=table.encoding,
        target_name=table.target_name,
        likelihood=equation.likelihood,
        label=[] if table.classes is None else [table.classes[int(table.y[rows.y.argmax()])]],
        mean_weight=1.0 if table.weights is None else float(table.weights.mean()),
        reference=equation.expression,
        additive=noise.additive or 1.0,
        proportional=noise.proportional,
    )


def _simplified(
    expression: Sum, equation: Equation, sample: Rows, passes: Passes, screen: Screen
) -> PartitionedFit:
    """Fitted on all rows, with the exponents, the intercept and the exact constants that they support."""
    wanted = screen.parameters.fit_intercept
    if wanted is not False and not expression.has_names():
        expression = with_intercept(Sum((*varying(expression), *intercept(expression))))
    exponents, revisions = (
        estimable_exponents(expression, sample.X),
        Revisions(wanted == "auto", screen.scoring.allows),
    )
    while True:
        final = PartitionedFit.converged(expression, exponents, passes)
        expression = revisions.of(final.line.expression, final.errors(), final.reduced.used)
        if len(expression.free_constants()) <= len(final.line.expression.free_constants()):
            break
    snapped, exact = snap_by(final.refit(expression), _variance(final, equation), final.refit)
    return PartitionedFit.converged(snapped.expression, {*exact, *exponents}, passes)


def _variance(final: PartitionedFit, equation: Equation) -> float:
    """What turns the loss into a deviance. The weights make it at least one, also on exact data."""
    variance = max(equation.likelihood.dispersion(final.reduced.loss, final.reduced.used), 1.0)
    return variance * (1.0 if equation.design.dependence == "independent" else final.errors().inflation)


def _p_values(passes: Passes, design: list[Sum], rivals: list[Sum], tested: np.ndarray) -> np.ndarray:
    """The screen's tests, on the rows of all partitions that are not in the sample."""
    written = [place for place, rival in enumerate(rivals) if rival.terms]
    regressors = partial(_finite_values, [*design, *(rivals[place] for place in written)])
    reduced = passes.reduce(passes.reader.reference, regressors, held_out=True).rows
    matrix = np.zeros((len(reduced.y), len(rivals)))
    matrix[:, written] = reduced.X[:, len(design) :]
    return p_values(reduced._replace(X=reduced.X[:, : len(design)]), tested, matrix, NORMAL)


def _finite_values(expressions: list[Sum], X: np.ndarray) -> np.ndarray:
    return np.nan_to_num(values(expressions, X), nan=0.0)
