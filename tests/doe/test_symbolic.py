import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import lawsmith
from lawsmith.doe import Factor, SamsRegressor

WIDE = {"selector": None, "parsimony": None, "max_features": 20, "effort": 0.1}


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(1, 5, (120, 3)), columns=list("abc"))
    return X, 3 * X.a / X.b + 0.05 * rng.normal(size=120)


@pytest.mark.parametrize("as_given", [lambda X: X, np.asarray])
def test_a_fitted_transformer_supplies_the_candidates(table, as_given, tmp_path):
    X, y = as_given(table[0]), table[1]
    transformer = lawsmith.BeamFeatTransformer(**WIDE).fit(X[:60], y[:60])
    model = SamsRegressor(candidates=transformer).fit(X[60:], y[60:])
    assert model.raster_.names == tuple(transformer.get_feature_names_out())
    assert model.active_effects_ in [("a/b",), ("x0/x1",)]
    assert model.score(X[:60], y[:60]) > 0.999
    model.save(tmp_path / "model.json")
    assert lawsmith.load(tmp_path / "model.json").predict(X[:60]).tolist() == model.predict(X[:60]).tolist()


def test_a_clone_fits_its_own_transformer_without_the_groups(table):
    X, y = table
    model = clone(SamsRegressor(random_effects=["day"], candidates=lawsmith.BeamFeatTransformer(**WIDE)))
    model.fit(X.assign(day=X.index // 10), y)
    assert model.transformer_.feature_names_in_.tolist() == list("abc")
    assert model.score(X, y) > 0.999


def test_candidates_exclude_factors(table):
    with pytest.raises(ValueError, match="one or the other"):
        SamsRegressor([Factor("a")], candidates=lawsmith.BeamFeatTransformer()).fit(*table)
