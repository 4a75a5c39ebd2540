"""Test grown equations, and let one take the place of a short equation that it clearly beats."""

from __future__ import annotations

import math

import numpy as np

from lawsmith import _core
from lawsmith._core import Grown
from lawsmith.expression.model import Model
from lawsmith.expression.numeric import evaluate
from lawsmith.expression.terms import varying
from lawsmith.expression.tree import Sum
from lawsmith.fit.constants import Refit, as_fitted, weighted
from lawsmith.fit.likelihood import Likelihood
from lawsmith.selection.candidates import Candidate
from lawsmith.selection.choice import Choice
from lawsmith.selection.diagnosis import squared_error, unexplained
from lawsmith.selection.pooled import PooledScreen
from lawsmith.selection.screen import Screen
from lawsmith.split.correlation import design_effects
from lawsmith.split.dependence import only_column
from lawsmith.split.rows import Rows

# The price of spelling is meant for telling laws apart. This share of it is the price that predicts best.
PRICE = 0.25
# Against a law, or no relation at all, a grown equation pays this share and must win by this many nats.
GUARDED_PRICE = 0.35
MARGIN = 3.0
# Dependent rows add up to this many, since their design effect is only an estimate.
DEPENDENT_MARGIN = 6.0
# An equation that leaves less than this share of the variance, with so few constants, may be a law.
LAWLIKE = 0.1
FEW_CONSTANTS = 5
# A rival that leaves less than this share of the rows as evidence has a constant for about every cluster.
SATURATED = 0.03
# Against a short equation whose extrapolation costs more than the first, a grown one may lose the second.
ERRATIC_NATS = 2.0
ERRATIC_MARGIN = -10.0


def with_grown(choice: Choice, grown: list[Grown], rows: Rows, screen: Screen, *, lawlike: bool) -> Choice:
    """`choice`, or what the screen leaves of a grown equation if that predicts `rows` clearly better."""
    short, scoring, rivals = choice.chosen, screen.scoring, []
    for one in grown:
        pooled = PooledScreen(**vars(screen), grown=one)
        verdicts = () if screen.parameters.selector is None else pooled.run(one.expression()).verdicts
        model = Model(pooled.grown.expression())
        if varying(model.expression) and screen.exempt.issubset(model.expression.columns()):
            fitted = with_priors(pooled.grown, rows, scoring.likelihood, short.fitted.expression)
            rival = Candidate(model, fitted, *scoring.of([model], [fitted], rows))
            rivals += [Choice(rival, verdicts, pooled.grown)] * (rival.length < math.inf)
    if scoring.likelihood.is_regression and (screen.split.whole or only_column(rows.X) is not None):
        # A small table, or a single curve, is asked for its law and not for predictions.
        return min([choice, *rivals], key=lambda one: one.chosen.length)

    def dearer(rival: Candidate) -> float:
        return _core.spelling_cost(rival.fitted.expression, scoring.width) - _core.spelling_cost(
            short.fitted.expression, scoring.width
        )

    def likelier(rival: Candidate) -> float:
        return short.score.misfit - short.score.saving - rival.score.misfit + rival.score.saving

    def predicted(rival: Candidate) -> float:
        """The nats that it gains in plain squared error or log loss, with no model of unequal noise."""
        if not (scoring.likelihood.is_regression and scoring.likelihood.is_squares):
            return likelier(rival)
        before, after = (squared_error(one.fitted, rows, short.fitted) for one in (short, rival))
        return len(rows.y) / 2 * (math.log(before) - math.log(after))

    # Many terms can learn the errors that neighbouring rows share. So against a law, or no relation at all,
    # dependent rows count for less.
    has_terms = bool(varying(short.proposed))
    is_close = scoring.likelihood.is_regression and unexplained(short.fitted, rows) < LAWLIKE
    is_law = is_close and (lawlike or len(short.proposed.free_constants()) <= FEW_CONSTANTS)
    guarded = is_law or not has_terms
    erratic = not (guarded or lawlike) and short.score.extrapolation > ERRATIC_NATS

    # The rows depend on one another as the tests took them to, unless the tests averaged them.
    tested = screen.split.rows if len(screen.split.rows.y) == len(rows.y) else rows

    def wins(rival: Candidate) -> bool:
        gain = predicted(rival) if erratic else max(predicted(rival), likelier(rival))
        share = _independent_share(rival.fitted, short.fitted, tested, scoring.likelihood)
        if not (guarded or (is_close and share < SATURATED)):
            return gain - PRICE * dearer(rival) > (ERRATIC_MARGIN if erratic else MARGIN * lawlike)
        return share * gain - GUARDED_PRICE * dearer(rival) > MARGIN + (1 - share) * DEPENDENT_MARGIN * is_law

    winners = [one for one in rivals if wins(one.chosen)]
    # Once some relation is certain, the rivals compete on equal terms.
    entrants = rivals if winners and not has_terms else winners
    return max(entrants, key=lambda one: predicted(one.chosen) - PRICE * dearer(one.chosen), default=choice)


def with_priors(grown: Grown, rows: Rows, likelihood: Likelihood, rough: Sum) -> Refit:
    """A grown equation fitted on `rows`, less the gross errors that first `rough` and then it reveals."""
    clean = without_gross_errors(rows, rough, likelihood)
    grown = grown.refitted(clean.for_core(likelihood.working))
    again = without_gross_errors(rows, grown.expression(), likelihood)
    if not (likelihood.is_squares and np.array_equal(again.y, clean.y)):
        grown = grown.refitted(again.for_core(likelihood.working))
    return as_fitted(grown.expression(), rows, likelihood)


def without_gross_errors(rows: Rows, expression: Sum, likelihood: Likelihood) -> Rows:
    """Working rows for growth, in which each would take up a term. Beside a constant, no row is one."""
    if not likelihood.is_squares:
        return weighted(expression, rows, likelihood)
    kept = likelihood.noise(rows, evaluate(expression, rows.X)).weights > 0
    return rows.take(kept if varying(expression) and kept.any() and not kept.all() else None)


def _independent_share(rival: Refit, short: Refit, rows: Rows, likelihood: Likelihood) -> float:
    """The share of the rows that are independent evidence for `rival`, once its constants have theirs."""
    before, after = likelihood.mean(short.values), likelihood.mean(rival.values)
    share = 1 / float(design_effects(rows.y - before, (after - before)[:, None], rows)[0])
    return max(share - (1 - share) * len(rival.expression.free_constants()) / len(rows.y), 0.0)
