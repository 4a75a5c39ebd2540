import numpy as np
import pytest
from scipy.signal import lfilter

from lawsmith.split.correlation import autoregression, whiten
from lawsmith.split.dependence import blocks, in_order_of_contents, is_serial, replicates, with_dependence
from lawsmith.split.rows import Rows


def series(rho, shape, seed=0):
    return lfilter([1], [1, -rho], np.random.default_rng(seed).standard_normal(shape), axis=0)


def test_replicates_are_found_in_any_order_and_numbered_by_first_appearance():
    rng = np.random.default_rng(0)
    which = rng.permutation(np.repeat(np.arange(20), 3))
    labels = replicates(rng.uniform(size=(20, 3))[which])
    assert ((labels[:, None] == labels) == (which[:, None] == which)).all()
    assert list(dict.fromkeys(labels)) == list(range(20))


def test_distinct_rows_and_the_levels_of_a_design_are_not_replicates():
    rng = np.random.default_rng(0)
    assert replicates(rng.uniform(size=(100, 2))) is None
    assert replicates(np.column_stack([np.zeros(100), np.arange(100.0)])) is None
    assert replicates(rng.integers(2, size=(400, 3)).astype(float)) is None


def test_merged_replicates_carry_their_mean_and_their_total_weight():
    X = np.repeat(np.random.default_rng(1).uniform(size=(8, 2)), 2, axis=0)
    y = np.tile([1.0, 5.0], 8)
    merged = with_dependence(Rows(X, y, np.tile([3.0, 1.0], 8)), merge_above=0)
    np.testing.assert_array_equal(merged.X, X[::2])
    np.testing.assert_allclose([merged.y, merged.weights], [[2] * 8, [4] * 8])


def test_it_takes_both_the_target_and_a_column_to_make_a_series():
    smooth, rough = series(0.9, (300, 4)), series(0, (300, 4), seed=1)
    assert is_serial(smooth[:, 1:], smooth[:, 0])
    assert not is_serial(rough[:, 1:], smooth[:, 0])
    assert not is_serial(smooth[:, 1:], rough[:, 0])


def test_a_gross_error_does_not_hide_a_series():
    table = series(0.9, (300, 4))
    table[100] = 1e6
    assert is_serial(table[:, 1:], table[:, 0])


def test_sorting_by_the_target_makes_no_series():
    X = np.random.default_rng(0).uniform(1, 5, (300, 3))
    X = X[np.argsort(X[:, 0] * X[:, 1])]
    assert not is_serial(X, X[:, 0] * X[:, 1])


@pytest.mark.parametrize("rho", [0.0, 0.9, 1.0])
def test_a_whitened_block_is_independent_of_its_ends_and_of_all_other_rows(rho):
    # Column j of the series is the response to the j-th shock, so products are exact covariances.
    responses, labels = lfilter([1], [1, -rho], np.eye(24), axis=0), blocks(24, 3)
    whitened, kept = whiten(responses, labels, rho)
    middle = whitened[labels[kept] == 1]
    np.testing.assert_allclose(middle @ responses[[*range(9), *range(15, 24)]].T, 0, atol=1e-12)
    np.testing.assert_allclose(np.linalg.eigvalsh(middle @ middle.T), [0] + [1] * 6, atol=1e-12)


@pytest.mark.parametrize("rho", [-0.6, 0.0, 0.6, 1.0])
def test_autoregression_measures_the_errors_and_not_the_columns(rho):
    x = series(1.0, 1000, seed=1)
    table = np.column_stack([x, np.ones(1000), 3 * x + series(rho, 1000)])
    assert autoregression(table, blocks(1000, 1)) == pytest.approx(rho, abs=0.11)


def test_the_order_of_a_table_that_is_no_series_changes_nothing():
    rng = np.random.default_rng(0)
    rows = Rows(rng.integers(4, size=(30, 2)).astype(float), rng.normal(size=30))
    first, second = (in_order_of_contents(rows.take(rng.permutation(30))) for _ in range(2))
    np.testing.assert_array_equal(first.y, second.y)


def test_the_user_has_the_last_word_on_the_order_of_the_rows():
    smooth, rough = series(0.9, (300, 2)), series(0, (300, 2))
    assert not with_dependence(Rows(smooth[:, 1:], smooth[:, 0]), "independent").serial
    assert with_dependence(Rows(rough[:, 1:], rough[:, 0]), "series").serial
