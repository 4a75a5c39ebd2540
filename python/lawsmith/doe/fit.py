"""The fit of one model, and tests of its coefficients after Kenward and Roger (1997).

Without random effects these are the ordinary t and F tests.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import fdtrc

from lawsmith.doe.reml import ROUNDING, estimate_variances
from lawsmith.doe.rotation import ALIASED, Rotated, independent_columns, rotate

# Lenth's (1989) median is of no use below the seven effects of an eight-run design.
FEWEST_FOR_LENTH = 7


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

    def standard_errors(self, contrasts: np.ndarray) -> np.ndarray:
        """The standard error of each row's combination of the coefficients."""
        variances = _forms(contrasts, self.covariance)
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
    return ((rows @ matrices) * rows).sum(axis=-1)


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


@dataclass(frozen=True, eq=False)
class Fitter:
    """Fits columns `terms` of a model matrix: by REML if there are random effects, else least squares."""

    #: A row of group numbers for each random effect.
    groups: np.ndarray
    #: The column of ones.
    intercept: int

    def __call__(self, X: np.ndarray, y: np.ndarray, terms: Any) -> Fit:
        if len(self.groups) and len(y) != self.groups.shape[1]:
            raise ValueError(f"With random effects, fit_fn_ needs all {self.groups.shape[1]} runs.")
        columns = np.arange(X.shape[1])[terms if len(terms) else []]
        data = rotate(X[:, columns], np.asarray(y, dtype=float), self.groups)
        return fit_rotated(data, np.arange(len(columns)), columns == self.intercept)


def fit_rotated(data: Rotated, terms: np.ndarray, is_intercept: np.ndarray) -> Fit:
    kept = independent_columns(data.X[:, terms])
    rank, saturated = len(kept), len(kept) == data.runs
    basis, triangle = np.linalg.qr(data.X[:, terms[kept]], mode="complete")
    inside, outside = basis[:, :rank], basis[:, rank:]
    # Everything is found for the orthonormal columns `inside`, and then mapped to the terms.
    to_terms = np.zeros((len(terms), rank))
    to_terms[kept] = np.linalg.inv(triangle[:rank])
    projections, residuals = data.y @ inside, data.y @ outside
    if saturated:
        _refuse_unless_orthogonal(data, triangle, is_intercept[kept])
    if not len(data.kernels):
        if saturated:
            scale, df = _lenth(projections[~is_intercept[kept]])
        else:
            scale, df = residuals @ residuals / (data.runs - rank), data.runs - rank
        scale, unit = max(float(scale), ROUNDING), to_terms @ to_terms.T
        method, spread = "Lenth" if saturated else "least squares", np.array([[2 * scale**2 / df]])
        covariance, slopes = scale * unit, unit[None]
        return Fit(
            to_terms @ projections,
            scale,
            np.empty(0),
            method,
            covariance,
            covariance,
            slopes,
            spread,
            slopes[:0],
        )

    kernels = np.concatenate([np.eye(len(basis))[None], data.kernels])
    found = estimate_variances(residuals, outside.T @ kernels @ outside, data.runs - len(basis))
    covariance = np.tensordot(found.variances, kernels, 1)
    # The precision of the error contrasts: what they predict of the projections is taken off those.
    precision = outside @ np.linalg.solve(outside.T @ covariance @ outside, outside.T)
    estimator = to_terms @ (inside.T - inside.T @ covariance @ precision)
    loadings = estimator @ kernels
    slopes = loadings @ estimator.T
    plain = np.tensordot(found.variances, slopes, 1)
    widening = (loadings @ precision @ np.tensordot(found.covariance, loadings, 1).swapaxes(1, 2)).sum(axis=0)
    variances = found.variances.copy()
    variances[found.unknown] = np.nan
    return Fit(
        params=estimator @ data.y,
        scale=float(variances[0]),
        vcomp=variances[1:],
        method="REML",
        covariance=plain + 2 * widening,
        plain_covariance=plain,
        slopes=slopes,
        variance_covariance=found.covariance,
        hidden_slopes=np.tensordot(found.hidden, slopes, 1),
    )


def _refuse_unless_orthogonal(data: Rotated, triangle: np.ndarray, is_intercept: np.ndarray) -> None:
    orthogonal = (np.abs(np.triu(triangle, 1)) <= ALIASED * np.abs(triangle.diagonal())).all()
    if len(data.kernels) or not orthogonal or (~is_intercept).sum() < FEWEST_FOR_LENTH:
        raise saturation(data.runs)


def saturation(runs: int) -> ValueError:
    return ValueError(
        f"The model uses up all {runs} runs and leaves none to estimate the error. "
        "Give it fewer terms, or let SamsRegressor choose among them."
    )


def _lenth(effects: np.ndarray) -> tuple[float, float]:
    """The error variance if most effects are noise, and its degrees of freedom."""
    sizes = np.abs(effects)
    return (1.5 * np.median(sizes[sizes <= 3.75 * np.median(sizes)])) ** 2, len(sizes) / 3
