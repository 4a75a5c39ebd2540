"""The screen for a grown equation, whose many small terms the selection rows cannot vouch for alone."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from lawsmith._core import Grown
from lawsmith.expression.numeric import evaluate
from lawsmith.expression.terms import bare, values, varying
from lawsmith.expression.tree import Sum
from lawsmith.fit.likelihood import NORMAL, Likelihood
from lawsmith.selection.evidence import INNER_CONSTANT, Evidence
from lawsmith.selection.screen import Screen
from lawsmith.selection.significance import first_p_value
from lawsmith.split.correlation import SERIAL_ROWS, design_effects, standardised
from lawsmith.split.rows import Rows

# The share of a part's error rate that is spent on all rows. The rest is spent on the selection rows.
POOLED_SHARE = 0.75
# Each of the two grown equations is tested as a whole at this share of the level, on held-out rows and on
# searched ones. Short equations have the rest.
HELD_OUT_SHARE = 0.375
SEARCHED_SHARE = 0.225
# In a series, the share of that for the regression of the target on the prediction. The rest is for the
# reverse, which suits classes that come in long runs.
FORWARD_SHARE = {"normal": 0.8, "logistic": 0.2}


@dataclass(kw_only=True)
class PooledScreen(Screen):
    """The equation must pass on the selection rows. A part may pass on all, corrected for the search."""

    #: The equation as far as it has been pruned.
    grown: Grown

    def pruned(self, expression: Sum, evidence: Evidence) -> Sum:
        self.grown = self.grown.without(expression.terms.index(evidence.term), evidence.failed_column)
        return self.grown.expression()

    def evidence(self, expression: Sum, selection: Rows, failed: int) -> list[Evidence]:
        tests, split = self.tests._replace(correction=None, within_groups=False), self.split
        pooled = tests.of_terms(expression, _unblocked(self.weighted(expression, split.rows)))
        held_out = pooled if split.whole else tests.of_terms(expression, _unblocked(selection))
        of_terms, of_columns = _serial_inflation(expression, split.rows, tests.likelihood)
        choices, family = math.log(split.rows.X.shape[1]), len(pooled) + failed

        def combined(on_all: float, on_selection: float, nats: float, inflation: float) -> float:
            on_all, on_selection = ndtr(
                ndtri(np.maximum([on_all, on_selection], 1e-300)) / math.sqrt(inflation)
            )
            # Either sign of exp(nats) parts could stand here. The correction covers `family` of them.
            on_all *= 2 * max(math.exp(nats) / family, 1.0)
            either = min(on_all / POOLED_SHARE, on_selection / (1 - POOLED_SHARE))
            return float(min(on_all if split.whole else either, 1.0))

        found = []
        for one, two, inflation in zip(pooled, held_out, of_terms, strict=True):
            nats = choices * len(one.term.columns()) + INNER_CONSTANT * len(bare(one.term).free_constants())
            p_value = combined(one.p_value, two.p_value, nats, inflation)
            columns = {
                j: combined(p, two.columns[j], choices + INNER_CONSTANT, max(inflation, of_columns[j]))
                for j, p in one.columns.items()
            }
            found.append(
                Evidence(one.term, p_value, columns if len(columns) > 1 else dict.fromkeys(columns, p_value))
            )
        return found

    def overall(self, expression: Sum, selection: Rows) -> float:
        p_value = self.tests.overall(expression, selection)
        if self.split.whole:
            return p_value / SEARCHED_SHARE
        if selection.serial:
            design, share = (
                np.column_stack([selection.y, np.ones(len(selection.y))]),
                FORWARD_SHARE[self.tests.likelihood.working],
            )
            reverse = selection._replace(X=design, y=evaluate(expression, selection.X), weights=None)
            p_value = min(p_value / share, first_p_value(reverse, NORMAL) / (1 - share))
        return p_value / HELD_OUT_SHARE


def _unblocked(rows: Rows) -> Rows:
    return Rows(rows.X, rows.y, rows.weights) if rows.serial else rows


def _serial_inflation(
    expression: Sum, rows: Rows, likelihood: Likelihood
) -> tuple[list[float], dict[int, float]]:
    """The design effect of a series on the test of each term, and of each column."""
    terms, used = varying(expression), expression.columns()
    if not rows.serial:
        return [1.0] * len(terms), dict.fromkeys(used, 1.0)
    X, y = rows.X[:SERIAL_ROWS], rows.y[:SERIAL_ROWS]
    fitted = evaluate(expression, X)
    # A term is tested through the part of it that the others do not hold.
    design = standardised(values([*map(bare, terms)], X))
    novel = design @ np.linalg.pinv(design.T @ design, hermitian=True)
    residual = y - likelihood.mean(fitted)
    effects = design_effects(residual, np.column_stack([novel, X[:, used]]), rows).tolist()
    return effects[: len(terms)], dict(zip(used, effects[len(terms) :], strict=True))
