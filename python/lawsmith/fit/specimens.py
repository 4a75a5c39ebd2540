"""One equation for several specimens, each with its own value of some constants."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, fdtrc

from lawsmith import _core
from lawsmith.expression.tree import Sum
from lawsmith.fit.constraints import Constraints
from lawsmith.fit.likelihood import Likelihood, Noise, Objective
from lawsmith.fit.uncertainty import inverse_root
from lawsmith.split.rows import Rows

# A constant varies if sharing it is rejected at this level, which is the usual one for a test of homogeneity:
# sharing a constant wrongly biases the others, and letting it vary needlessly only widens their intervals.
LEVEL = 0.1
# Rounds of reweighting. The weights then change the constants by far less than their errors.
ROUNDS = 3
# With fewer degrees of freedom than this left, the choice starts from no constant varying instead of all.
LEAST_FREEDOM = 3
# Among this many specimens, a constant whose estimates scatter by this many times their variance plainly
# varies.
MANY = 50
PLAIN_EXCESS = 3.0
# The median of a squared standard normal.
MEDIAN_SQUARE = 0.455
# So many specimens show how far an unseen one may lie from the typical curve.
SPREAD_SPECIMENS = 200


@dataclass(frozen=True, eq=False)
class Specimens:
    """The constants of each specimen, in the order of the equation's `free_constants()`."""

    #: The user's column of labels.
    column: str
    labels: tuple[str, ...]
    values: np.ndarray
    #: Of shape (specimens, constants, constants).
    covariances: np.ndarray
    varies: tuple[bool, ...]
    #: For each constant, that all specimens share it.
    p_values: tuple[float, ...]

    @cached_property
    def positions(self) -> dict[str, int]:
        return {label: index for index, label in enumerate(self.labels)}

    def band(
        self, typical: Sum, X: np.ndarray, codes: np.ndarray, errors: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's value and, if wanted, its standard error. A code of -1 gets the `typical` constants."""
        table, order = np.vstack([typical.free_constants(), self.values]), np.argsort(codes, kind="stable")
        columns = typical.columns()
        packed = typical.map(column=columns.index)
        found, slopes = evaluate_each(
            packed, X[:, columns][order], edges_of(codes + 1, len(table)), table, errors
        )
        values, variances = np.empty(len(X)), np.zeros(len(X))
        values[order] = found
        if errors:
            covariances = self.covariances[codes[order]]
            variances[order] = np.einsum("ij,ijk,ik->i", slopes, covariances, slopes)
            if (unseen := codes < 0).any():
                variances[unseen] = self._between(typical, X[unseen], values[unseen])
        return values, np.sqrt(np.maximum(variances, 0.0))

    def _between(self, typical: Sum, X: np.ndarray, values: np.ndarray) -> np.ndarray:
        """The variance of a new specimen's curve around the typical one."""
        some, count = self.values[:: len(self.values) // SPREAD_SPECIMENS + 1], len(self.values)
        squares = sum(
            (_core.evaluate(typical.with_free_values(one), X, 1) - values) ** 2 for one in some.tolist()
        )
        return np.asarray(squares) / len(some) * (count + 1) / (count - 1)


def edges_of(codes: np.ndarray, count: int) -> list[int]:
    """Where each code's rows start once the rows are sorted by code, and where the last end."""
    return [0, *np.bincount(codes, minlength=count).cumsum().tolist()]


def evaluate_each(
    expression: Sum,
    X: np.ndarray,
    edges: list[int],
    values: np.ndarray,
    with_slopes: bool = False,
    threads: int = 1,
) -> tuple[np.ndarray, np.ndarray]:
    fitted, slopes = _core.evaluate_specimens(expression, X, edges, values.ravel(), with_slopes, threads)
    return fitted, slopes.reshape(len(X) * with_slopes, values.shape[1])


def informations(slopes: np.ndarray, edges: list[int]) -> np.ndarray:
    """J'J of each specimen's rows, of which it has at least one."""
    starts, size = np.array(edges[:-1]), slopes.shape[1]
    information = np.empty((len(starts), size, size))
    with np.errstate(over="ignore", invalid="ignore"):
        for i, j in zip(*np.triu_indices(size), strict=True):
            information[:, i, j] = information[:, j, i] = np.add.reduceat(slopes[:, i] * slopes[:, j], starts)
    return np.nan_to_num(information, copy=False, posinf=1e300, neginf=-1e300)


class SpecimenFit(NamedTuple):
    varies: tuple[bool, ...]
    #: A row of constants for each specimen.
    values: np.ndarray
    loss: float
    #: The value on each row, once the noise is known.
    fitted: np.ndarray | None = None

    def toggled(self, index: int) -> tuple[bool, ...]:
        """`varies`, with the opposite choice for one constant."""
        return tuple(one != (place == index) for place, one in enumerate(self.varies))

    @property
    def spent(self) -> int:
        """The number of fitted constants."""
        return len(self.varies) + (len(self.values) - 1) * sum(self.varies)


class BySpecimen(NamedTuple):
    """A formula whose free constants all have names, and rows in the order of their specimens.

    The rows and the constraints have only the columns that the formula reads.
    """

    expression: Sum
    rows: Rows
    edges: list[int]
    likelihood: Likelihood
    constraints: Constraints
    threads: int

    def fit(
        self, varies: tuple[bool, ...], start: np.ndarray, objective: Objective, restart: bool = False
    ) -> SpecimenFit:
        """A shared constant starts from its median."""
        start = start if all(varies) else np.where(varies, start, np.median(start, axis=0))
        model = self.expression, varies, self.constraints.core
        values, losses = _core.fit_specimens(
            model, objective, self.edges, start.ravel(), restart, self.threads
        )
        return SpecimenFit(varies, values.reshape(start.shape), float(losses.sum()))

    def values(self, fit: SpecimenFit) -> np.ndarray:
        if fit.fitted is not None:
            return fit.fitted
        return evaluate_each(self.expression, self.rows.X, self.edges, fit.values, False, self.threads)[0]

    def with_noise(
        self, varies: tuple[bool, ...], start: np.ndarray | None = None
    ) -> tuple[SpecimenFit, Noise]:
        """Fitted under its own noise, from `start` or else from the formula's constants and new starts."""
        rows, likelihood, is_first = self.rows, self.likelihood, start is None
        if start is None:
            start = np.tile(self.expression.free_constants(), (len(self.edges) - 1, 1))
            fit = self.fit(varies, start, rows.for_core("normal"), restart=True)
        else:
            fit = SpecimenFit(varies, start, math.inf)
        noise = likelihood.noise(rows, fitted := self.values(fit))
        for _ in range(ROUNDS):
            if is_first and likelihood.is_squares and not (noise.proportional or len(noise.outliers)):
                break
            fit, is_first = self.fit(varies, fit.values, likelihood.objective(rows, noise)), True
            noise = likelihood.noise(rows, fitted := self.values(fit))
        working = noise.working(rows)
        loss = likelihood.linearise(fitted, working.y, working.weights)[0]
        return fit._replace(loss=loss if math.isfinite(fit.loss + loss) else math.inf, fitted=fitted), noise

    def widest(self) -> tuple[bool, ...]:
        """Every constant, or none if the rows are too few for that."""
        size = len(self.expression.free_constants())
        return (len(self.rows.y) - (len(self.edges) - 1) * size >= LEAST_FREEDOM,) * size

    def freedom(self, fit: SpecimenFit, noise: Noise) -> int:
        return int(np.count_nonzero(noise.weights)) - fit.spent

    def covariances(self, fit: SpecimenFit, noise: Noise) -> np.ndarray:
        """Each specimen's block of the inverse of the block-arrow information."""
        slopes = evaluate_each(self.expression, self.rows.X, self.edges, fit.values, True, self.threads)[1]
        size, information = (
            slopes.shape[1],
            informations(slopes * np.sqrt(noise.weights)[:, None], self.edges),
        )
        own, shared = np.flatnonzero(fit.varies), np.flatnonzero(~np.array(fit.varies))
        inverse = _inverses(information[:, own[:, None], own])
        follows = inverse @ information[:, own[:, None], shared]
        rest = information[:, shared[:, None], shared] - information[:, shared[:, None], own] @ follows
        response = np.zeros((len(information), size, len(shared)))
        response[:, shared], response[:, own] = np.eye(len(shared)), -follows
        root = response @ inverse_root(rest.sum(axis=0))
        covariances = root @ root.transpose(0, 2, 1)
        covariances[:, own[:, None], own] += inverse
        return covariances * (fit.loss / max(self.freedom(fit, noise), 1) if noise.has_scale else 1.0)

    def p_value(self, wider: SpecimenFit, narrower: SpecimenFit, noise: Noise, more: int = 0) -> float:
        """The F test of two nested fits under the same weights.

        It is chi-squared if the noise has a known size. The wider fit has `more` constants, if that is given.
        """
        more, freedom = more or wider.spent - narrower.spent, self.freedom(wider, noise)
        gain = max(narrower.loss - wider.loss, 0.0)
        if more < 1 or freedom < 1 or not math.isfinite(wider.loss):
            return 1.0
        if not noise.has_scale:
            return float(chdtrc(more, gain))
        # The optimiser leaves this much of an exact fit's signal.
        floor = 1e-20 * float(np.einsum("i,i,i", noise.weights, self.rows.y, self.rows.y))
        return float(fdtrc(more, freedom, gain / more / ((wider.loss + floor) / freedom)))

    def chosen(
        self, fit: SpecimenFit, noise: Noise, covariances: np.ndarray, *, stepwise: bool
    ) -> tuple[SpecimenFit, Noise, tuple[float, ...]]:
        """The p-value that each constant is shared. If `stepwise`, those below `LEVEL` vary."""
        objective, first, seen = self.likelihood.tested(self.rows, noise), fit, {fit.varies}
        plain = _plainly_varying(fit, covariances)
        if not all(plain):
            fit = self.fit(fit.varies, fit.values, objective)
        while True:
            others, p = {}, [0.0] * len(plain)
            for index in (index for index, varies in enumerate(plain) if not varies):
                varies = fit.toggled(index)
                others[index] = other = self.fit(varies, fit.values, objective)
                p[index] = self.p_value(*((other, fit) if varies[index] else (fit, other)), noise)
            due = [i for i in others if (p[i] > LEVEL) == fit.varies[i] and others[i].varies not in seen]
            if not (stepwise and due):
                break
            fit = others[max(due, key=lambda i: p[i] if fit.varies[i] else -p[i])]
            seen.add(fit.varies)
        final = (first, noise) if fit.varies == first.varies else self.with_noise(fit.varies, fit.values)
        return *final, tuple(p)


def _plainly_varying(fit: SpecimenFit, covariances: np.ndarray) -> list[bool]:
    """Cochran's test, which spares a fit of thousands of specimens where its outcome is certain."""
    if len(fit.values) < MANY:
        return [False] * len(fit.varies)
    variances = np.einsum("ijj->ij", covariances) + np.finfo(float).tiny
    with np.errstate(over="ignore"):
        squares = (fit.values - np.median(fit.values, axis=0)) ** 2 / variances
    return (np.median(squares, axis=0) > PLAIN_EXCESS * MEDIAN_SQUARE).tolist()


def _inverses(information: np.ndarray) -> np.ndarray:
    """Of a stack of matrices. A direction that a specimen's rows leave open gets a vast variance."""
    scales = np.sqrt(np.einsum("ijj->ij", information))
    shrink = 1 / np.where(scales > 1e-120, scales, 1.0)
    shrink = shrink[:, :, None] * shrink[:, None, :]
    return (
        np.linalg.inv(np.clip(np.nan_to_num(information * shrink), -1, 1) + 1e-14 * np.eye(len(scales.T)))
        * shrink
    )
