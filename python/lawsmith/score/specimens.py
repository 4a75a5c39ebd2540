"""The description length of an equation whose constants differ between specimens."""

from __future__ import annotations

import math

import numpy as np

from lawsmith import _core
from lawsmith.expression.model import Model
from lawsmith.expression.numeric import evaluate
from lawsmith.fit.likelihood import NORMAL
from lawsmith.fit.specimens import SpecimenFit, evaluate_each, informations
from lawsmith.score.length import Score, Scoring
from lawsmith.split.rows import Rows

# The nats of a constant's variance between specimens. It is tried at these shares of that of their estimates.
VARIANCE_NATS = 1.5
SHARES = (0.03, 0.3, 1.0, 3.0)
# The specimens' constants have Student's tails, so that one odd specimen does not decide the form.
TAIL_FREEDOM = 8
# Information beyond this comes from constants that have run off towards an overflow.
WILD = 1e100
# Real specimens share small departures from their law, which an unusual form can fit again in each of them.
# So the nats of a form beyond those of a common family count as often as the root of their number.
COMMON_NATS = 4.0


def aligned(typical: Model, rows: Rows, values: np.ndarray) -> Rows:
    """The rows as if all were of the typical specimen: each keeps its residual from its own curve."""
    return rows._replace(y=evaluate(typical.expression, rows.X) + rows.y - values)


def specimen_score(typical: Model, fit: SpecimenFit, rows: Rows, edges: list[int], scoring: Scoring) -> Score:
    """The typical equation's score, with the Occam factor of each specimen's departure from it.

    The rows of the specimens lie between `edges`.
    """
    values, slopes = evaluate_each(typical.expression, rows.X, edges, fit.values, with_slopes=True)
    moved, spare = aligned(typical, rows, values), 1 - fit.spent / len(values)
    if spare <= 0 or not np.isfinite(moved.y).all():
        return Score()
    (score,) = scoring._replace(likelihood=NORMAL).independent([typical], moved)
    given = np.ones(len(values)) if rows.weights is None else np.sqrt(rows.weights)
    misfit, (*_, has_scale), roots, _ = _core.scatter(scoring.likelihood.core, values, rows.y, given)
    if has_scale:
        misfit, roots = misfit - (len(values) * math.log(spare) + fit.spent) / 2, roots * math.sqrt(spare)
    own = np.flatnonzero(fit.varies)
    return score._replace(
        form=score.form + (math.sqrt(len(fit.values)) - 1) * max(score.form - COMMON_NATS, 0.0),
        constants=score.constants + _departures(fit.values[:, own], slopes[:, own] * roots[:, None], edges),
        misfit=misfit,
    )


def _departures(own: np.ndarray, slopes: np.ndarray, edges: list[int]) -> float:
    """The nats of the specimens' constants, under the best distribution around their medians (Laplace)."""
    count, size = own.shape
    if not size:
        return 0.0
    with np.errstate(all="ignore"):
        gaps = own - np.median(own, axis=0)
        deviations = np.quantile(np.abs(gaps), 0.68, axis=0) + 1e-150
        gaps, information = gaps / deviations, informations(slopes * deviations, edges)
        if not np.abs(information).max() < WILD:
            return math.inf
        # In the axes of a specimen's information, each direction has an Occam factor of its own.
        precisions, axes = np.linalg.eigh(information)
        precisions, squares = np.maximum(precisions, 0.0), np.einsum("si,sij->sj", gaps, axes) ** 2
        nats = [
            np.log1p(share * precisions).sum()
            + (TAIL_FREEDOM + size)
            * np.log1p((squares * precisions / (1 + share * precisions)).sum(axis=1) / TAIL_FREEDOM).sum()
            for share in SHARES
        ]
    return float(np.nan_to_num(min(nats), nan=math.inf)) / 2 * (1 - 1 / count) + VARIANCE_NATS * size
