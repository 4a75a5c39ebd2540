"""The likelihoods that a user can state. Under each, the equation predicts the target itself."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from lawsmith import _core
from lawsmith.expression.parse import parse
from lawsmith.expression.tree import Sum
from lawsmith.fit.likelihood import Accuracy, Noise, Normal, Objective
from lawsmith.split.rows import Rows

if TYPE_CHECKING:
    from lawsmith.fit.uncertainty import Spread

# The core's Student likelihood has these degrees of freedom.
STUDENT_FREEDOM = 4
# An expected count or share is at least this far from the edge of its range.
EDGE = 1e-12


@dataclass(frozen=True)
class Stated(Normal):
    """The core estimates the noise. No row is a gross error, since the user has said how far rows stray."""

    #: The column of each row's standard deviation, exposure or trials.
    column: str | None = None

    def noise(self, rows: Rows, values: np.ndarray) -> Noise:
        used = np.isfinite(values) if rows.weights is None else np.isfinite(values) & (rows.weights > 0)
        given = np.ones(len(values)) if rows.weights is None else np.sqrt(rows.weights)
        weights, response = np.zeros(len(values)), rows.y.copy()
        if not used.any():
            return Noise(1.0, 0.0, weights, np.empty(0, np.intp))
        _, (additive, proportional, has_scale), roots, working = _core.scatter(
            self.core, values[used], rows.y[used], given[used]
        )
        weights[used] = roots * roots
        if working is not None:
            response[used] = working
        own = None if working is None else response
        return Noise(additive, proportional, weights, np.empty(0, np.intp), own, has_scale)


class Additive(Stated):
    """Plain least squares."""

    name = "additive"


class Proportional(Stated):
    """Least squares with a standard deviation in proportion to the prediction."""

    name = "proportional"


@dataclass(frozen=True)
class Known(Stated):
    """Least squares with each row's standard deviation given."""

    name, relative_weights = "known", False
    #: The mean variance, for a new row that does not give its own.
    variance: float = 1.0

    def weights_of(self, column: np.ndarray | None) -> np.ndarray | float:
        return 1 / (self.variance if column is None else np.where(column > 0, column**2, self.variance))

    def observed(self, y: np.ndarray, column: np.ndarray | None) -> tuple[Known, np.ndarray, np.ndarray]:
        assert column is not None
        _refuse(
            column, column <= 0, f"Column {self.column!r} holds standard deviations, which are above zero"
        )
        return replace(self, variance=float(np.mean(column**2))), y, column**-2.0


class Discrete(Stated):
    """The target over its row's exposure or trials is fitted, with that number as the weight."""

    is_squares, relative_weights = False, False

    def weights_of(self, column: np.ndarray | None) -> np.ndarray | float:
        return 1.0 if column is None else column

    def unit(self, target_unit: Any) -> Any:
        """A count is never converted, and the unit of a rate is left open."""
        return None

    def observed(
        self, y: np.ndarray, column: np.ndarray | None
    ) -> tuple[Stated, np.ndarray, np.ndarray | None]:
        _refuse(y, y < 0, f"The target holds {self.name}, which cannot be negative")
        if column is not None:
            _refuse(column, column <= 0, f"Column {self.column!r} must be above zero")
        return self, y if column is None else y / column, column

    @property
    def per(self) -> str | None:
        return self.column


class Counts(Discrete):
    """Poisson counts, or negative binomial ones if they are overdispersed."""

    name = "counts"

    @property
    def core(self) -> Any:
        return self.name, 0.0

    def objective(self, rows: Rows, noise: Noise) -> Objective:
        return rows.for_core((self.name, noise.proportional**2))

    def interval(
        self, spread: Spread, values: np.ndarray, error: np.ndarray, weights: np.ndarray | float, level: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """A negative binomial with the count's variance, to which the equation's own error adds."""
        from scipy.stats import nbinom

        mean = np.maximum(values * weights, EDGE)
        excess = (spread.proportional * mean) ** 2 + (error * weights * spread.widening(level)) ** 2
        excess = np.maximum(excess, 1e-9 * mean)
        low, high = (nbinom.ppf(tail, mean**2 / excess, mean / (mean + excess)) for tail in _tails(level))
        return low / weights, high / weights


@dataclass(frozen=True)
class Shares(Discrete):
    """Binomial or beta-like shares, whose variance is in proportion to `p*(1 - p)`."""

    name = "shares"
    #: Whether a share of unknown trials is sometimes 0 or 1, as no beta distribution's is.
    reaches_ends: bool = False

    @property
    def core(self) -> Any:
        return "shares" if self.column is None else "trials"

    def observed(
        self, y: np.ndarray, column: np.ndarray | None
    ) -> tuple[Stated, np.ndarray, np.ndarray | None]:
        if column is None:
            _refuse(
                y, y > 1, "Shares run from 0 to 1. Divide percentages by 100, or name the column of trials"
            )
        else:
            _refuse(y, y > column, f"Successes cannot exceed the trials in {self.column!r}")
        return Discrete.observed(replace(self, reaches_ends=bool(np.isin(y, (0, 1)).any())), y, column)

    def objective(self, rows: Rows, noise: Noise) -> Objective:
        weights = np.ones(len(rows.y)) if rows.weights is None else rows.weights
        return rows._replace(weights=weights / noise.additive**2).for_core(self.core)

    def interval(
        self, spread: Spread, values: np.ndarray, error: np.ndarray, weights: np.ndarray | float, level: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """A binomial or a beta distribution with the share's variance, to which the equation's error adds."""
        from scipy.stats import beta, binom

        mean = np.clip(values, EDGE, 1 - EDGE)
        binomial = mean * (1 - mean)
        variance = (binomial * spread.additive**2 / weights + error**2) * spread.widening(level) ** 2
        trials = np.maximum(binomial / variance, 1 + 1e-3)
        low, high = (binom.ppf(q, np.round(trials), mean) / np.round(trials) for q in _tails(level))
        if self.column is not None:
            return np.round(low * weights) / weights, np.round(high * weights) / weights
        least, most = (beta.ppf(q, mean * (trials - 1), (1 - mean) * (trials - 1)) for q in _tails(level))
        return (np.minimum(least, low), np.maximum(most, high)) if self.reaches_ends else (least, most)


class Robust(Stated):
    """A loss that is no likelihood with a variance. Tests and errors use its pseudo-observations."""

    is_squares, has_likelihood_ratio = False, False
    fit_name, error_name = "pseudo-R²", "mean loss"

    def objective(self, rows: Rows, noise: Noise) -> Objective:
        return rows.for_core(self.core)

    def accuracy(self, values: np.ndarray, y: np.ndarray, shares: np.ndarray, within: float) -> Accuracy:
        """The mean loss, and the share that it saves of the best constant's."""
        roots = np.sqrt(shares)
        guesses = (values, *(np.full(len(y), one) for one in (shares @ y, *np.quantile(y, self._levels()))))
        own, *constants = (_core.linearise(self.core, guess, y, roots)[0] for guess in guesses)
        least = np.nanmin(constants)
        return Accuracy(float(1 - own / least) if least > 0 else 1.0, own)

    def _levels(self) -> Sequence[float]:
        """The quantiles of the target among which the best constant lies."""
        return np.linspace(0.1, 0.9, 9).tolist()


class Heavy(Robust):
    """Student's t, under which rows that lie far out have little say."""

    name, tail_freedom = "heavy", STUDENT_FREEDOM
    error_name = "median error"

    def accuracy(self, values: np.ndarray, y: np.ndarray, shares: np.ndarray, within: float) -> Accuracy:
        """By medians, since a few rows would decide any mean."""
        own, least = (float(np.median(np.abs(y - guess)[shares > 0])) for guess in (values, np.median(y)))
        return Accuracy(1 - (own / least) ** 2 if least > 0 else 1.0, own)

    @property
    def core(self) -> Any:
        return self.name, 1.0

    def objective(self, rows: Rows, noise: Noise) -> Objective:
        return rows.for_core((self.name, noise.additive))


@dataclass(frozen=True)
class Quantile(Robust):
    name = "quantile"
    level: float = 0.5

    @property
    def core(self) -> Any:
        return self.name, self.level

    def _levels(self) -> Sequence[float]:
        return [self.level]


@dataclass(frozen=True)
class OwnLoss(Robust):
    """A formula in `observed` and `predicted`."""

    name = "own"
    formula: str = ""

    @cached_property
    def _expression(self) -> Sum:
        loss = parse(self.formula, ["observed", "predicted"], constants=False, exact=True).expression
        if loss.columns() != [0, 1]:
            raise ValueError(f"loss must read both observed and predicted, and {self.formula!r} does not.")
        return loss

    @property
    def core(self) -> Any:
        return self.name, self._expression

    def observed(self, y: np.ndarray, column: np.ndarray | None) -> tuple[Stated, np.ndarray, None]:
        """Refuse a loss that is undefined, or that rewards a wrong prediction, near the rows."""
        some = y[:: len(y) // 1000 + 1]
        for guess in (some + 0.1 * (some.mean() - some), np.full(len(some), some.mean())):
            loss = _core.linearise(self.core, guess, some, np.ones(len(some)))[0]
            if not math.isfinite(loss):
                raise ValueError(f"loss={self.formula!r} is undefined for some of the target's values.")
            if loss <= 0 < np.ptp(some):
                raise ValueError(f"loss={self.formula!r} must be least where predicted equals observed.")
        return self, y, None


def _tails(level: float) -> tuple[float, float]:
    return (1 - level) / 2, (1 + level) / 2


def _refuse(values: np.ndarray, faulty: np.ndarray, rule: str) -> None:
    if faulty.any():
        raise ValueError(f"{rule}: it has {values[faulty][0]:g}.")


STATED: dict[str, type[Stated]] = {
    kind.name: kind for kind in (Additive, Proportional, Known, Counts, Shares, Heavy, Quantile, OwnLoss)
}
