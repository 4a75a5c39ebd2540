import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from lawsmith import BeamFeatRegressor, BeamFeatTransformer, stability_report

rng = np.random.default_rng(0)
X = rng.uniform(1, 5, (200, 2))
NOISE = rng.normal(size=200)
Y = X[:, 0] ** 1.37 + 0.01 * NOISE


def test_terms_that_differ_only_in_their_constants_are_one():
    report = stability_report(BeamFeatRegressor(), pd.DataFrame(X, columns=["a", "b"]), Y, n_splits=5)
    assert len({split.estimator.features_[0] for split in report.splits}) == 5
    assert [one.count for one in report.equations] == [one.count for one in report.features] == [5]
    assert report.scores.min() > 0.999
    assert "5/5  a^1.3" in report.summary()


def test_seeds_keep_the_split_and_groups_keep_together():
    groups = np.arange(200) // 5
    report = stability_report(BeamFeatRegressor(), X, Y, n_splits=2, resample="seeds", groups=groups)
    first, second = report.splits
    np.testing.assert_array_equal(first.test, second.test)
    assert first.seed != second.seed
    assert set(groups[first.train]).isdisjoint(groups[first.test])


def test_noise_gives_no_terms_and_no_warnings():
    report = stability_report(BeamFeatRegressor(), X, NOISE, n_splits=3)
    assert report.equations[0].formula == "(no terms)"


def test_a_transformer_of_classes_is_stratified_and_scored():
    labels = Y + 0.3 * NOISE > 6
    report = stability_report(BeamFeatTransformer(problem_type="classification"), X, labels, n_splits=2)
    assert len({labels[split.test].sum() for split in report.splits}) == 1
    assert report.scores.min() > 0.85


def test_unusable_arguments_are_named():
    with pytest.raises(TypeError, match="BeamFeat estimators"):
        stability_report(LinearRegression(), X, Y)
    with pytest.raises(ValueError, match="resample"):
        stability_report(BeamFeatRegressor(), X, Y, resample="bootstrap")
