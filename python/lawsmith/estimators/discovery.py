"""The flow from a table to one tested equation: split, search, screen, final fit."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from lawsmith.estimators.screening import decide
from lawsmith.estimators.searches import Proposals, Searches
from lawsmith.expression.digits import needed_digits
from lawsmith.expression.numeric import evaluate
from lawsmith.expression.tree import Sum
from lawsmith.search.result import SearchResult
from lawsmith.selection.challenge import shrunken
from lawsmith.selection.choice import Choice
from lawsmith.selection.dependence import with_dependence
from lawsmith.selection.equation import Equation, Finish, finish
from lawsmith.selection.front import Field
from lawsmith.selection.rows import Loss, Rows, sample
from lawsmith.selection.screen import Verdict
from lawsmith.selection.split import Split, split
from lawsmith.selection.terms import constant, intercept, varying
from lawsmith.table.gaps import Searchable, complete_rows, searchable
from lawsmith.table.intake import Intake
from lawsmith.table.units import Units

# The search and the screen share a sample of this many rows, on which a term that explains a thousandth
# of the residual variance is already significant. The final constants come from all rows.
MAX_ROWS = 60_000
# The sample is copied three times, so that of a wide table is smaller, down to a floor.
MAX_CELLS = 3_000_000
MIN_SAMPLE = 6000


class Design(NamedTuple):
    """How the rows were used."""

    #: The rows of the final fit.
    rows: int
    #: These two count a set of replicates as one row, and are equal when the table is searched whole.
    search_rows: int
    selection_rows: int
    searched_whole: bool
    #: "independent", "replicates", "groups" or "serial".
    dependence: str
    #: Whether the equation was grown term by term, so that its parts could pass on all rows instead.
    grown: bool = False


@dataclass(frozen=True, eq=False)
class Discovery:
    """Everything that a fit learns about one target."""

    #: The best equation of each size, smallest first.
    front: tuple[Equation, ...]
    #: The position in `front` of the screen's choice, and of the equation that the model uses.
    chosen: int
    active: int
    #: The significant digits that the chosen equation's constants need.
    digits: tuple[int, ...]
    #: Those of the chosen equation's terms come first, in its order. Empty if nothing was tested.
    verdicts: tuple[Verdict, ...]
    rivals: tuple[Sum, ...]
    #: The user's rows that were left out as gross errors.
    outliers: np.ndarray
    design: Design
    units: Units | None
    search_result: SearchResult
    timed_out: bool
    notes: tuple[str, ...]
    #: Whether the equation approximates the table under priors, and so has no exact constants to find.
    shrunken: bool = False

    @property
    def equation(self) -> Equation:
        """The equation that the model uses."""
        return self.front[self.active]

    @property
    def passed(self) -> bool:
        """Whether the equation in use has terms, and they passed the screen."""
        return self.active == self.chosen and any(verdict.kept for verdict in self.verdicts)


def discover(
    searches: Searches, table: Intake, y: np.ndarray, groups: np.ndarray | None, loss: Loss
) -> Discovery:
    """Find, test and fit an equation for `y`, which is the table's target or one class against the rest."""
    weights = None if table.weights is None else table.weights / table.weights.mean()
    everything = Rows(table.X, y, weights, groups)
    usable, parts, proposals = _propose(searches, table, everything, loss)
    ranges = table.encoding.ranges.copy()
    ranges[list(usable.fill)] = 0.0
    choice = decide(searches, proposals, _empty(searches, parts.rows, loss), parts, loss, ranges)

    # The final fit takes every row that has the columns which the equation reads.
    complete = complete_rows(table, choice.chosen.proposed.columns())
    rows = everything.take(complete)
    picked = sample(len(rows.y), _most_rows(rows), searches.seed)
    part = rows.take(picked)
    if parts.rows.serial or parts.rows.clusters is not None or parts.rows.weights is not None:
        part = with_dependence(part, merge=False)
    expression = choice.chosen.fitted.expression
    if choice.grown is not None and usable.rows is not None:
        expression = shrunken(choice.grown, part, loss, expression).expression
    expression, verdicts = _by_effect(expression, choice, parts.rows)
    rules = Finish(
        loss,
        searches.parameters.fit_intercept == "auto",
        lambda freed: proposals.lawlike and searches.allows(freed),
        searches.threads,
        choice.grown is not None or loss == "logistic",
    )
    field = Field(choice, parts, part, loss)
    finished = finish(expression, rows, part, picked, field.held_out(choice.chosen), rules)

    final, front = finished.equation.expression, field.front(finished)
    place = front.index(finished.equation)
    return Discovery(
        front,
        place,
        place,
        needed_digits(final, part.X),
        _renamed(verdicts, final),
        field.rivals(final),
        _user_rows(finished.outliers, complete, table),
        _design(field, len(rows.y), groups is not None),
        searches.units,
        proposals.features,
        proposals.timed_out,
        table.notes + usable.notes,
        rules.shrunken,
    )


def _propose(
    searches: Searches, table: Intake, everything: Rows, loss: Loss
) -> tuple[Searchable, Split, Proposals]:
    """Split and search. No proposal reads a column whose gaps were filled."""
    usable = searchable(table)
    parts, proposals = _search(searches, everything, usable, loss)
    if proposals.equations and usable.fill.keys() & (read := set(proposals.equations[0].columns())):
        # A filled gap breaks a law, so the search runs again on the rows that have what it wants.
        complete = complete_rows(table, read)
        assert complete is not None
        if np.count_nonzero(complete) > 2:
            idle = {*usable.idle, *(j for j in table.gappy if np.isnan(table.X[complete, j]).any())}
            usable = usable._replace(rows=np.flatnonzero(complete), fill={}, idle=tuple(idle))
            parts, proposals = _search(searches, everything, usable, loss)
    if usable.fill:
        equations, pieces = (
            [one for one in found if usable.fill.keys().isdisjoint(one.columns())]
            for found in (proposals.equations, proposals.pieces)
        )
        proposals = proposals._replace(equations=equations, pieces=pieces)
    return usable, parts, proposals


def _empty(searches: Searches, rows: Rows, loss: Loss) -> Sum:
    """The equation without terms."""
    if searches.parameters.fit_intercept is False:
        return Sum()
    mean = np.average(rows.y, weights=rows.weights)
    return constant(mean if loss == "squares" else logit(np.clip(mean, 1e-9, 1 - 1e-9)))


def _design(field: Field, rows: int, has_groups: bool) -> Design:
    parts = field.split
    dependence = "independent" if field.rows.clusters is None else "groups" if has_groups else "replicates"
    searched = len(parts.search.y)
    held_out = searched if parts.whole else len(parts.rows.y) - searched
    grown = field.choice.grown is not None
    return Design(rows, searched, held_out, parts.whole, "serial" if parts.rows.serial else dependence, grown)


def _renamed(verdicts: tuple[Verdict, ...], final: Sum) -> tuple[Verdict, ...]:
    """The verdicts, with the terms that were kept as they finally read."""
    kept = zip(verdicts, varying(final), strict=False)
    named = [one._replace(evidence=one.evidence._replace(term=term)) for one, term in kept]
    return (*named, *verdicts[len(named) :])


def _most_rows(rows: Rows) -> int:
    return min(max(MAX_CELLS // rows.X.shape[1], MIN_SAMPLE), MAX_ROWS)


def _search(searches: Searches, everything: Rows, usable: Searchable, loss: Loss) -> tuple[Split, Proposals]:
    parameters, rng = searches.parameters, np.random.default_rng(searches.seed)
    count = len(everything.y if usable.rows is None else usable.rows)
    picked = sample(count, _most_rows(everything), searches.seed)
    positions = np.arange(count) if picked is None else picked
    if usable.rows is not None:
        positions = usable.rows[positions]
    rows = everything._replace(X=everything.X[:, :0]).take(positions)
    rows = with_dependence(rows._replace(X=usable.take(everything.X, positions)), merge=loss == "squares")
    holdout = None if parameters.selector is None else parameters.selection_holdout
    parts = split(rows, holdout, parameters.parsimony_holdout, rng)
    return parts, searches.run(parts.search, loss)


def _by_effect(expression: Sum, choice: Choice, rows: Rows) -> tuple[Sum, tuple[Verdict, ...]]:
    """The chosen equation and its verdicts, with the term that varies most first and the intercept last."""
    verdicts = () if choice.screened is None else choice.screened.verdicts
    kept, failed = [one for one in verdicts if one.kept], [one for one in verdicts if not one.kept]
    terms = varying(expression)
    order = list(range(len(terms)))
    if len(terms) > 1:
        order.sort(key=lambda i: -evaluate(Sum((terms[i],)), rows.X).std())
    kept = [kept[i] for i in order] if kept else []
    return Sum((*(terms[i] for i in order), *intercept(expression))), (*kept, *failed)


def _user_rows(positions: np.ndarray, complete: np.ndarray | None, table: Intake) -> np.ndarray:
    if complete is not None:
        positions = np.flatnonzero(complete)[positions]
    return positions if table.rows is None else table.rows[positions]
