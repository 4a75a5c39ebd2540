"""Choose one equation from a shortlist: the shortest description among those that pass."""

from __future__ import annotations

import heapq
from typing import NamedTuple

from lawsmith._core import Grown
from lawsmith.expression.terms import varying
from lawsmith.expression.tree import Sum
from lawsmith.selection.candidates import Candidate, Shortlist, assess
from lawsmith.selection.screen import Screen, Screened, Verdict
from lawsmith.split.rows import Rows

# The share of the error rate that the search's favourite gets. The n-th of the others gets 1/(n*(n + 1))
# of the remainder, so the shares sum to one whichever candidates the data lead us to test.
FAVOURITE_SHARE = 0.8
# An equation is first tested as a whole and as proposed, so that pruning gives noise no second chance. That
# test gets this part of its share, on held-out rows and on searched ones. The rest is for grown equations.
HELD_OUT_SHARE = 0.25
SEARCHED_SHARE = 0.55
# Nats for each place on the shortlist, so that rounding does not decide between spellings of one formula.
TIE = 0.01


class Failure(NamedTuple):
    """The best equation that did not pass, and the least `target_fdr` at which it would have."""

    expression: Sum
    p_value: float


class Choice(NamedTuple):
    chosen: Candidate
    #: On the chosen equation's terms and those pruned from it; if nothing passed, on the best that was tried.
    verdicts: tuple[Verdict, ...] = ()
    #: What can refit the chosen equation, if growth found it.
    grown: Grown | None = None
    failure: Failure | None = None
    #: Whether the chosen equation is known to be short and to leave no pattern.
    is_law: bool = False


def choose(shortlist: Shortlist, rows: Rows, screen: Screen, *, prunes: bool = True) -> Choice:
    """The best candidate that passes, scored on `rows`, or else the equation without terms.

    A candidate is tested only when no other is briefer. If the screen prunes it, what is left competes again
    where the choice `prunes`.
    """
    split, nothing = screen.split, shortlist.nothing

    def competes(one: Candidate) -> bool:
        """On a few independent rows, a column can be shown to matter before any form of it is briefer."""
        is_established = split.whole and not split.rows.serial and len(one.proposed.columns()) == 1
        is_whole = bool(varying(one.proposed)) and screen.exempt.issubset(one.proposed.columns())
        return is_whole and (one.length < nothing.length or is_established)

    queue: list[tuple[float, int, Candidate, Screened | None]] = [
        (one.length + TIE * rank, rank, one, None)
        for rank, one in enumerate(shortlist.candidates)
        if competes(one)
    ]
    heapq.heapify(queue)
    verdicts: tuple[Verdict, ...] = ()
    while queue:
        _, rank, candidate, screened = heapq.heappop(queue)
        if screened is not None:
            return Choice(candidate, screened.verdicts)
        share, own = _share(rank, screen), screen.for_model(candidate.model)
        if _overall(candidate, rank, screen) > screen.level:
            continue
        screened = own.run(candidate.proposed, share, passed_whole=True)
        verdicts = verdicts or screened.verdicts
        if screened.expression is not candidate.proposed:
            if not prunes:
                continue
            pruned = candidate.model._replace(expression=screened.expression, family=None)
            (candidate,) = assess([pruned], rows, screen.scoring)
        if competes(candidate):
            heapq.heappush(queue, (candidate.length + TIE * rank, rank, candidate, screened))
    if not shortlist.candidates:
        return Choice(nothing)
    rank, best = min(enumerate(shortlist.candidates), key=lambda pair: pair[1].length)
    return Choice(nothing, verdicts, failure=Failure(best.fitted.expression, _overall(best, rank, screen)))


def _share(rank: int, screen: Screen) -> float:
    """The correction for the search covers every candidate."""
    if screen.split.whole:
        return 1.0
    return (1 - FAVOURITE_SHARE) / (rank * (rank + 1)) if rank else FAVOURITE_SHARE


def _overall(candidate: Candidate, rank: int, screen: Screen) -> float:
    """The p-value of a candidate as a whole, corrected for the others that may be tested."""
    own, expression = screen.for_model(candidate.model), candidate.proposed
    share = _share(rank, screen) * (SEARCHED_SHARE if screen.split.whole else HELD_OUT_SHARE)
    return min(own.overall(expression, own.weighted(expression, screen.split.selection)) / share, 1.0)
