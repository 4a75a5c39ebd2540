"""The screen for a grown equation, whose many small terms the selection rows cannot vouch for alone."""

from __future__ import annotations

import math

import numpy as np
from scipy.special import expit, ndtr, ndtri

from lawsmith.expression.numeric import evaluate
from lawsmith.expression.tree import Sum
from lawsmith.selection.dependence import SERIAL_ROWS
from lawsmith.selection.evidence import Evidence
from lawsmith.selection.inflation import design_effects, standardised
from lawsmith.selection.rows import Loss, Rows
from lawsmith.selection.screen import Screen
from lawsmith.selection.significance import p_values
from lawsmith.selection.split import Split
from lawsmith.selection.terms import bare, values, varying

# The search tries about exp(1.5) really different values of a constant inside a term.
INNER_CONSTANT = 1.5
# The share of a part's error rate that is spent on all rows. The rest is spent on the selection rows.
POOLED_SHARE = 0.75
# Each of the two grown equations is tested as a whole at this share of the level; short ones have the rest.
OVERALL_SHARE = 0.375
# In a series, the share of that for the regression of the target on the prediction. The rest is for the
# reverse, which suits classes that come in long runs.
FORWARD_SHARE = {"squares": 0.8, "logistic": 0.2}


class PooledScreen(Screen):
    """The equation must pass on the selection rows; a part may instead pay for the search on all rows."""

    __slots__ = ()

    def evidence(self, expression: Sum, split: Split, selection: Rows, failed: int) -> list[Evidence]:
        trial = self.trial._replace(searched=False)
        pooled = trial.of_terms(expression, _unblocked(self.weighted(expression, split.rows)))
        held_out = pooled if split.whole else trial.of_terms(expression, _unblocked(selection))
        of_terms, of_columns = _serial_inflation(expression, split.rows, trial.loss)
        choices, family = math.log(split.rows.X.shape[1]), len(pooled) + failed

        def combined(on_all: float, on_selection: float, nats: float, inflation: float) -> float:
            on_all, on_selection = ndtr(
                ndtri(np.maximum([on_all, on_selection], 1e-300)) / math.sqrt(inflation)
            )
            # Either sign of exp(nats) parts could stand here. The correction pays for `family` of them.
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
        p_value = self.trial.overall(expression, selection)
        if selection.serial and not self.trial.searched:
            count, share = len(selection.y), FORWARD_SHARE[self.trial.loss]
            design = np.column_stack([selection.y, np.ones(count)])
            reverse = selection._replace(X=design, y=evaluate(expression, selection.X), weights=None)
            backward = p_values(reverse, np.zeros(1, dtype=int), np.zeros((count, 1)), "squares")[0]
            p_value = min(p_value / share, float(backward) / (1 - share))
        return p_value / OVERALL_SHARE


def _unblocked(rows: Rows) -> Rows:
    return Rows(rows.X, rows.y, rows.weights) if rows.serial else rows


def _serial_inflation(expression: Sum, rows: Rows, loss: Loss) -> tuple[list[float], dict[int, float]]:
    """The design effect of a series on the test of each term, and of each column."""
    terms, used = varying(expression), expression.columns()
    if not rows.serial:
        return [1.0] * len(terms), dict.fromkeys(used, 1.0)
    X, y = rows.X[:SERIAL_ROWS], rows.y[:SERIAL_ROWS]
    fitted = evaluate(expression, X)
    # A term is tested through the part of it that the others do not hold.
    design = standardised(values([*map(bare, terms)], X))
    novel = design @ np.linalg.pinv(design.T @ design, hermitian=True)
    residual = y - (expit(fitted) if loss == "logistic" else fitted)
    effects = design_effects(residual, np.column_stack([novel, X[:, used]]), rows).tolist()
    return effects[: len(terms)], dict(zip(used, effects[len(terms) :], strict=True))
