import numpy as np
import pytest
from scipy import stats

from lawsmith.fit.likelihood import LOGISTIC, NORMAL
from lawsmith.selection.significance import p_values
from lawsmith.split.rows import Rows


def plain_p(X, y, column):
    inverse = np.linalg.inv(X.T @ X)
    slopes = inverse @ X.T @ y
    residual, leverage = y - X @ slopes, np.diag(X @ inverse @ X.T)
    freedom = len(y) - X.shape[1]
    classical = inverse[column, column] * (residual @ residual) / freedom
    robust = np.sum(((X @ inverse)[:, column] * residual / (1 - leverage)) ** 2) * len(y) / (len(y) - 1)
    return stats.t.sf(slopes[column] / np.sqrt(max(classical, robust)), freedom)


def first(rows, likelihood=NORMAL):
    return p_values(rows, np.array([0]), np.zeros((len(rows.y), 1)), likelihood)[0]


@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
def test_each_rival_joins_the_regression_at_any_scale(scale):
    rng = np.random.default_rng(0)
    X, rivals = rng.normal(size=(60, 3)), rng.normal(size=(60, 2))
    rivals += X[:, :2]
    y = X @ [0.4, -0.2, 1] + rng.normal(size=60) * (1 + np.abs(X[:, 0]))
    expected = [plain_p(np.column_stack([X, rivals[:, j]]), y, j) for j in (0, 1)]
    found = p_values(Rows(X / scale, y * scale), np.array([0, 1]), rivals, NORMAL)
    np.testing.assert_allclose(found, expected, rtol=1e-8)


def test_a_column_that_others_reproduce_never_passes():
    X = np.random.default_rng(0).normal(size=(50, 2))
    y = X[:, 0] + 0.01 * X[:, 1]
    assert first(Rows(X[:, [0, 0]], y)) > 0.4
    assert p_values(Rows(X[:, :1], y), np.array([0]), 2 * X[:, :1], NORMAL)[0] > 0.1
    assert first(Rows(0 * X, y)) == 0.5


def test_without_noise_a_needed_column_passes_and_an_idle_one_does_not():
    X = np.random.default_rng(0).normal(size=(50, 2))
    assert first(Rows(X, X @ [1e-8, 1])) < 1e-30
    assert first(Rows(X, 3 * X[:, 1])) > 0.3


@pytest.mark.parametrize("likelihood", [NORMAL, LOGISTIC])
def test_the_level_holds_within_clusters(likelihood):
    rng, clusters = np.random.default_rng(0), np.arange(200) // 10
    rejected = []
    for _ in range(150):
        x, y = rng.normal(size=(2, 20))[:, clusters] + 0.3 * rng.normal(size=(2, 200))
        X, y = np.column_stack([x, np.ones(200)]), y if likelihood is NORMAL else (y > 0).astype(float)
        rejected.append([first(Rows(X, y, None, labels), likelihood) < 0.05 for labels in (None, clusters)])
    naive, clustered = np.mean(rejected, axis=0)
    assert naive > 0.2
    assert clustered < 0.09


def test_separated_classes_are_significant_in_the_right_direction_only():
    x = np.random.default_rng(0).normal(size=60)
    X, y = np.column_stack([x, np.ones(60)]), (x > 0.3).astype(float)
    assert first(Rows(X, y), LOGISTIC) < 1e-9
    assert first(Rows(X, 1 - y), LOGISTIC) > 0.99
