"""The p-values of an equation: as a whole, of each term given the others, and of each column in a term."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lawsmith import _core
from lawsmith.expression.numeric import evaluate
from lawsmith.expression.terms import bare, constant, frozen, intercept, values, varying
from lawsmith.expression.tree import Sum, Term
from lawsmith.fit.likelihood import NORMAL, Likelihood
from lawsmith.limits import Limits
from lawsmith.selection.significance import first_p_value, p_values
from lawsmith.split.rows import Rows

# The weights exp(-cost) of all the parts that a search could add, in either sign, sum to about exp(2).
ALL_PARTS = 2.0
# Those of the standard forms and the guesses sum to about one, and get half of the error rate.
ALL_GIVEN = math.log(2)
# The search tries about exp(1.5) really different values of a constant inside a term.
INNER_CONSTANT = 1.5
# Of the error rate of an equation in one column, the share for the test that this column matters at all.
EXISTENCE_SHARE = 0.55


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


class SearchCorrection(NamedTuple):
    """For rows that the search saw: a Bonferroni correction for all that it could have tried."""

    width: int
    #: The p-value that the target depends on a column, which needs no correction for the form.
    existence: Callable[[int], float]
    #: The nats of the equation's form, if it was given whole.
    prior: float | None = None

    def corrected(self, p: float, whole: Sum, rest: Sum) -> float:
        """The p-value of what `whole` has beyond `rest`, multiplied by the prior odds against that part."""
        nats = max(self._cost(whole, None) - self._cost(rest, None), math.log(self.width)) + ALL_PARTS
        if self.prior is not None:
            nats = min(nats, self._cost(whole, self.prior) + ALL_GIVEN)
        return math.exp(min(math.log(p) + nats, 0.0)) if p else 0.0

    def or_existence(self, corrected: float, plain: float, expression: Sum) -> float:
        """Once an equation's only column is known to matter, its first term needs no correction."""
        columns = expression.columns()
        through_existence = max(self.existence(columns[0]), plain) if len(columns) == 1 else 1.0
        return min(corrected / (1 - EXISTENCE_SHARE), through_existence / EXISTENCE_SHARE, 1.0)

    def _cost(self, part: Sum, prior: float | None) -> float:
        inner = sum(len(bare(term).free_constants()) for term in varying(part))
        # The cost of a spelled form holds one nat for each constant.
        further = inner * (INNER_CONSTANT - (prior is None))
        return (_core.form_cost(part, prior, self.width, Limits()) or 0.0) + further


#: From a design, a rival for each test and the tested terms' positions, to the p-values.
Regression = Callable[[list[Sum], list[Sum], np.ndarray], np.ndarray]


class TermTests(NamedTuple):
    """How equations are tested."""

    likelihood: Likelihood = NORMAL
    #: None if the search did not see the rows.
    correction: SearchCorrection | None = None
    conditional: bool = True
    input_test: bool = True
    #: Groups that are too few to split are too few to compare, so each gets an intercept of its own.
    within_groups: bool = False
    #: Tests on rows that are held elsewhere. The rows at hand then only say where a frozen column is held.
    regression: Regression | None = None

    def overall(self, expression: Sum, rows: Rows) -> float:
        """The p-value of the claim that the target rises with the equation's prediction."""
        body = Sum(tuple(varying(expression)))
        design = np.column_stack([evaluate(body, rows.X), np.ones(len(rows.y))])
        if not (body.terms and np.isfinite(design).all()):
            return 1.0
        spent = max(len(body.free_constants()) - 1, 0) if self.correction else 0
        p = first_p_value(self._design(design, rows), self.likelihood, spent)
        if self.correction is None:
            return p
        return self.correction.or_existence(self.correction.corrected(p, body, constant(1.0)), p, body)

    def of_terms(self, expression: Sum, rows: Rows) -> list[Evidence]:
        """The evidence for each term but the intercept. Signs and inner constants are taken as given."""
        terms = varying(expression)
        if self.conditional:
            return self._jointly(terms, bool(intercept(expression)), rows)
        return [self._jointly([term], True, rows)[0] for term in terms]

    def _jointly(self, terms: list[Term], with_intercept: bool, rows: Rows) -> list[Evidence]:
        singles, correction = [Sum((term,)) for term in terms], self.correction
        design = singles + [constant(1.0)] * with_intercept
        pairs = [(i, column) for i, term in enumerate(terms) for column in term.columns() * self.input_test]
        rests = [Sum()] * len(terms) + [
            frozen(terms[i], column, rows.X[:, column].mean()) for i, column in pairs
        ]
        tested = [*range(len(terms)), *(i for i, _ in pairs)]
        if self.regression is not None:
            p = self.regression(design, rests, np.array(tested)).tolist()
        else:
            spent = sum(len(bare(term).free_constants()) for term in terms) if correction else 0
            p = self._p_values(design, rests, np.array(tested), rows, spent).tolist()
        if correction:
            whole, first = Sum(tuple(terms)), int(np.argmin(p[: len(terms)]))
            for test, (i, rest, plain) in enumerate(zip(tested, rests, list(p), strict=True)):
                p[test] = correction.corrected(plain, singles[i], rest if rest.terms else constant(1.0))
                if i == first and len(whole.columns()) == 1:
                    p[test] = correction.or_existence(p[test], plain, whole)
        evidence = [Evidence(term, p[i], {}) for i, term in enumerate(terms)]
        for (i, column), value in zip(pairs, p[len(terms) :], strict=True):
            evidence[i].columns[column] = value
        return evidence

    def _design(self, matrix: np.ndarray, rows: Rows) -> Rows:
        """The rows with `matrix` as their columns."""
        if rows.clusters is None or not self.within_groups:
            return rows._replace(X=matrix)
        members = rows.clusters[:, None] == np.arange(int((matrix[:, -1] == 1).all()), rows.n_clusters)
        return rows._replace(X=np.column_stack([matrix, members]), clusters=None)

    def _p_values(
        self, design: list[Sum], rivals: list[Sum], tested: np.ndarray, rows: Rows, spent: int
    ) -> np.ndarray:
        columns, rival_columns = values(design, rows.X), values(rivals, rows.X)
        columns[:, ~np.isfinite(columns).all(axis=0)] = 0.0
        rival_columns[~np.isfinite(rival_columns)] = 0.0
        return p_values(self._design(columns, rows), tested, rival_columns, self.likelihood, spent)
