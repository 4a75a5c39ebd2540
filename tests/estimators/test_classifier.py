import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn.datasets import load_iris, load_wine
from sklearn.utils.estimator_checks import check_estimator

import lawsmith
from lawsmith import BeamFeatClassifier, NoDiscoveriesWarning


def inputs(rows, seed=0):
    return np.random.default_rng(seed).uniform(-2, 2, (rows, 4))


def drawn(chances):
    return (np.random.default_rng(9).random((len(chances), 1)) > np.cumsum(chances, axis=1)).sum(axis=1)


def two_classes(X):
    chance = expit(2 * X[:, 0] * X[:, 1])
    return np.column_stack([1 - chance, chance])


def three_classes(X):
    return softmax(np.column_stack([2 * X[:, 0], 1 + 0 * X[:, 0], 2 * X[:, 1]]), axis=1)


@pytest.fixture(scope="module")
def binary():
    X = inputs(1500)
    return BeamFeatClassifier().fit(X, np.array(["no", "yes"])[drawn(two_classes(X))])


@pytest.fixture(scope="module")
def ternary():
    return BeamFeatClassifier().fit(inputs(1500), drawn(three_classes(inputs(1500))))


def test_the_log_odds_are_found_and_named(binary):
    assert binary.formulas() == ["x0*x1"]
    assert binary.coef_[0, 0] == pytest.approx(2, abs=0.3)
    assert binary.equation().startswith("log-odds(yes) = ")
    assert "x_{0}" in binary.latex() or "x_0" in binary.latex()
    assert binary.fdr_scope_ == "printed equation"


def test_probabilities_are_near_the_true_ones(binary, ternary):
    X = inputs(2000, seed=1)
    assert np.abs(binary.predict_proba(X) - two_classes(X)).mean() < 0.02
    assert np.abs(ternary.predict_proba(X) - three_classes(X)).mean() < 0.04


def test_every_form_of_the_model_agrees(ternary, tmp_path):
    X = inputs(5, seed=2)
    scores = ternary.decision_function(X)
    np.testing.assert_allclose(ternary.transform(X) @ ternary.coef_.T + ternary.intercept_, scores)
    side = ternary.sympy()[2]
    assert side.subs({s: X[0, int(s.name[1:])] for s in side.free_symbols}) == pytest.approx(scores[0, 2])
    ternary.save(tmp_path / "model.json")
    for copy in lawsmith.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(ternary)):
        np.testing.assert_array_equal(copy.decision_function(X), scores)


def test_the_summary_covers_each_class(ternary):
    summary = ternary.summary()
    assert [score.equation for score in summary.scores] == ["score(0)", "score(1)", "score(2)"]
    assert all(term.q_value <= 0.1 for term in summary.terms)
    assert "score(2): coefficient of" in str(summary)


def test_a_gap_in_a_column_that_is_read_gives_the_prior(binary):
    X = np.array([[1, 1, np.nan, 0], [np.nan, 1, 0, 0]])
    chances = binary.predict_proba(X)
    assert chances[0, 1] > 0.8
    np.testing.assert_array_equal(chances[1], binary.class_prior_)
    assert binary.predict(X).tolist() == binary.classes_[chances.argmax(axis=1)].tolist()


def test_separable_classes_get_finite_odds():
    X = inputs(200)
    model = BeamFeatClassifier().fit(X, X[:, 2] > 0.5)
    assert model.formulas() == ["x2"]
    assert model.predict(X).dtype == bool
    assert 0.01 < model.predict_proba([[0, 0, 0.49, 0]])[0, 1] < 0.99


@pytest.mark.parametrize("load", [load_iris, load_wine])
def test_a_table_sorted_by_class_is_no_series(load):
    X, y = load(return_X_y=True)
    assert BeamFeatClassifier().fit(X, y).score(X, y) > 0.95


def test_text_columns_interact():
    X = pd.DataFrame({"dose": inputs(600)[:, 0], "arm": ["drug", "placebo", "sham"] * 200})
    y = np.where(X.arm == "drug", X.dose > 0, X.dose < 0)
    model = BeamFeatClassifier().fit(X, y)
    assert "[arm=drug]" in model.equation()
    assert model.score(X, y) > 0.97


def test_unrelated_labels_give_the_prior():
    y = np.random.default_rng(3).random(300) < 0.3
    with pytest.warns(NoDiscoveriesWarning):
        model = BeamFeatClassifier().fit(inputs(300), y)
    np.testing.assert_allclose(model.predict_proba(inputs(1)), [[1 - y.mean(), y.mean()]], atol=0.005)


@pytest.mark.parametrize(("y", "message"), [([1] * 150, "1 class"), (range(150), "BeamFeatRegressor")])
def test_too_few_or_too_many_classes_are_refused(y, message):
    with pytest.raises(ValueError, match=message):
        BeamFeatClassifier().fit(inputs(150), list(y))


@pytest.mark.filterwarnings("ignore")
def test_it_is_a_scikit_learn_estimator():
    results = check_estimator(BeamFeatClassifier(), on_fail=None)
    assert [(one["check_name"], one["exception"]) for one in results if one["status"] == "failed"] == []


def test_the_log_odds_may_be_a_law_that_no_single_feature_is():
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 5, (3000, 4))
    y = rng.logistic(size=3000) < 1.3 * X[:, 0] * X[:, 1] / X[:, 2] - 1.9 * X[:, 3]
    assert set(BeamFeatClassifier().fit(X, y).formulas()) == {"x0*x1/x2", "x3"}
