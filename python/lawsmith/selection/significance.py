"""One-sided tests that a column of values helps to predict the target, given other columns."""

from __future__ import annotations

import numpy as np
from scipy.special import stdtr

from lawsmith.expression.tree import Constant, Factor, Sum, Term
from lawsmith.fit.constants import fit, settled
from lawsmith.fit.constraints import FREE
from lawsmith.fit.likelihood import LOGISTIC, Likelihood
from lawsmith.fit.uncertainty import ROUNDING, robust_variance
from lawsmith.split.correlation import autoregression, whiten
from lawsmith.split.rows import Rows

# A t-test among fewer blocks of a series has no power, so their whitened rows count one by one.
FEW_BLOCKS = 6
# With fewer rows for each column, a robust fit passes through so many that it understates the noise.
ROWS_PER_COLUMN = 5

#: Degrees of freedom: one number for all tests, or one for each.
Freedom = int | np.ndarray


def p_values(
    design: Rows, tested: np.ndarray, rivals: np.ndarray, likelihood: Likelihood, spent: int = 0
) -> np.ndarray:
    """Test that the coefficient of each `design.X[:, tested[i]]` is positive.

    Test i regresses the target on all of `design.X` and on `rivals[:, i]`, which may be zero. `spent` is
    the number of further constants that were fitted on these rows.
    """
    if not likelihood.has_likelihood_ratio:
        design = _with_pseudo_values(design, rivals, likelihood)
    statistic = _robust_t if likelihood.is_regression else _signed_root_deviance
    t, freedom = statistic(design, tested, rivals)
    if design.clusters is None:
        t, freedom = t * np.sqrt(np.maximum(1 - spent / np.maximum(freedom, 1), 0)), freedom - spent
    return np.where(freedom > 0, stdtr(np.maximum(freedom, 1), -t), 1.0)


def first_p_value(design: Rows, likelihood: Likelihood, spent: int = 0) -> float:
    """The test of the first column, given the others."""
    return float(p_values(design, np.zeros(1, dtype=int), np.zeros((len(design.y), 1)), likelihood, spent)[0])


def _with_pseudo_values(design: Rows, rivals: np.ndarray, likelihood: Likelihood) -> Rows:
    """The working rows of a robust fit on these very rows, which holds every null model if it can."""
    columns = np.column_stack([design.X, rivals[:, rivals.any(axis=0)]])
    columns = _unit_columns(columns if ROWS_PER_COLUMN * columns.shape[1] <= len(columns) else design.X)
    rows = Rows(columns, design.y, design.weights)
    start = fit(_linear(columns.shape[1]), rows).expression
    return settled(start, rows, likelihood, 1, FREE).noise.working(design)


def _linear(width: int) -> Sum:
    return Sum(tuple(Term(Constant(1e-3, True), (Factor(j),)) for j in range(width)))


def _unit_columns(matrix: np.ndarray) -> np.ndarray:
    matrix = matrix / (np.abs(matrix).max(axis=0) + np.finfo(float).tiny)
    return matrix / np.maximum(np.sqrt(np.einsum("ij,ij->j", matrix, matrix)), 1.0)


def _robust_t(design: Rows, tested: np.ndarray, rivals: np.ndarray) -> tuple[np.ndarray, Freedom]:
    """t with the larger of the classical and the jackknife (HC3) standard error, and its freedom."""
    width = design.X.shape[1]
    table = np.column_stack([design.X, design.y, rivals])
    if design.weights is not None:
        table *= np.sqrt(design.weights)[:, None]
    if design.serial:
        runs = np.zeros(len(table), dtype=int) if design.clusters is None else design.clusters
        rho = autoregression(_unit_columns(table[:, : width + 1]), runs)
        table, kept = whiten(table, runs, rho)
        design = design.take(kept)
    count = len(table) - design.serial * (1 if design.clusters is None else design.n_clusters)
    if design.serial and design.n_clusters < FEW_BLOCKS:
        design = design._replace(clusters=None)
    freedom = count - width - int(rivals.any())
    if freedom < 1:
        return np.zeros(len(tested)), 0

    table = _unit_columns(table)
    basis, sizes, turn = np.linalg.svd(table[:, :width], full_matrices=False)
    basis[:, sizes < ROUNDING] = 0.0
    # Each coefficient is a weighted sum of the responses; `influence` holds the weights.
    loadings = turn[:, tested] / np.maximum(sizes, ROUNDING / 100)[:, None]
    influence = basis @ loadings
    rest = table[:, width:] - basis @ (basis.T @ table[:, width:])
    residual, novel = rest[:, :1], rest[:, 1:]

    # Frisch-Waugh: a rival joins the regression through the part of it that the design does not hold.
    length = np.maximum(np.sqrt(np.einsum("ij,ij->j", novel, novel)), ROUNDING)
    novel = novel * ((length > 100 * ROUNDING) / length)
    overlap = np.einsum("ij,ij->j", table[:, width + 1 :], influence) / length
    influence = influence - novel * overlap
    residual = residual - novel * (residual.T @ novel)
    leverage = np.einsum("ij,ij->i", basis, basis)[:, None] + novel**2

    scatter = np.einsum("ij,ij->j", residual, residual) / freedom + ROUNDING**2 / count
    classical = scatter * (np.einsum("ij,ij->j", loadings, loadings) + overlap**2)
    t = (
        table[:, width]
        @ influence
        / np.sqrt(robust_variance(classical, influence, residual, leverage, design))
    )
    if design.clusters is not None:
        return t, min(freedom, design.n_clusters - 1)
    if design.serial:  # a series that moves in a few jumps has only as many observations (Satterthwaite)
        shares = influence**2 / ((influence**2).sum(axis=0) + np.finfo(float).tiny)
        return t, np.minimum(freedom, 2 / ((shares**2).sum(axis=0) + 1 / count**2))
    return t, freedom


def _signed_root_deviance(design: Rows, tested: np.ndarray, rivals: np.ndarray) -> tuple[np.ndarray, Freedom]:
    """The likelihood-ratio statistic, which unlike Wald's survives classes that are perfectly separated."""
    weights = np.ones(len(design.y)) if design.weights is None else design.weights / design.weights.mean()
    columns, rivals = _unit_columns(design.X), _unit_columns(rivals)
    plain = _logistic(columns, design.y, weights)
    statistics = np.zeros(len(tested))
    for index, (column, rival) in enumerate(zip(tested, rivals.T, strict=True)):
        full = np.column_stack([columns, rival]) if rival.any() else columns
        slopes, deviance = _logistic(full, design.y, weights) if rival.any() else plain
        reduced = np.delete(full, column, axis=1)
        null_slopes, null_deviance = _logistic(reduced, design.y, weights)
        gain = max(null_deviance - deviance, 0.0)
        if design.clusters is not None or design.weights is not None:
            gain /= _design_effect(design, weights, reduced, full[:, column], reduced @ null_slopes)
        statistics[index] = np.copysign(np.sqrt(gain), slopes[column])
    return statistics, design.n_clusters - 1


def _logistic(columns: np.ndarray, y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, float]:
    fitted = fit(_linear(columns.shape[1]), Rows(columns, y, weights), LOGISTIC)
    return np.array(fitted.expression.free_constants()), fitted.loss


def _design_effect(
    design: Rows, weights: np.ndarray, others: np.ndarray, column: np.ndarray, odds: np.ndarray
) -> float:
    """By how much clusters and unequal weights inflate the variance of the score for `column`."""
    root = LOGISTIC.linearise(odds, design.y, weights)[1]
    novel = column - others @ np.linalg.lstsq(others * root[:, None], column * root, rcond=None)[0]
    scores = novel * (design.y - LOGISTIC.mean(odds))
    nominal = weights @ scores**2
    return max(
        1.0, design.cluster_sums((weights * scores)[:, None]).var() * design.n_clusters / (nominal or 1)
    )
