"""The fit of one model, and tests of its coefficients after Kenward and Roger (1997).

Without random effects these are the ordinary t and F tests.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import fdtrc

from lawsmith.doe.rotation import ALIASED


class Test(NamedTuple):
    """An F test, or an array of them. NaN where the design cannot test the hypothesis."""

    F: Any
    df: Any
    p: Any


@dataclass(frozen=True, eq=False)
class Fit:
    """A fitted model, in the units of the `X` and `y` that it was given. Aliased terms get zero."""

    params: np.ndarray
    #: The residual variance, and that of each random effect (NaN if the design cannot show it).
    scale: float
    vcomp: np.ndarray
    #: "least squares", "REML", or "Lenth" for a saturated model.
    method: str
    #: The covariance of `params`, widened for the uncertainty of the variances, and as it is without.
    covariance: np.ndarray
    plain_covariance: np.ndarray
    #: The derivative of the latter by each variance, and the covariance of the variances.
    slopes: np.ndarray
    variance_covariance: np.ndarray
    #: Its derivative along each change in the variances that the data cannot show.
    hidden_slopes: np.ndarray

    @property
    def k_fe(self) -> int:
        """The number of fixed effects."""
        return len(self.params)

    @property
    def bse(self) -> np.ndarray:
        return self.standard_errors(np.eye(self.k_fe))

    @property
    def pvalues(self) -> np.ndarray:
        return self.test_each(np.eye(self.k_fe)).p

    def padded(self, positions: np.ndarray, count: int) -> Fit:
        """The fit with its coefficients at `positions` among `count`, and the others fixed at zero."""
        if count == self.k_fe:
            return self
        place = np.eye(count)[:, positions]
        names = ("covariance", "plain_covariance", "slopes", "hidden_slopes")
        matrices: dict[str, Any] = {name: place @ getattr(self, name) @ place.T for name in names}
        return replace(self, params=place @ self.params, **matrices)

    def standard_errors(self, contrasts: np.ndarray) -> np.ndarray:
        """The standard error of each row's combination of the coefficients."""
        variances = _forms(contrasts, self.covariance)
        if not len(self.hidden_slopes):
            return np.sqrt(variances)
        hidden = np.abs(_forms(contrasts, self.hidden_slopes)).sum(axis=0) * self.scale
        return np.sqrt(np.where(hidden > ALIASED * variances, np.nan, variances))

    def test_each(self, contrasts: np.ndarray) -> Test:
        """Test each row's combination of the coefficients against zero."""
        with np.errstate(divide="ignore", invalid="ignore"):
            F = (contrasts @ self.params / self.standard_errors(contrasts)) ** 2
            slopes = _forms(contrasts, self.slopes) / _forms(contrasts, self.plain_covariance)
            df = np.where(np.isnan(F), np.nan, 2 / _forms(slopes.T, self.variance_covariance))
        return Test(F, df, fdtrc(1, df, F))

    def test_jointly(self, positions: list[int]) -> Test:
        """Test whether the coefficients at `positions` are all zero."""
        errors = self.standard_errors(np.eye(self.k_fe)[positions])
        positions = [position for position, error in zip(positions, errors, strict=True) if error != 0]
        if not positions or np.isnan(errors).any():
            return Test(np.nan, np.nan, np.nan)
        block, count = np.ix_(positions, positions), len(positions)
        slopes = np.linalg.solve(self.plain_covariance[block], self.slopes[:, positions][:, :, positions])
        traces = np.trace(slopes, axis1=1, axis2=2)
        first = traces @ self.variance_covariance @ traces
        second = np.einsum("ij,iab,jba->", self.variance_covariance, slopes, slopes)
        shrinkage, df = _match_moments(first, second, count)
        estimates = self.params[positions]
        F = shrinkage * estimates @ np.linalg.solve(self.covariance[block], estimates) / count
        return Test(F, df, fdtrc(count, df, F))


def _forms(rows: np.ndarray, matrices: np.ndarray) -> np.ndarray:
    return np.add.reduce((rows @ matrices) * rows, axis=-1)


def _match_moments(first: float, second: float, count: int) -> tuple[float, float]:
    """The multiple of a Wald statistic that is nearly an F, and its denominator's degrees of freedom."""
    exact = 1.0, 2 * count / second
    # Within one stratum of a balanced design the general formulas reduce to this, or to 0/0.
    if abs(first - count * second) < 1e-8 * first:
        return exact
    b = (first + 6 * second) / (2 * count)
    g = ((count + 1) * first - (count + 4) * second) / ((count + 2) * second)
    c1, c2, c3 = np.array([g, count - g, count + 2 - g]) / (3 * count + 2 * (1 - g))
    ratio = ((1 - second / count) / (1 - c2 * b)) ** 2 * (1 + c1 * b)
    df = 4 + (count + 2) * (1 - c3 * b) / (ratio - (1 - c3 * b))
    shrinkage = df * (1 - second / count) / (df - 2)
    # The moments that are matched do not exist with very few degrees of freedom.
    return (shrinkage, df) if df > 2 and shrinkage > 0 else exact
