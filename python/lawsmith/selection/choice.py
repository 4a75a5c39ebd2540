"""Choose one equation from a search's shortlist: the shortest description among those that pass."""

from __future__ import annotations

import heapq
import math
from collections.abc import Sequence
from typing import NamedTuple

from lawsmith.expression.numeric import MOST_WILDNESS, wildness
from lawsmith.expression.tree import Sum
from lawsmith.search.growth import Grown
from lawsmith.selection.refit import Refit, description_length, refit
from lawsmith.selection.screen import Screen, Screened
from lawsmith.selection.split import Split
from lawsmith.selection.terms import shape, varying

# The share of the error rate that the search's favourite gets. The n-th of the others gets 1/(n*(n + 1))
# of the remainder, so the shares sum to one whichever candidates the data lead us to test.
FAVOURITE_SHARE = 0.8
# An equation is first tested as a whole and as proposed, so that pruning gives noise no second chance.
# That test gets this part of its share; the rest is for the two grown equations.
GATE_SHARE = 0.25
# Nats for each place on the shortlist, so that rounding does not decide between spellings of one formula.
TIE = 0.01


class Candidate(NamedTuple):
    """An equation of the shortlist."""

    #: With the constants of the search rows.
    proposed: Sum
    #: With the constants of all rows.
    fitted: Refit
    length: float


class Choice(NamedTuple):
    chosen: Candidate
    #: The screen's work on the chosen equation; if nothing passed, on the best that was tried.
    screened: Screened | None
    #: Every equation that was proposed and is defined on all rows, shortest description first.
    candidates: list[Candidate]
    #: What can refit the chosen equation, if growth found it.
    grown: Grown | None = None


def assess(expression: Sum, split: Split, screen: Screen) -> Candidate:
    """Refit an equation on all rows."""
    fitted = refit(expression, split.rows, screen.trial.loss)
    return Candidate(expression, fitted, description_length(fitted, split.rows))


def choose(
    shortlist: Sequence[Sum], empty: Sum, split: Split, screen: Screen, *, test: bool = True
) -> Choice:
    """The best of `shortlist`, which has the search's favourite first, or else `empty`.

    A candidate is tested only when no other describes all rows better. If the screen prunes it, what is
    left competes again.
    """
    distinct: dict[Sum, Sum] = {}
    for expression in filter(varying, shortlist):
        distinct.setdefault(shape(expression), expression)
    assessed = [assess(expression, split, screen) for expression in distinct.values()]
    nothing = assess(empty, split, screen)
    candidates = sorted((one for one in assessed if one.length < math.inf), key=lambda one: one.length)

    def place(one: Candidate, rank: int) -> float:
        # Wildness is measured only where it could change the order.
        contested = sum(abs(other.length - one.length) < MOST_WILDNESS for other in candidates) > 1
        watched = contested and screen.trial.loss == "squares"
        return (
            one.length
            + TIE * rank
            + (wildness(one.fitted.expression, split.rows.X, split.rows.y) if watched else 0.0)
        )

    queue: list[tuple[float, int, Candidate, Screened | None]] = [
        (place(one, rank), rank, one, None)
        for rank, one in enumerate(assessed)
        if one.length < nothing.length
    ]
    heapq.heapify(queue)
    first = None
    while queue:
        _, rank, candidate, screened = heapq.heappop(queue)
        if screened is not None or not test:
            return Choice(candidate, screened, candidates)
        share = 1.0 if split.whole else _share(rank)
        overall = screen.trial.overall(
            candidate.proposed, screen.weighted(candidate.proposed, split.selection)
        )
        if overall > screen.level * share * GATE_SHARE:
            continue
        screened = screen.run(candidate.proposed, split, share)
        first = first or screened
        if screened.expression is not candidate.proposed:
            candidate = assess(screened.expression, split, screen)
        if varying(screened.expression) and candidate.length < nothing.length:
            heapq.heappush(queue, (place(candidate, rank), rank, candidate, screened))
    return Choice(nothing, first, candidates)


def _share(rank: int) -> float:
    return (1 - FAVOURITE_SHARE) / (rank * (rank + 1)) if rank else FAVOURITE_SHARE
