"""Fit one model: by least squares, or by REML if there are random effects."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg.lapack import dtrtri

from lawsmith.doe.fit import Fit
from lawsmith.doe.reml import ROUNDING, estimate_variances
from lawsmith.doe.rotation import ALIASED, Rotated, independent_columns, rotate, triangle_of

# Lenth's (1989) median is of no use below the seven effects of an eight-run design.
FEWEST_FOR_LENTH = 7


@dataclass(frozen=True, eq=False)
class Fitter:
    """Fits columns `terms` of a model matrix."""

    #: A row of group numbers for each random effect.
    groups: np.ndarray
    #: The column of ones.
    intercept: int

    def __call__(self, X: np.ndarray, y: np.ndarray, terms: Any) -> Fit:
        if len(self.groups) and len(y) != self.groups.shape[1]:
            raise ValueError(f"With random effects, fit_fn_ needs all {self.groups.shape[1]} runs.")
        columns = np.arange(X.shape[1])[terms if len(terms) else []]
        data = rotate(X[:, columns], np.asarray(y, dtype=float), self.groups)
        kept = independent_columns(data.X)
        return fit_rotated(data, kept, columns[kept] == self.intercept).padded(kept, len(columns))


def fit_rotated(data: Rotated, terms: np.ndarray, is_intercept: np.ndarray) -> Fit:
    """The fit of columns that are independent."""
    return _reml(data, terms) if len(data.kernels) else _least_squares(data, terms, is_intercept)


def saturation(runs: int) -> ValueError:
    return ValueError(
        f"The model uses up all {runs} runs and leaves none to estimate the error. "
        "Give it fewer terms, or let SamsRegressor choose among them."
    )


def _inverse(triangle: np.ndarray) -> np.ndarray:
    return dtrtri(triangle)[0] if len(triangle) else triangle


def _least_squares(data: Rotated, terms: np.ndarray, is_intercept: np.ndarray) -> Fit:
    rank, df = len(terms), float(data.runs - len(terms))
    joint = triangle_of(np.concatenate([data.X[:, terms], data.y[:, None]], axis=1))
    triangle, projections = joint[:rank, :rank], joint[:rank, rank]
    if df:
        method, scale = "least squares", joint[rank, rank] ** 2 / df
    else:
        sizes = np.abs(projections[~is_intercept])
        orthogonal = (np.abs(np.triu(triangle, 1)) <= ALIASED * np.abs(triangle.diagonal())).all()
        if not orthogonal or len(sizes) < FEWEST_FOR_LENTH:
            raise saturation(data.runs)
        error = 1.5 * np.median(sizes[sizes <= 3.75 * np.median(sizes)])
        method, scale, df = "Lenth", error**2, len(sizes) / 3
    scale, inverse = max(float(scale), ROUNDING), _inverse(triangle)
    slopes = (inverse @ inverse.T)[None]
    covariance = scale * slopes[0]
    return Fit(
        params=inverse @ projections,
        scale=scale,
        vcomp=np.empty(0),
        method=method,
        covariance=covariance,
        plain_covariance=covariance,
        slopes=slopes,
        variance_covariance=np.array([[2 * scale**2 / df]]),
        hidden_slopes=slopes[:0],
    )


def _reml(data: Rotated, terms: np.ndarray) -> Fit:
    if (rank := len(terms)) == data.runs:
        raise saturation(data.runs)
    basis, triangle = np.linalg.qr(data.X[:, terms], mode="complete")
    inside, outside = basis[:, :rank], basis[:, rank:]
    kernels = np.concatenate([np.eye(len(basis))[None], data.kernels])
    found = estimate_variances(data.y @ outside, outside.T @ kernels @ outside, data.runs - len(basis))
    covariance = np.tensordot(found.variances, kernels, 1)
    # Generalized least squares takes off the ordinary estimates what the error contrasts predict of them.
    precision = outside @ np.linalg.solve(outside.T @ covariance @ outside, outside.T)
    estimator = _inverse(triangle[:rank]) @ (inside.T - inside.T @ covariance @ precision)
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
