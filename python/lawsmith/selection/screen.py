"""Prune an equation until every term, and every column inside a term, passes on the selection rows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple, Self

import numpy as np

from lawsmith.expression.model import Model
from lawsmith.expression.numeric import evaluate, tidy
from lawsmith.expression.terms import bare, frozen, intercept, values, varying, with_intercept
from lawsmith.expression.tree import Sum, Term
from lawsmith.fit.constants import fit, weighted
from lawsmith.parameters import Parameters
from lawsmith.score.length import Scoring
from lawsmith.selection.correction import adjust
from lawsmith.selection.evidence import Evidence, SearchCorrection, TermTests
from lawsmith.selection.existence import existence_p_value
from lawsmith.selection.selectors import PermutationSelector, make_selector
from lawsmith.split.holdout import Split
from lawsmith.split.rows import Rows

# A t-test among this many groups has no power once it is corrected for a search.
FEW_GROUPS = 8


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


@dataclass
class Screen:
    """The rules that a printed equation must meet, and the rows on which it must."""

    parameters: Parameters
    scoring: Scoring
    split: Split
    tests: TermTests
    seed: int
    #: The columns that the user has put in the equation. They need no test, nor does a term of them alone.
    exempt: frozenset[int] = frozenset()

    @classmethod
    def of(cls, parameters: Parameters, scoring: Scoring, split: Split, settings: Rows, seed: int) -> Self:
        """`settings` are the split's rows with their replicates averaged, which may share an error."""
        rows, correction = split.rows, None
        few_groups = (
            split.whole and not (rows.clusters is None or rows.serial) and rows.n_clusters <= FEW_GROUPS
        )
        if split.whole:
            existence = cache(partial(existence_p_value, settings, likelihood=scoring.likelihood))
            correction = SearchCorrection(scoring.width, existence)
        conditional = parameters.certify_test == "conditional"
        tests = TermTests(scoring.likelihood, correction, conditional, parameters.input_test, few_groups)
        return cls(parameters, scoring, split, tests, seed)

    @property
    def level(self) -> float:
        return self.parameters.target_fdr

    def for_model(self, model: Model) -> Self:
        """The screen for one model, whose prior sets its correction for the search."""
        correction = self.tests.correction and self.tests.correction._replace(prior=model.prior)
        return replace(self, tests=self.tests._replace(correction=correction))

    def run(self, expression: Sum, share: float = 1.0, *, passed_whole: bool = False) -> Screened:
        """Test at `share` of the level; drop the weakest part and refit on the search rows until all pass.

        Every term that was ever tested stays in the family of the correction. An equation that has
        `passed_whole` is tested as a whole again only if it loses a part.
        """
        failed: list[Verdict] = []
        while varying(expression):
            rows = self.weighted(expression, self.split.selection)
            evidence = list(map(self._waived, self.evidence(expression, rows, len(failed))))
            p = np.array([one.weakest for one in evidence])
            q, due = p.copy(), ~np.isnan(p)
            adjusted = adjust(p[due], self.parameters.selection_correction, int(due.sum()) + len(failed))
            q[due] = np.minimum(adjusted / share, 1.0)
            failing = (
                (q > self.level)
                | (p > (self.parameters.parsimony_alpha or 1.0))
                | self._refused(expression, rows)
            )
            if not failing.any():
                if (passed_whole and not failed) or self.overall(expression, rows) <= self.level * share:
                    return Screened(
                        expression, (*map(Verdict, evidence, q.tolist(), [True] * len(q)), *failed)
                    )
                failing[:] = True
            worst = max(np.flatnonzero(failing), key=lambda i: (p[i], evidence[i].p_value))
            failed.append(Verdict(evidence[worst], float(q[worst]), False))
            expression = self.pruned(expression, evidence[worst])
        return Screened(expression, tuple(failed))

    def _waived(self, evidence: Evidence) -> Evidence:
        if self.exempt.issuperset(evidence.term.columns()):
            return Evidence(evidence.term, np.nan, {})
        return evidence._replace(columns={j: p for j, p in evidence.columns.items() if j not in self.exempt})

    def once(self, expression: Sum, rows: Rows) -> Screened:
        """Test every term once, and keep those that pass."""
        evidence = self.tests.of_terms(expression, self.weighted(expression, rows))
        q = adjust([one.weakest for one in evidence], self.parameters.selection_correction)
        passing = (q <= self.level) & ~self._refused(expression, rows)
        verdicts = tuple(map(Verdict, evidence, q.tolist(), passing.tolist()))
        kept = [verdict.evidence.term for verdict in verdicts if verdict.kept]
        return Screened(Sum((*kept, *intercept(expression))), verdicts)

    def weighted(self, expression: Sum, rows: Rows) -> Rows:
        """The rows for the tests, which find the working rows of a robust loss themselves."""
        likelihood = self.scoring.likelihood
        return weighted(expression, rows, likelihood) if likelihood.has_likelihood_ratio else rows

    def evidence(self, expression: Sum, selection: Rows, failed: int) -> list[Evidence]:
        """The p-values of each term, given the weighted selection rows."""
        return self.tests.of_terms(expression, selection)

    def overall(self, expression: Sum, selection: Rows) -> float:
        """The p-value of the equation as a whole."""
        return self.tests.overall(expression, selection)

    def pruned(self, expression: Sum, evidence: Evidence) -> Sum:
        """The equation without the term, or without its weakest column if that is what failed."""
        others, search = (
            [term for term in varying(expression) if term is not evidence.term],
            self.split.search,
        )
        pruned = self._completed(others, expression)
        if (column := evidence.failed_column) is not None:
            rest = frozen(evidence.term, column, search.X[:, column].mean())
            simpler = self._completed([*others, *varying(rest)], expression)
            if self.scoring.allows(simpler) and np.isfinite(evaluate(simpler, search.X)).all():
                pruned = simpler
        return fit(
            pruned, weighted(expression, search, self.scoring.likelihood), self.scoring.likelihood
        ).expression

    def _completed(self, terms: list[Term], original: Sum) -> Sum:
        """The terms with free coefficients and, if allowed, an intercept to take up what was dropped."""
        freed = [
            term if any(one.constant for one in term.factors) else Sum((term,)).freed([0]).terms[0]
            for term in terms
        ]
        rest = tidy(Sum((*freed, *intercept(original))))
        return rest if self.parameters.fit_intercept is False else with_intercept(rest)

    def _refused(self, expression: Sum, rows: Rows) -> np.ndarray:
        """Which terms the user's selector refuses, or explain less than `parsimony_tol` given the others."""
        p, terms = self.parameters, varying(expression)
        refused = np.zeros(len(terms), dtype=bool)
        if p.selector == "auto" and not p.parsimony_tol:
            return refused
        matrix = np.nan_to_num(values([bare(term) for term in terms], rows.X))
        if p.selector != "auto":
            refused = ~np.isin(np.arange(len(terms)), self._selector()(matrix, rows.y))
        if p.parsimony_tol and len(terms) > 1:
            precision = np.linalg.pinv(
                np.nan_to_num(np.corrcoef(np.vstack([rows.y, matrix.T]))), hermitian=True
            )
            share = precision[0, 1:] ** 2 / (precision[0, 0] * np.diag(precision)[1:])
            refused |= share < p.parsimony_tol * precision[0, 0] * (1 - share)
        return refused

    def _selector(self) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
        p, kind = self.parameters, self.scoring.likelihood.problem_type
        selector = make_selector(
            p.selector, target_fdr=p.target_fdr, problem_type=kind, random_state=self.seed
        )
        if selector is not p.selector and isinstance(selector, PermutationSelector):
            selector.correction, selector.n_jobs = p.selection_correction, self.scoring.threads
        return lambda terms, y: selector.select(terms, y).selected
