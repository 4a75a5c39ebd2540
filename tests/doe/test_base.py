import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import lawsmith
from lawsmith.doe import (
    Factor,
    MultiRegressionMixin,
    PValueDropRegressor,
    RegressionMixin,
    SamsRegressor,
    SimpleRegressor,
    model2Y2X,
    partial_rsm_names,
)

REGRESSORS = [SimpleRegressor, PValueDropRegressor, SamsRegressor]


class Clipped(RegressionMixin):
    """Uses every hook: ignores factors by a parameter, and predicts nothing below zero."""

    def __init__(self, factors=(), Y2X=None, random_effects=(), ignored=()):
        super().__init__(factors, Y2X, random_effects)
        self.ignored = ignored

    def _regr_params(self, X, y):
        super()._regr_params(X, y)
        self._factors = [factor for factor in self._factors if factor.name not in self.ignored]

    def _compute_derived(self):
        super()._compute_derived()
        self.limits_ = {factor.name: factor.max for factor in self._factors}

    def _validate_X(self, X):
        super()._validate_X(X)
        if any((X[name] > limit).any() for name, limit in self.limits_.items()):
            raise ValueError("beyond the design")

    def _fit(self, X, y):
        self.terms_ = np.arange(X.shape[1])
        self.coef_ = np.linalg.lstsq(X, y, rcond=None)[0]
        self.scale_, self.vcomp_ = np.var(y - X @ self.coef_), np.array([])

    def _predict(self, X):
        return np.maximum(super()._predict(X), 0)


class BestSingle(MultiRegressionMixin):
    def _fit(self, X, y):
        fits = {(0, j): self.fit_fn_(X, y, np.array([0, j])).scale for j in range(1, X.shape[1])}
        self.models_ = [np.array(terms) for terms in sorted(fits, key=fits.get)]
        self.selection_metrics_, self.metric_name_ = -np.sort(list(fits.values())), "minus variance"


def test_a_third_party_regressor_gets_every_hook(factorial):
    runs = factorial(3)
    model = clone(Clipped(ignored=["C"])).fit(runs, 1 + 2 * runs.A + 0.5 * runs.B + runs.C)
    assert model.formula() == "y = 1 + 2*A + 0.5*B"
    assert (model.y_mean_, model.y_std_) == pytest.approx((1, 5.25**0.5))
    assert model.predict({"A": [-1, 1], "B": [0, 0]}) == pytest.approx([0, 3])
    with pytest.raises(ValueError, match="beyond the design"):
        model.predict({"A": [2], "B": [0]})
    with pytest.raises(AttributeError, match="needs _fit to set fit_"):
        model.summary()


def test_a_third_party_ranking_predicts_with_its_first_model(factorial):
    runs = factorial(3)
    y = 3 * runs.A + runs.B
    model = BestSingle().fit(runs, y)
    np.testing.assert_allclose(model.predict(runs), y.groupby(runs.A).transform("mean"))
    assert model.ranked_models().effects[1] == ("A",)
    assert "minus variance" in str(model.summary())


def test_a_regressor_that_forgets_an_attribute_is_told_which(screening):
    forgetful = type(
        "Forgetful", (RegressionMixin,), {"_fit": lambda self, X, y: setattr(self, "terms_", [0])}
    )
    with pytest.raises(AttributeError, match=r"Forgetful\._fit must set coef_"):
        forgetful().fit(*screening)


@pytest.mark.parametrize("regressor", REGRESSORS)
def test_copies_predict_bit_for_bit(split_plot, regressor, tmp_path):
    runs, y = split_plot
    model = regressor(random_effects=["plot"]).fit(runs, y)
    model.save(tmp_path / "model.json")
    new = runs.drop(columns="plot")
    for copy in (
        pickle.loads(pickle.dumps(model)),
        lawsmith.load(tmp_path / "model.json"),
        clone(model).fit(runs, y),
    ):
        assert copy.predict(new).tolist() == model.predict(runs).tolist()
        assert str(copy.summary()) == str(model.summary())
    assert model.predict(new[5:6]).tolist() == model.predict(new)[5:6].tolist()


@pytest.mark.parametrize("regressor", REGRESSORS)
def test_scikit_learn_can_drive_it(factorial, regressor):
    runs = factorial(5).sample(frac=1, random_state=0)
    y = 3 * runs.A - 2 * runs.D + 0.1 * np.random.default_rng(0).normal(size=32)
    assert cross_val_score(make_pipeline(StandardScaler(), regressor()), runs, y, cv=3).min() > 0.95
    search = GridSearchCV(regressor(), {"factors": [[Factor("B")], [Factor("A"), Factor("D")]]}, cv=3)
    assert len(search.fit(runs, y).best_estimator_.factors_) == 2
    with pytest.raises(NotFittedError):
        regressor().predict(runs)


@pytest.mark.parametrize("regressor", REGRESSORS)
@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_levels_changes_no_prediction(split_plot, regressor, seed):
    rng = np.random.default_rng(seed)
    runs, y = split_plot
    y = (y + 3 * seed * rng.normal(size=len(y))).where(rng.random(len(y)) > 0.2)

    def predictions(ovens, coats):
        factors = [
            Factor("oven", "cat", levels=ovens),
            Factor("coat", "cat", levels=coats),
            Factor("time", min=10, max=20),
        ]
        Y2X = model2Y2X(partial_rsm_names({"oven": "tfi", "coat": "tfi", "time": "quad"}), factors)
        return regressor(factors, Y2X, ["plot"]).fit(runs, y).predict(runs)

    first, second = (["north", "east", "south"], ["wax", "oil"]), (["south", "north", "east"], ["oil", "wax"])
    np.testing.assert_allclose(predictions(*first), predictions(*second), rtol=1e-8)


@pytest.mark.parametrize("regressor", REGRESSORS)
@pytest.mark.parametrize("scale", [1e-150, -2.54, 1e150])
def test_the_units_of_the_response_change_only_the_constants(factorial, regressor, scale):
    runs = factorial(4)
    y = pd.Series(np.random.default_rng(0).normal(size=16) + 2 * runs.A + runs.A * runs.B).round(1)
    expected = scale * regressor().fit(runs, y).predict(runs)
    np.testing.assert_allclose(regressor().fit(runs, scale * y).predict(runs), expected, rtol=1e-9)
