"""Screen grown equations, and let one take the place of a short equation that it clearly beats."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from scipy.special import expit

from lawsmith.expression.numeric import cost, evaluate, fit_noise
from lawsmith.expression.tree import Sum
from lawsmith.search.growth import Grown, refitted
from lawsmith.selection.choice import Candidate, Choice
from lawsmith.selection.diagnosis import is_tame, leaves_a_pattern, squared_error, unexplained
from lawsmith.selection.evidence import Evidence
from lawsmith.selection.inflation import design_effects
from lawsmith.selection.pooled import PooledScreen
from lawsmith.selection.refit import Refit, as_fitted, description_length
from lawsmith.selection.rows import Loss, Rows
from lawsmith.selection.screen import Screen, Screened
from lawsmith.selection.split import Split
from lawsmith.selection.terms import varying

# The cost of parts is meant for telling laws apart. This share of it is the price that predicts best.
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
# Against a short equation that is not tame, a grown one may even lose this much.
WILD_MARGIN = -10.0


def challenge(
    choice: Choice,
    grow: Callable[[Rows], list[Grown]],
    split: Split,
    screen: Screen,
    *,
    lawlike: bool,
    test: bool,
) -> Choice:
    """`choice`, or what the screen leaves of a grown equation if that predicts clearly better."""
    rows, short = split.rows, choice.chosen
    terms = varying(short.proposed)
    if lawlike and terms and not leaves_a_pattern(short.fitted, rows):
        return choice
    # A gross error would take up a term of its own, and the short equation has found them.
    rough = short.fitted.expression if terms else None
    rivals = []
    for grown in grow(_without_gross(split.search, rough, screen.trial.loss)):
        grown, screened = _screened(grown, split, screen) if test else (grown, None)
        proposed = grown.expression()
        if varying(proposed) and screen.allows(proposed):
            fitted = shrunken(grown, rows, screen.trial.loss, rough)
            rival = Candidate(proposed, fitted, description_length(fitted, rows))
            rivals.append(Choice(rival, screened, choice.candidates, grown))
    if not rivals:
        return choice

    # Many terms can learn the errors that neighbouring rows share. So against a law, or no relation at all,
    # dependent rows count for less.
    is_short = lawlike or len(short.proposed.free_constants()) <= FEW_CONSTANTS
    is_close = short.fitted.noise is not None and unexplained(short.fitted, rows) < LAWLIKE
    is_law = is_short and is_close
    guarded = is_law or not terms
    wild = not (guarded or lawlike or is_tame(short.fitted, rows))

    def wins(rival: Candidate) -> bool:
        gain = _predicted(rival, short, rows)
        if not wild:
            gain = max(gain, short.length - rival.length + _dearer(rival, short, rows))
        share = _independent_share(rival.fitted, short.fitted, rows)
        if not (guarded or (is_close and share < SATURATED)):
            return gain - PRICE * _dearer(rival, short, rows) > (WILD_MARGIN if wild else MARGIN * lawlike)
        margin = MARGIN + (1 - share) * DEPENDENT_MARGIN * is_law
        return share * gain - GUARDED_PRICE * _dearer(rival, short, rows) > margin

    winners = [one for one in rivals if wins(one.chosen)]
    # Once some relation is certain, the rivals compete on equal terms.
    entrants = rivals if winners and not terms else winners
    return max(
        entrants,
        key=lambda one: _predicted(one.chosen, short, rows) - PRICE * _dearer(one.chosen, short, rows),
        default=choice,
    )


def shrunken(grown: Grown, rows: Rows, loss: Loss, rough: Sum | None) -> Refit:
    """A grown equation fitted on `rows`, less the gross errors that first `rough` and then it reveals."""
    clean = _without_gross(rows, rough, loss)
    grown = refitted(grown, clean.X, clean.y, clean.weights, loss)
    again = _without_gross(rows, grown.expression(), loss)
    if not np.array_equal(again.y, clean.y):
        grown = refitted(grown, again.X, again.y, again.weights, loss)
    return as_fitted(grown.expression(), rows, loss)


def _without_gross(rows: Rows, expression: Sum | None, loss: Loss) -> Rows:
    if expression is None or loss != "squares":
        return rows
    kept = fit_noise(rows.y, evaluate(expression, rows.X), rows.weights).weights > 0
    return rows.take(None if kept.all() or not kept.any() else kept)


def _screened(grown: Grown, split: Split, screen: Screen) -> tuple[Grown, Screened]:
    def pruned(expression: Sum, weakest: Evidence, _: Rows) -> Sum:
        nonlocal grown
        grown = grown.without(expression.terms.index(weakest.term), weakest.failed_column)
        return grown.expression()

    screened = PooledScreen(*screen).run(grown.expression(), split, pruned=pruned)
    return grown, screened


def _dearer(rival: Candidate, short: Candidate, rows: Rows) -> float:
    """The nats that the parts of `rival` cost beyond those of `short`."""
    return cost(rival.fitted.expression, rows.X.shape[1]) - cost(short.fitted.expression, rows.X.shape[1])


def _predicted(rival: Candidate, short: Candidate, rows: Rows) -> float:
    """The nats that `rival` gains in plain squared error or log loss, with no model of unequal noise."""
    if rival.fitted.noise is None:
        return short.length - rival.length + _dearer(rival, short, rows)
    before, after = (squared_error(one.fitted, rows, short.fitted) for one in (short, rival))
    return len(rows.y) / 2 * (math.log(before) - math.log(after))


def _independent_share(rival: Refit, short: Refit, rows: Rows) -> float:
    """The share of the rows that are independent evidence for `rival`, once its constants have theirs."""
    before, after = (expit(one.values) if one.noise is None else one.values for one in (short, rival))
    share = 1 / float(design_effects(rows.y - before, (after - before)[:, None], rows)[0])
    return max(share - (1 - share) * len(rival.expression.free_constants()) / len(rows.y), 0.0)
