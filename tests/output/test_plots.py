import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from lawsmith import BeamFeatClassifier


@pytest.fixture
def ax():
    return Figure().add_subplot()


def points(ax):
    drawn = np.asarray(ax.collections[-1].get_offsets())
    return drawn[np.argsort(drawn[:, 0])].T


def test_fit_shows_observed_against_predicted(awkward, ax):
    model, X, y = awkward
    assert model.plot_fit(X, y, ax=ax) is ax
    order = np.argsort(model.predict(X))
    np.testing.assert_array_equal(points(ax), [model.predict(X)[order], y[order]])


def test_most_residuals_lie_in_their_band(awkward, ax):
    model, X, y = awkward
    model.plot_residuals(X, y, ax=ax)
    band = np.median(np.abs(ax.collections[0].get_paths()[0].vertices[:, 1]))
    assert 0.9 < np.mean(np.abs(points(ax)[1]) < band) < 1


def test_an_effect_holds_the_other_columns_at_typical_values(awkward, ax):
    model, X, y = awkward
    first, second = X.columns[:2]
    model.plot_effects(X, y, columns=first, ax=ax)
    slope = 2.7 * X[second].median()
    for x, values in (ax.lines[0].get_data(), points(ax)):
        assert np.polyfit(x, values, 1)[0] == pytest.approx(slope, rel=0.02)


def test_the_effect_of_a_category(awkward, ax):
    model, X, _ = awkward
    model.plot_effects(X, columns=["site"], ax=ax)
    assert [label.get_text() for label in ax.get_xticklabels()] == ['</td>"$', "north"]
    assert np.diff(ax.lines[0].get_ydata().astype(float)) == pytest.approx(9.3, rel=0.02)


def test_the_front_rings_the_fitted_model(awkward, ax):
    model, _, _ = awkward
    model.plot_front(ax=ax)
    (chosen,) = (one for one in model.equations_ if one["selected"])
    assert ax.lines[1].get_xydata().tolist() == [[chosen["complexity"], chosen["rmse"]]]


def test_errors(awkward, ax):
    model, X, y = awkward
    with pytest.raises(ValueError, match="does not read 'idle'"):
        model.plot_effects(X, columns="idle")
    with pytest.raises(ValueError, match="one Axes for each"):
        model.plot_effects(X, ax=ax)
    with pytest.raises(ValueError, match="150 rows but y has 3"):
        model.plot_fit(X, y[:3], ax=ax)
    with pytest.raises(NotFittedError):
        clone(model).plot_front(ax=ax)


def test_a_notebook_shows_the_typeset_equation_once_there_is_one(awkward):
    model, _, _ = awkward
    assert model.latex() in model._repr_mimebundle_()["text/latex"]
    assert not hasattr(model, "_repr_html_")
    assert "text/html" in clone(model)._repr_mimebundle_()


def test_a_classifier_shows_its_calibration_and_a_score_for_each_class(ax):
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, (600, 1))
    y = (3 * X * [-1, 0, 1] + [0, 2, 0] + rng.gumbel(size=(600, 3))).argmax(axis=1).astype(float)
    model = BeamFeatClassifier().fit(X, y)
    chance, share = points(model.plot_fit(X, y, ax=ax))
    assert np.median(np.abs(chance - share)) < 0.1
    (effect,) = model.plot_effects(X, ax=Figure().add_subplot())
    assert [text.get_text() for text in effect.get_legend().get_texts()] == [f"score({k})" for k in range(3)]
    np.testing.assert_allclose(effect.lines[2].get_ydata()[0], model.decision_function([X.min(axis=0)])[0, 2])
