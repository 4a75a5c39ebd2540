import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from lawsmith import KnockoffSelector


@pytest.fixture(autouse=True)
def one_thread():
    with threadpool_limits(1):  # threads only slow these small factorisations down
        yield


def correlated(rng, rows, columns):
    return rng.normal(size=(rows, columns)) + 0.6 * rng.normal(size=(rows, 1))


@pytest.mark.parametrize("s_method", ["equicorrelated", "ci"])
def test_a_decoy_can_take_its_features_place(s_method):
    selector = KnockoffSelector(s_method=s_method)
    X, y = selector._standardised(correlated(np.random.default_rng(0), 50, 4), np.arange(50))
    gram, products = selector._fixed_x(X.T @ X, X.T @ y, 50, 3)
    swap = np.arange(16)
    swap[[1, 9]] = 9, 1
    np.testing.assert_allclose(gram[np.ix_(swap, swap)], gram, atol=1e-12)
    assert gram[1, 9] < 0.9
    assert products.T @ np.linalg.solve(gram, products) < 1


@pytest.mark.parametrize(
    ("rows", "columns", "active", "method"),
    [(150, 30, 12, "fixed-X"), (150, 8, 1, "fixed-X"), (90, 50, 12, "model-X"), (100, 8, 0, "fixed-X")],
)
def test_false_discoveries_are_rare_and_effects_are_found(rows, columns, active, method):
    false_shares, found = [], []
    for seed in range(2400 // columns):
        rng = np.random.default_rng(seed)
        X = correlated(rng, rows, columns)
        y = X[:, :active] @ rng.choice([-1, 1], active) + rng.normal(size=rows)
        result = KnockoffSelector(0.2, random_state=seed + 100).select(X, y)
        false_shares.append(np.sum(result.selected >= active) / max(result.n_selected, 1))
        found.append(np.sum(result.selected < active))
    assert method in result.method
    assert np.mean(false_shares) <= 0.2 + 2.5 * np.std(false_shares) / len(false_shares) ** 0.5
    assert np.mean(found) >= 0.6 * active


def test_dependent_and_constant_columns_are_set_aside():
    X = np.random.default_rng(0).normal(size=(200, 3))
    result = KnockoffSelector().select(np.column_stack([X, X[:, 1] + X[:, 2], np.ones(200)]), X[:, 0])
    assert result.selected.tolist() == [0]
    assert result.p_values is None
    assert "2 constant or dependent columns" in result.summary()


def test_unusable_settings_are_named():
    X = np.random.default_rng(0).normal(size=(10, 6))
    with pytest.raises(ValueError, match="need more than 12 rows"):
        KnockoffSelector(construction="fixed_x").select(X, X[:, 0])
    with pytest.raises(ValueError, match="s_method"):
        KnockoffSelector(s_method="sdp").select(X, X[:, 0])
