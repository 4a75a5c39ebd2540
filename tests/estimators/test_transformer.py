import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import lawsmith
from lawsmith import BeamFeatTransformer, ExtrapolationWarning, NoDiscoveriesWarning

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.uniform(1, 5, (300, 3)), columns=["a", "b", "c"], index=np.arange(300) + 7)
NOISE = rng.normal(size=300)
Y = X.a * X.b + 3 * np.log(X.c) + 0.02 * NOISE


def test_the_terms_come_out_named_and_survive_saving(tmp_path):
    transformer = BeamFeatTransformer().set_output(transform="pandas").fit(X, Y)
    expected = pd.DataFrame({"a*b": X.a * X.b, "log(c)": np.log(X.c)})
    pd.testing.assert_frame_equal(transformer.transform(X), expected, check_column_type=False)
    transformer.save(tmp_path / "terms.json")
    pd.testing.assert_frame_equal(
        lawsmith.load(tmp_path / "terms.json").transform(X), transformer.transform(X)
    )
    with pytest.warns(ExtrapolationWarning):
        transformer.transform(X * 100)


def test_a_pipeline_predicts_the_mean_when_nothing_is_found():
    pipeline = make_pipeline(BeamFeatTransformer(), LinearRegression())
    with pytest.warns(NoDiscoveriesWarning):
        pipeline.fit(X, NOISE)
    np.testing.assert_allclose(pipeline.predict(X), NOISE.mean())
    assert pipeline[:1].get_feature_names_out().tolist() == ["1"]
    assert pipeline[0].formulas() == []


def test_classes_in_a_grid_search():
    labels = np.where((X.a - 3) * (X.b - 3) + 0.1 * NOISE > 0, "same", "opposite")
    pipeline = make_pipeline(BeamFeatTransformer(problem_type="classification"), LogisticRegression())
    grid = GridSearchCV(pipeline, {"beamfeattransformer__beam_width": [10, 20]}, cv=2).fit(X - 3, labels)
    assert grid.best_score_ > 0.88


@pytest.mark.filterwarnings("ignore")
def test_scikit_learn_conventions():
    results = check_estimator(BeamFeatTransformer(effort=0.05), on_fail=None)
    assert [(one["check_name"], one["exception"]) for one in results if one["status"] == "failed"] == []
