"""How a response scatters around an equation: all that differs between kinds of target."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy.special import expit, logit

from lawsmith import _core
from lawsmith.split.rows import Rows

if TYPE_CHECKING:
    from lawsmith.fit.uncertainty import Spread

#: Rows and a likelihood, as the core takes them.
Objective = tuple[np.ndarray, np.ndarray, np.ndarray | None, Any]


class Noise(NamedTuple):
    """Noise of variance `additive**2 + (proportional * value)**2`, for a row of weight one."""

    additive: float
    proportional: float
    #: Each row's weight over its variance; zero for gross errors and where the fit is undefined.
    weights: np.ndarray
    outliers: np.ndarray
    #: What least squares should fit with those weights, where that is not the target.
    response: np.ndarray | None = None
    #: Whether its size was estimated from the residuals. A probability or a count fixes its own variance.
    has_scale: bool = True

    def working(self, rows: Rows) -> Rows:
        """The weighted rows that stand for the likelihood near the fit."""
        return rows._replace(y=rows.y if self.response is None else self.response, weights=self.weights)


class Accuracy(NamedTuple):
    """How well an equation predicts some rows."""

    #: R², or the share of rows that are classified rightly.
    value: float
    #: The root mean square error, or the mean log loss.
    error: float


class Likelihood(ABC):
    #: Its name in the core and in saved models, and the kind of problem for scorers and selectors.
    name: str
    problem_type: str
    #: Whether the equation predicts the target itself, and the core's likelihood for its `Noise.working`
    #: rows.
    is_regression: bool
    working: str
    #: Whether those rows are the likelihood itself, and whether the ratio of two likelihoods is a test.
    is_squares = has_likelihood_ratio = True
    #: Whether only the ratios of the rows' weights mean anything.
    relative_weights = True
    #: The user's column that sets each row's weight.
    column: str | None = None
    #: The degrees of freedom of the noise's own tails.
    tail_freedom = math.inf
    #: What users are told that the two parts of an `Accuracy` are.
    fit_name = "R²"
    error_name: str

    @property
    def core(self) -> Any:
        """The likelihood as the core's searches and scores take it."""
        return self.name

    @property
    def per(self) -> str | None:
        """The user's column that the equation's value is multiplied by."""
        return None

    def observed(
        self, y: np.ndarray, column: np.ndarray | None
    ) -> tuple[Likelihood, np.ndarray, np.ndarray | None]:
        """Check the target and the likelihood's `column`. Returns what is fitted, and any weights."""
        return self, y, None

    def unit(self, target_unit: Any) -> Any:
        """The unit of the equation's value."""
        return target_unit

    def weights_of(self, column: np.ndarray | None) -> np.ndarray | float:
        """The weights of new rows."""
        return 1.0

    def normalised(self, weights: np.ndarray | None) -> np.ndarray | None:
        return weights / weights.mean() if weights is not None and self.relative_weights else weights

    def objective(self, rows: Rows, noise: Noise) -> Objective:
        """What constants are fitted to, given the noise around an equation near the best."""
        return rows.X, self.response(rows), noise.weights, self.working

    def tested(self, rows: Rows, noise: Noise) -> Objective:
        """An objective whose differences, over the dispersion, are chi-squared."""
        return (
            self.objective(rows, noise)
            if self.has_likelihood_ratio
            else noise.working(rows).for_core("normal")
        )

    def interval(
        self, spread: Spread, values: np.ndarray, error: np.ndarray, weights: np.ndarray | float, level: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """The bounds of new responses around `values`, which have the standard errors `error`."""
        reach = spread.reach(values, error, level, weights, self.tail_freedom)
        return values - reach, values + reach

    @abstractmethod
    def mean(self, values: np.ndarray) -> np.ndarray:
        """The expected response where the equation has these values."""

    @abstractmethod
    def constant(self, rows: Rows) -> float:
        """The best equation without terms."""

    @abstractmethod
    def response(self, rows: Rows) -> np.ndarray:
        """The target that constants are fitted to."""

    @abstractmethod
    def noise(self, rows: Rows, values: np.ndarray) -> Noise:
        """The most likely noise around `values`, and the rows that lie too far out to be noise."""

    @abstractmethod
    def informative_rows(self, y: np.ndarray) -> int:
        """How many measurements the rows are worth to a test."""

    @abstractmethod
    def accuracy(self, values: np.ndarray, y: np.ndarray, shares: np.ndarray, within: float) -> Accuracy:
        """For rows whose `shares` sum to one. If they are averages, single rows vary `within` them."""

    def linearise(
        self, values: np.ndarray, y: np.ndarray, weights: np.ndarray | None
    ) -> tuple[float, np.ndarray, np.ndarray]:
        """The deviance, and the root weights and weighted residuals of a least-squares step."""
        return _core.linearise(
            self.working, values, y, np.ones(len(y)) if weights is None else np.sqrt(weights)
        )

    def dispersion(self, loss: float, freedom: float) -> float:
        """What the loss is divided by to make it a deviance."""
        return loss / max(freedom, 1) if self.is_regression else 1.0


class Normal(Likelihood):
    """Measurements, with noise that may grow with their size."""

    name = working = "normal"
    problem_type, is_regression, error_name = "regression", True, "RMSE"

    def mean(self, values: np.ndarray) -> np.ndarray:
        return values

    def constant(self, rows: Rows) -> float:
        return float(np.average(rows.y, weights=rows.weights) if np.ptp(rows.y) else rows.y[0])

    def response(self, rows: Rows) -> np.ndarray:
        return rows.y

    def noise(self, rows: Rows, values: np.ndarray) -> Noise:
        additive, proportional, outliers = _core.fit_noise(rows.y, values, rows.weights)
        precision = np.multiply(values, proportional, dtype=np.float64)
        np.square(precision, out=precision)
        precision += additive**2 or 1.0
        np.divide(1.0 if rows.weights is None else rows.weights, precision, out=precision)
        precision[np.isnan(precision)] = 0.0
        precision[outliers] = 0.0
        return Noise(additive, proportional, precision, np.array(outliers, dtype=np.intp))

    def informative_rows(self, y: np.ndarray) -> int:
        return len(y)

    def accuracy(self, values: np.ndarray, y: np.ndarray, shares: np.ndarray, within: float) -> Accuracy:
        # A dot product would leave BLAS's threads spinning.
        error, spread = (within + (shares * (y - guess) ** 2).sum() for guess in (values, (shares * y).sum()))
        return Accuracy(float(1 - error / spread) if spread > 0 else 1.0, math.sqrt(error))


class Logistic(Likelihood):
    """One class against the rest, with the equation as its log-odds."""

    name = working = "logistic"
    problem_type, is_regression, error_name = "classification", False, "log loss"

    def mean(self, values: np.ndarray) -> np.ndarray:
        return expit(values)

    def constant(self, rows: Rows) -> float:
        return float(logit(np.clip(np.average(rows.y, weights=rows.weights), 1e-9, 1 - 1e-9)))

    def response(self, rows: Rows) -> np.ndarray:
        """Doubting one label in all keeps the log-odds of separable classes finite."""
        return rows.y + (np.average(rows.y, weights=rows.weights) - rows.y) / len(rows.y)

    def noise(self, rows: Rows, values: np.ndarray) -> Noise:
        weights = np.ones(len(values)) if rows.weights is None else rows.weights
        return Noise(0.0, 0.0, weights, np.empty(0, dtype=np.intp), has_scale=False)

    def informative_rows(self, y: np.ndarray) -> int:
        """The rarer class sets the power of a test."""
        return 2 * int(min(y.sum(), len(y) - y.sum()))

    def accuracy(self, values: np.ndarray, y: np.ndarray, shares: np.ndarray, within: float) -> Accuracy:
        return Accuracy(float(shares @ (values * (2 * y - 1) > 0)), self.linearise(values, y, shares)[0] / 2)


NORMAL, LOGISTIC = Normal(), Logistic()
LIKELIHOODS = {one.name: one for one in (NORMAL, LOGISTIC)}
