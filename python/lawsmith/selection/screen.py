"""Prune an equation until every term, and every column inside a term, passes on the selection rows."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lawsmith.expression.numeric import evaluate, fit, fit_noise, tidy
from lawsmith.expression.tree import Sum, Term
from lawsmith.selection.correction import adjust
from lawsmith.selection.evidence import Evidence, Trial
from lawsmith.selection.rows import Rows
from lawsmith.selection.split import Split
from lawsmith.selection.terms import bare, frozen, intercept, values, varying, with_intercept


class Verdict(NamedTuple):
    """What the screen concluded about one term."""

    evidence: Evidence
    #: The least `target_fdr` at which the term and its columns would pass.
    q_value: float
    kept: bool


class Screened(NamedTuple):
    """What is left of an equation, with the constants of the search rows, and the verdicts on the way."""

    expression: Sum
    verdicts: tuple[Verdict, ...]


class Screen(NamedTuple):
    """The rules that a printed equation must meet."""

    trial: Trial
    level: float
    correction: str
    #: Whether a pruned equation may gain an intercept.
    intercept: bool
    #: Whether an equation keeps to the user's limits, which freezing a column can breach.
    allows: Callable[[Sum], bool]
    #: A ceiling on each term's own p-value.
    alpha: float | None = None
    #: The least share of the variance that a term must explain, given the others.
    tolerance: float = 0.0
    #: A further test, from the terms' values and the target to the positions of those that pass.
    selector: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None

    def run(
        self,
        expression: Sum,
        split: Split,
        share: float = 1.0,
        pruned: Callable[[Sum, Evidence, Rows], Sum] | None = None,
    ) -> Screened:
        """Test at `share` of the level; drop the weakest part and refit on the search rows until all pass.

        Every term that was ever tested stays in the family of the correction.
        """
        failed: list[Verdict] = []
        while varying(expression):
            rows = self.weighted(expression, split.selection)
            evidence = self.evidence(expression, split, rows, len(failed))
            p = np.array([one.weakest for one in evidence])
            q = np.minimum(adjust(p, self.correction, len(p) + len(failed)) / share, 1.0)
            failing = (q > self.level) | (p > (self.alpha or 1.0)) | self._refused(expression, rows)
            if not failing.any():
                if self.overall(expression, rows) <= self.level * share:
                    return Screened(
                        expression, (*map(Verdict, evidence, q.tolist(), [True] * len(q)), *failed)
                    )
                failing[:] = True
            worst = max(np.flatnonzero(failing), key=lambda i: (p[i], evidence[i].p_value))
            failed.append(Verdict(evidence[worst], float(q[worst]), False))
            expression = (pruned or self._pruned)(expression, evidence[worst], split.search)
        return Screened(expression, tuple(failed))

    def once(self, expression: Sum, rows: Rows) -> Screened:
        """Test every term once, and keep those that pass."""
        evidence = self.trial.of_terms(expression, self.weighted(expression, rows))
        q = adjust([one.weakest for one in evidence], self.correction)
        passing = (q <= self.level) & ~self._refused(expression, rows)
        verdicts = tuple(map(Verdict, evidence, q.tolist(), passing.tolist()))
        kept = [verdict.evidence.term for verdict in verdicts if verdict.kept]
        return Screened(Sum((*kept, *intercept(expression))), verdicts)

    def weighted(self, expression: Sum, rows: Rows) -> Rows:
        """The rows with the weights of the equation's noise model, less those that it gives none."""
        if self.trial.loss != "squares":
            return rows
        weights = fit_noise(rows.y, evaluate(expression, rows.X), rows.weights).weights
        return rows._replace(weights=weights).take(
            None if weights.all() or not weights.any() else weights > 0
        )

    def evidence(self, expression: Sum, split: Split, selection: Rows, failed: int) -> list[Evidence]:
        """The p-values of each term, given the weighted selection rows."""
        return self.trial.of_terms(expression, selection)

    def overall(self, expression: Sum, selection: Rows) -> float:
        """The p-value of the equation as a whole."""
        return self.trial.overall(expression, selection)

    def _refused(self, expression: Sum, rows: Rows) -> np.ndarray:
        """Which terms the user's further conditions refuse."""
        terms = varying(expression)
        refused = np.zeros(len(terms), dtype=bool)
        if self.selector is None and not self.tolerance:
            return refused
        matrix = np.nan_to_num(values([bare(term) for term in terms], rows.X))
        if self.selector is not None:
            refused = ~np.isin(np.arange(len(terms)), self.selector(matrix, rows.y))
        if self.tolerance and len(terms) > 1:
            precision = np.linalg.pinv(
                np.nan_to_num(np.corrcoef(np.vstack([rows.y, matrix.T]))), hermitian=True
            )
            partial = precision[0, 1:] ** 2 / (precision[0, 0] * np.diag(precision)[1:])
            refused |= partial < self.tolerance * precision[0, 0] * (1 - partial)
        return refused

    def _pruned(self, expression: Sum, evidence: Evidence, search: Rows) -> Sum:
        """The equation without the term, or without its weakest column if that is what failed."""
        others = [term for term in varying(expression) if term is not evidence.term]
        pruned = self._completed(others, expression)
        if (column := evidence.failed_column) is not None:
            rest = frozen(evidence.term, column, search.X[:, column].mean())
            simpler = self._completed([*others, *varying(rest)], expression)
            if self.allows(simpler) and np.isfinite(evaluate(simpler, search.X)).all():
                pruned = simpler
        search = self.weighted(expression, search)
        return fit(pruned, search.X, search.y, search.weights, self.trial.loss).expression

    def _completed(self, terms: list[Term], original: Sum) -> Sum:
        """The terms with free coefficients and, if allowed, an intercept to take up what was dropped."""
        freed = [term._replace(coefficient=term.coefficient._replace(free=True)) for term in terms]
        rest = tidy(Sum((*freed, *intercept(original))))
        return with_intercept(rest) if self.intercept else rest
