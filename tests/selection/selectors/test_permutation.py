import numpy as np
import pytest
from scipy.stats import f_oneway, pearsonr

from lawsmith import BeamFeatRegressor, PermutationSelector, make_selector

rng = np.random.default_rng(0)
X = rng.normal(size=(200, 8))
Y = X[:, 0] + 0.15 * X[:, 1] + rng.normal(size=200)


def test_p_values_agree_with_normal_theory():
    result = PermutationSelector(n_permutations=10_000).select(X, Y)
    np.testing.assert_allclose(result.p_values, [pearsonr(column, Y)[1] for column in X.T], atol=0.02)
    assert result.mask()[0]
    assert "of 8 selected" in result.summary()


def test_classes_agree_with_the_analysis_of_variance():
    labels = np.array(list("abc"))[np.digitize(Y, [-0.5, 0.5])]
    result = PermutationSelector(problem_type="classification", n_permutations=10_000).select(X, labels)
    np.testing.assert_allclose(result.p_values, f_oneway(*(X[labels == k] for k in "abc"))[1], atol=0.02)


def test_ties_and_constants_count_against_a_feature():
    features = np.array([[0, 0, 1, 1], [5, 5, 5, 5]]).T
    result = PermutationSelector(n_permutations=6000).select(features, [0, 0, 1, 1])
    np.testing.assert_allclose(result.p_values, [1 / 3, 1], atol=0.02)


def test_permutations_grow_until_a_lone_feature_can_pass():
    options = {"n_permutations": 10, "correction": "by"}
    assert 0 in PermutationSelector(**options).select(X, Y).selected
    coarse = PermutationSelector(auto_permutations=False, **options).select(X, Y)
    assert coarse.n_selected == 0
    assert "too few" in coarse.summary()


def test_threads_do_not_change_the_result():
    one, two = (PermutationSelector(n_jobs=n_jobs).select(X, Y).p_values for n_jobs in (1, 2))
    np.testing.assert_array_equal(one, two)


@pytest.mark.parametrize("selector", ["permutation", "knockoff", "model_x", PermutationSelector(0.01)])
def test_an_estimator_takes_a_selector(selector):
    y = X[:, 0] * X[:, 1] + 0.05 * np.random.default_rng(1).normal(size=200)
    assert BeamFeatRegressor(selector=selector).fit(X[:, :3], y).formulas() == ["x0*x1"]


def test_an_unknown_selector_is_refused():
    with pytest.raises(ValueError, match=r"selector must be 'permutation'.*not 'lasso'"):
        make_selector("lasso")
    with pytest.raises(ValueError, match="not 'lasso'"):
        BeamFeatRegressor(selector="lasso").fit(X, Y)
