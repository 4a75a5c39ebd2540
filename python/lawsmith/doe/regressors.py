"""Regressors that give one model: the whole of it, or what backward elimination leaves."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from lawsmith.doe import effects as candidate_effects
from lawsmith.doe.base import RegressionMixin
from lawsmith.doe.factors import Factor
from lawsmith.doe.fit import Fit
from lawsmith.doe.fitting import fit_rotated, saturation
from lawsmith.doe.heredity import check_mode, parents_of
from lawsmith.doe.model import MAX_COLUMNS, polynomial, richest_orders, rsm_terms
from lawsmith.doe.rotation import Rotated, independent_columns, rotate, spanned_columns

# The default model of the elimination leaves at least this share of the runs to estimate the error.
ERROR_SHARE = 0.25


class SimpleRegressor(RegressionMixin):
    """Fits every term of the model, which by default holds the main effects.

    A term that the earlier ones span is left out and listed in `aliases_`. See `RegressionMixin` for the
    parameters.

    Examples
    --------
    >>> runs = {"time": [10, 20, 10, 20], "dose": [1, 1, 3, 3]}
    >>> SimpleRegressor().fit(runs, [5.1, 6.9, 7.9, 10.1]).formula()
    'y = 1.5 + 0.2*time + 1.5*dose'
    """

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        data, intercept = rotate(X, y, self.Zs_), self.effects_.intercept
        terms = _estimable(data, intercept)
        self._adopt(terms, fit_rotated(data, terms, terms == intercept))


class PValueDropRegressor(RegressionMixin):
    """Drops the effect with the largest p-value, until all that may be dropped are significant.

    The default model is the richest of a response surface, two-factor interactions and main effects that
    leaves a quarter of the runs for the error. See `RegressionMixin` for the first three parameters.

    Parameters
    ----------
    threshold
        An effect stays if its p-value is at most this.
    dependencies
        Entry [i, j] says that column i has column j as a parent. By default it follows from the model.
    mode
        "weak" keeps a parent of each effect that stays, and "strong" all its parents. None keeps none.
    """

    def __init__(
        self,
        factors: Sequence[Factor] = (),
        Y2X: candidate_effects.Y2X | None = None,
        random_effects: Sequence[str] = (),
        *,
        threshold: float = 0.05,
        dependencies: Any = None,
        mode: str | None = None,
    ) -> None:
        super().__init__(factors, Y2X, random_effects)
        self.threshold = threshold
        self.dependencies = dependencies
        self.mode = mode

    def _default_orders(self, Y: np.ndarray) -> list[str]:
        most = min((1 - ERROR_SHARE) * len(Y), MAX_COLUMNS)
        if Y.shape[1] * len(self._factors) / 4 <= most:
            for orders in richest_orders(self._factors, Y), ["tfi"] * len(self._factors):
                if len(polynomial(rsm_terms(orders), self._factors).terms) <= most:
                    return orders
        return super()._default_orders(Y)

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        check_mode(self.mode)
        if not 0 <= self.threshold <= 1:
            raise ValueError(f"threshold is a p-value between 0 and 1, not {self.threshold!r}.")
        intercept, owners = self.effects_.intercept, np.array(self.effects_.owners)
        parents = parents_of(self.effects_, self.dependencies)
        data = rotate(X, y, self.Zs_)
        terms = _estimable(data, intercept)
        # Pooling the smallest effects of a saturated model would make all the others look significant.
        saturated, p_values = len(terms) == len(y), None
        while True:
            fit = fit_rotated(data, terms, terms == intercept)
            if p_values is None or not saturated:
                p_values = self._p_values(fit, owners[terms])
            present = set(owners[terms].tolist())
            droppable = present.intersection(p_values) - self._needed(present, parents)
            worst = max(sorted(droppable), key=p_values.__getitem__, default=None)
            if worst is None or p_values[worst] <= self.threshold:
                return self._adopt(terms, fit)
            terms = terms[owners[terms] != worst]

    def _p_values(self, fit: Fit, owners: np.ndarray) -> dict[int, float]:
        p_values = dict(zip(owners.tolist(), fit.pvalues.tolist(), strict=True))
        for effect in np.flatnonzero(np.bincount(owners) > 1).tolist() if len(p_values) < len(owners) else ():
            p_values[effect] = fit.test_jointly(np.flatnonzero(owners == effect).tolist()).p
        del p_values[self.effects_.owners[self.effects_.intercept]]
        if untested := [self.effects_.names[effect] for effect, p in p_values.items() if math.isnan(p)]:
            raise ValueError(
                f"{untested[0]} cannot be tested: the model uses up the groups of the random effects. "
                "Give it fewer terms, or let SamsRegressor choose among them."
            )
        return p_values

    def _needed(self, present: set[int], parents: list[list[int]]) -> set[int]:
        """The effects that heredity keeps for the sake of others."""
        if self.mode is None:
            return set()
        families = [present.intersection(parents[effect]) for effect in present if parents[effect]]
        return set().union(*(own for own in families if self.mode == "strong" or len(own) == 1))


def _estimable(data: Rotated, intercept: int) -> np.ndarray:
    """The intercept, and each column that those before it do not span."""
    X = data.X
    order = np.argsort(np.arange(X.shape[1]) != intercept, kind="stable")
    terms = np.sort(order[independent_columns(X[:, order])])
    # With as many terms as runs every column is spanned, and only plain repeats are true aliases.
    if len(terms) == data.runs and any(len(parts) > 1 for parts in spanned_columns(X, terms).values()):
        raise saturation(data.runs)
    return terms
