import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from lawsmith import BeamFeatClassifier, BeamFeatRegressor, BeamFeatTransformer, CorrelationScorer
from lawsmith.doe import SimpleRegressor
from lawsmith.table.intake import take_in

X = np.random.default_rng(0).uniform(1, 5, (150, 2))
Y = X[:, 0] * X[:, 1]


def test_fields_of_packed_records():
    records = np.zeros(150, [("id", "i4"), ("X", "f8", 2), ("y", "f8"), ("w", "f8")])
    records["X"], records["y"], records["w"] = X, Y, 2
    shifted = np.frombuffer(b"\0" + Y.tobytes(), offset=1)
    for table in (records["X"], pd.DataFrame(records["X"], copy=False)):
        for y in (records["y"], pd.Series(records["y"], copy=False), shifted):
            model = BeamFeatRegressor().fit(table, y, sample_weight=records["w"])
            assert model.equation() == "y = x0*x1"
            np.testing.assert_allclose(model.predict(table), Y)
            scorer = CorrelationScorer()
            np.testing.assert_allclose(scorer.score_batch(table, y), scorer.score_batch(X, Y))


def test_an_arrow_dictionary_holds_levels():
    sites = pd.arrays.ArrowExtensionArray(pa.array([10, 20, 30, None] * 3).dictionary_encode())
    table = take_in(pd.DataFrame({"site": sites}), np.arange(12))
    assert table.encoding.names == ["[site=10]", "[site=20]", "[site=30]"]
    np.testing.assert_array_equal(table.X[:4, 1], [0, 1, 0, np.nan])


@pytest.mark.parametrize("table", [X, pd.DataFrame({"a": X[:, 0], "kind": np.where(X[:, 1] > 3, "p", "q")})])
def test_no_rows_give_no_predictions_and_no_fit(table):
    y = 2 * X[:, 0] + (X[:, 1] > 3) + np.random.default_rng(1).normal(0, 0.3, 150)
    model = BeamFeatRegressor(effort=0.1).fit(table, y)
    assert model.predict(table[:0]).shape == model.predict_interval(table[:0])[0].shape == (0,)
    assert len(BeamFeatTransformer(effort=0.1).fit(table, y).transform(table[:0])) == 0
    assert SimpleRegressor().fit(table, y).predict(table[:0]).shape == (0,)
    classifier = BeamFeatClassifier(effort=0.1).fit(table, np.digitize(X[:, 0], [2, 4]))
    assert classifier.predict(table[:0]).shape == (0,)
    assert classifier.predict_proba(table[:0]).shape == (0, 3)
    with pytest.raises(ValueError, match="0 sample"):
        model.fit(table[:0], y[:0])
