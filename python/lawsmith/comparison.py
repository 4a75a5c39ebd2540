"""Compare fitted models on the same rows, by the one score."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lawsmith._runtime import quietly
from lawsmith.equation import Equation
from lawsmith.expression.terms import varying
from lawsmith.fit.likelihood import Likelihood
from lawsmith.fit.specimens import SpecimenFit, edges_of
from lawsmith.limits import Limits
from lawsmith.output.fitted import Fitted
from lawsmith.output.sentences import number
from lawsmith.parameters import RegressionParameters
from lawsmith.pipeline.discovery import search_for
from lawsmith.pipeline.target import Target
from lawsmith.score.length import ROUNDING, Scoring
from lawsmith.score.specimens import specimen_score
from lawsmith.search.proposers import GUESS_NATS
from lawsmith.selection.adequacy import lack_of_fit
from lawsmith.split.rows import Rows
from lawsmith.table.coordinates import Coordinates
from lawsmith.table.intake import as_numbers
from lawsmith.table.partitions import gathered

# An equation is clearly better if it is 150 times as probable, which Kass and Raftery call very strong
# evidence.
CLEARLY = 5.0


class Standing(NamedTuple):
    """How one equation does on some rows."""

    constants: int
    rmse: float
    #: Its description length in nats, but for a constant.
    score: float
    lack_of_fit: float
    #: The part of the score that the residuals make.
    misfit: float


def compare(
    models: Mapping[str, Any] | Sequence[Any], X: Any, y: Any, sample_weight: Any = None
) -> pd.DataFrame:
    """A table of regressors on the rows that they were fitted to, the most probable first.

    `score` is how many nats less probable than the best a model is, and `weight` its share of the
    probability. `lack_of_fit` is the p-value from replicates or stated errors. All are judged by the first
    one's likelihood.
    """
    named = dict(models) if isinstance(models, Mapping) else dict(enumerate(models))
    if not named or not all(
        isinstance(one, Fitted) and hasattr(one, "predict_interval") for one in named.values()
    ):
        raise TypeError(
            "compare takes a list or a mapping of fitted FormulaRegressors and BeamFeatRegressors."
        )
    equations: list[Equation] = [one._equation for one in named.values()]
    X, y, sample_weight, _ = gathered(X, y, sample_weight)
    likelihood = equations[0].likelihood
    if len({one.likelihood.per for one in equations}) > 1:
        raise ValueError("The models must have the same column of exposure or of trials, or none.")
    table = as_numbers(X, y, sample_weight, aside={"sigma": likelihood.column} if likelihood.column else None)
    column = table.aside["sigma"].to_numpy(np.float64) if table.aside else None
    _, response, weights = likelihood.observed(table.y, column)
    weights = likelihood.normalised(table.weights if weights is None else weights)
    kept = np.arange(len(response)) if table.rows is None else table.rows
    found = [one.values(X) for one in equations]
    used = np.logical_and.reduce([np.isfinite(values[kept]) for values, _ in found])
    if not used.any():
        raise ValueError("There is no row on which every model is defined.")
    standings = []
    for equation, (_, matrix) in zip(equations, found, strict=True):
        codes = equation.codes(X)
        rows = Rows(matrix[kept], response, weights).take(used)
        standings.append(
            standing(equation, rows, None if codes is None else codes[kept][used], likelihood, table.X[used])
        )
    result = pd.DataFrame(standings, index=pd.Index(list(named), name="model")).drop(columns="misfit")
    result["score"] -= result["score"].min()
    result.insert(3, "weight", np.exp(-result["score"]) / np.exp(-result["score"]).sum())
    result["equation"] = [one.text() for one in equations]
    return result.sort_values("score", kind="stable")


@quietly
def standing(
    equation: Equation, rows: Rows, codes: np.ndarray | None, likelihood: Likelihood, settings: np.ndarray
) -> Standing:
    """Rows are replicates if they agree in `settings`, and are of one specimen."""
    fitted, specimens = equation.fitted, equation.fitted.specimens
    is_given = equation.testing.route == "given"
    model = fitted.model._replace(prior=GUESS_NATS) if is_given else fitted.model
    scoring = Scoring(likelihood, Limits(), Coordinates(), len(equation.columns.names), trusts=is_given)
    values = fitted.values(rows.X, codes)
    rows = rows._replace(X=np.nan_to_num(rows.X))
    if specimens is None or codes is None:
        (score,) = scoring.independent([model], rows)
    else:
        order, present = np.argsort(codes, kind="stable"), np.unique(codes, return_inverse=True)
        own = np.vstack([specimens.values, model.expression.free_constants()])[present[0]]
        edges = edges_of(present[1], len(own))
        score = specimen_score(
            model, SpecimenFit(specimens.varies, own, math.nan), rows.take(order), edges, scoring
        )
        settings = np.column_stack([settings, codes])
    noise = likelihood.noise(rows, values)
    has_scale = noise.has_scale and likelihood.name != "known"
    working = (noise.working(rows) if has_scale or likelihood.name != "known" else rows)._replace(X=settings)
    rmse = math.sqrt(np.average((rows.y - values) ** 2, weights=rows.weights))
    return Standing(
        fitted.spent, rmse, score.length, lack_of_fit(values, working, fitted.spent, has_scale), score.misfit
    )


def searched_rival(equation: Equation, target: Target, options: RegressionParameters) -> str:
    """A sentence on whether a search of the target's rows does clearly better than a given formula."""
    table = target.table.without_idle_columns()
    try:
        rival = search_for(options, target._replace(table=table, recognises=False))
    except ValueError as error:
        return f"No search was run beside the formula. {error}"
    codes = (
        None
        if target.specimens is None
        else equation.codes_of(target.specimens.names)[target.specimens.codes]
    )
    own_codes = (
        None if target.specimens is None else rival.codes_of(target.specimens.names)[target.specimens.codes]
    )
    used = np.isfinite(rival.fitted.values(table.X, own_codes))
    ours, theirs = (
        standing(
            one,
            target.rows.take(used),
            None if which is None else which[used],
            target.likelihood,
            table.X[used],
        )
        for one, which in ((equation, codes), (rival, own_codes))
    )
    # It must fit better, and not merely be briefer, or round more luckily.
    lead, is_exact = ours.score - theirs.score, ours.rmse <= ROUNDING * np.abs(table.y).max()
    if is_exact or not (
        CLEARLY < lead < math.inf and ours.misfit - theirs.misfit > CLEARLY and varying(rival.expression)
    ):
        return "A search found nothing clearly better."
    family = f" ({rival.fitted.model.family.name})" if rival.fitted.model.family else ""
    return (
        f"A search found a clearly better equation: {rival.text()}{family}, with RMSE {number(theirs.rmse)} "
        f"against {number(ours.rmse)}, and a score {lead:.0f} nats better."
    )
