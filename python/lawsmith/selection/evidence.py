"""The p-values of an equation: as a whole, of each term given the others, and of each column in a term."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from lawsmith.expression.numeric import cost, evaluate
from lawsmith.expression.tree import Sum, Term
from lawsmith.selection.rows import Loss, Rows
from lawsmith.selection.significance import p_values
from lawsmith.selection.terms import constant, frozen, intercept, values, varying

# The weights exp(-cost) of all the parts that a search could add, in either sign, sum to about exp(2).
SURCHARGE = 2.0
# A t-test among this many groups cannot pay for a search.
FEW_GROUPS = 8


class Evidence(NamedTuple):
    """The p-values of one term."""

    term: Term
    p_value: float
    #: For each column that was tested, the p-value of the term given its copy with that column frozen.
    columns: dict[int, float]

    @property
    def weakest(self) -> float:
        """The p-value of the claim that the term and all its columns are needed."""
        return max([self.p_value, *self.columns.values()])

    @property
    def failed_column(self) -> int | None:
        """The column to drop if the claim fails; None when the whole term should go."""
        if len(self.columns) > 1 and self.weakest > self.p_value:
            return max(self.columns, key=self.columns.__getitem__)
        return None


class Trial(NamedTuple):
    """How equations are tested."""

    loss: Loss = "squares"
    #: Whether the search saw these rows. A p-value is then multiplied by exp(cost) of the part that it
    #: tests, a Bonferroni correction for all that the search could have put in its place.
    searched: bool = False
    conditional: bool = True
    input_test: bool = True

    def overall(self, expression: Sum, rows: Rows) -> float:
        """The p-value of the claim that the target rises with the equation's prediction."""
        body = Sum(tuple(varying(expression)))
        design = np.column_stack([evaluate(body, rows.X), np.ones(len(rows.y))])
        if not (body.terms and np.isfinite(design).all()):
            return 1.0
        spent = self.searched * max(len(body.free_constants()) - 1, 0)
        none = np.zeros((len(design), 1))
        p = p_values(self._design(design, rows), np.zeros(1, dtype=int), none, self.loss, spent)
        return self._charged(p[0], body, constant(1.0), rows)

    def of_terms(self, expression: Sum, rows: Rows) -> list[Evidence]:
        """The evidence for each term but the intercept. Signs and inner constants are taken as given."""
        terms = varying(expression)
        if self.conditional:
            return self._jointly(terms, bool(intercept(expression)), rows)
        return [self._jointly([term], True, rows)[0] for term in terms]

    def _jointly(self, terms: list[Term], with_intercept: bool, rows: Rows) -> list[Evidence]:
        singles = [Sum((term,)) for term in terms]
        design = singles + [constant(1.0)] * with_intercept
        pairs = [(i, column) for i, term in enumerate(terms) for column in term.columns() * self.input_test]
        held = [frozen(terms[i], column, rows.X[:, column].mean()) for i, column in pairs]
        tested = [*range(len(terms)), *(i for i, _ in pairs)]
        spent = self.searched * sum(
            len(one.free_constants()) - one.terms[0].coefficient.free for one in singles
        )
        p = self._p_values(design, [Sum()] * len(terms) + held, np.array(tested), rows, spent).tolist()
        evidence = [
            Evidence(term, self._charged(p[i], singles[i], constant(1.0), rows), {})
            for i, term in enumerate(terms)
        ]
        for (i, column), rest, value in zip(pairs, held, p[len(terms) :], strict=True):
            evidence[i].columns[column] = self._charged(value, singles[i], rest, rows)
        return evidence

    def _design(self, matrix: np.ndarray, rows: Rows) -> Rows:
        """The rows with `matrix` as their columns.

        Groups that are too few to split are too few to compare, so each gets an intercept of its own and
        the evidence comes from within them.
        """
        if rows.clusters is None or rows.serial or not self.searched or rows.n_clusters > FEW_GROUPS:
            return rows._replace(X=matrix)
        members = rows.clusters[:, None] == np.arange(int((matrix[:, -1] == 1).all()), rows.n_clusters)
        return rows._replace(X=np.column_stack([matrix, members]), clusters=None)

    def _p_values(
        self, design: list[Sum], rivals: list[Sum], tested: np.ndarray, rows: Rows, spent: int
    ) -> np.ndarray:
        columns, rival_columns = values(design, rows.X), values(rivals, rows.X)
        columns[:, ~np.isfinite(columns).all(axis=0)] = 0.0
        rival_columns[~np.isfinite(rival_columns)] = 0.0
        return p_values(self._design(columns, rows), tested, rival_columns, self.loss, spent)

    def _charged(self, p: float, whole: Sum, rest: Sum, rows: Rows) -> float:
        if not self.searched or p == 0:
            return float(p)
        width = rows.X.shape[1]
        nats = max(cost(whole, width) - cost(rest, width), math.log(width)) + SURCHARGE
        return math.exp(min(math.log(p) + nats, 0.0))
