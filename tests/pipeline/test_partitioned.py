import joblib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.model_selection import cross_val_score

from lawsmith import (
    BeamFeatClassifier,
    BeamFeatRegressor,
    NoDiscoveriesWarning,
    OutlierWarning,
    stability_report,
)
from lawsmith.doe import SimpleRegressor
from lawsmith.pipeline import partitioned
from lawsmith.table import partitions

dask = pytest.importorskip("dask")
dd = pytest.importorskip("dask.dataframe")
distributed = pytest.importorskip("distributed")

ROWS = 40_000
rng = np.random.default_rng(0)
TABLE = pd.DataFrame(rng.uniform(1, 5, (ROWS, 3)), columns=["a", "b", "c"])
NOISE = rng.normal(size=ROWS)


@pytest.fixture(autouse=True)
def small_sample(monkeypatch):
    monkeypatch.setattr(partitions, "SAMPLE_ROWS", 600)


@pytest.fixture(scope="module")
def client():
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with (
        distributed.LocalCluster(processes=True, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def fit(table, parts=4, estimator=None, **columns):
    frame = dd.from_pandas(table, npartitions=parts)
    extra = {name: frame[column] for name, column in columns.items()}
    inputs = frame.drop(columns=["y", *columns.values()])
    return (estimator or BeamFeatRegressor()).fit(inputs, frame["y"], **extra)


def constants(model):
    return [(row.value, row.standard_error) for row in model.summary().constants]


def test_the_constants_come_from_every_row_however_they_are_partitioned():
    table = TABLE.assign(y=1.37 * TABLE.a * np.exp(-0.41 * TABLE.b) + 0.01 * NOISE)
    whole, one, many = BeamFeatRegressor().fit(TABLE, table.y), fit(table, 1), fit(table, 20)
    assert many.equation(2) == whole.equation(2) == "y = 1.4*a*exp(-0.41*b)"
    np.testing.assert_allclose(constants(many), constants(one), rtol=1e-6)
    (values, errors), (expected, expected_errors) = (np.transpose(constants(m)) for m in (many, whole))
    np.testing.assert_allclose(values, expected, atol=0.1 * expected_errors.min())
    np.testing.assert_allclose(errors, expected_errors, rtol=0.25)
    assert many.summary().design.rows == ROWS
    assert many.summary().design.selection_rows == ROWS - 600


def test_all_rows_overrule_what_the_sample_snapped():
    table = TABLE.assign(y=0.5003 * TABLE.a * TABLE.b + 0.05 * NOISE)
    assert BeamFeatRegressor().fit(TABLE[:600], table.y[:600]).equation() == "y = a*b/2"
    assert fit(table).coef_ == pytest.approx([0.5003], abs=1e-4)
    assert fit(table.assign(y=TABLE.a * TABLE.b / 2 + 0.05 * NOISE)).equation() == "y = a*b/2"
    assert fit(table.assign(y=TABLE.a * TABLE.b / 2)).equation() == "y = a*b/2"


def test_a_term_that_only_the_sample_supports_is_dropped():
    in_sample = np.isin(np.arange(ROWS), np.random.default_rng(0).choice(ROWS, 600, replace=False))
    table = TABLE.assign(y=TABLE.a * TABLE.b + (TABLE.c - 3) * np.where(in_sample, 1, -0.002) + 0.1 * NOISE)
    model = fit(table)
    assert model.formulas() == ["a*b"]
    assert [(one["formula"], one["kept"]) for one in model.selection_report_] == [("a*b", True), ("c", False)]


def test_gaps_text_weights_groups_and_gross_errors():
    table = TABLE.assign(
        kind=np.where(rng.random(ROWS) < 0.5, "p", "q"), w=1 + TABLE.c, g=np.arange(ROWS) % 999
    )
    table["y"] = 1.7 * TABLE.a + 2.3 * (table.kind == "q") + 0.1 * NOISE / np.sqrt(table.w)
    table.loc[:99, "a"], table.loc[200:249, "y"], table.loc[31_234, "y"] = np.nan, np.nan, 1000
    with pytest.warns(OutlierWarning, match="Row 31234"):
        model = fit(table, sample_weight="w", groups="g")
    assert model.summary().design.rows == ROWS - 151
    np.testing.assert_allclose(model.predict(table[300:310]), table.y[300:310], atol=0.25)


def test_classes():
    odds = 0.8 * TABLE.a - 1.1 * TABLE.b + 1
    table = TABLE.assign(y=np.where(rng.logistic(size=ROWS) < odds, "yes", "no"))
    model = fit(table, estimator=BeamFeatClassifier())
    residual = (table.y == "yes") - model.predict_proba(TABLE)[:, 1]
    # The likelihood of all rows is at its peak, where the residuals are orthogonal to the log-odds.
    assert np.mean(residual * model.decision_function(TABLE)) == pytest.approx(0, abs=1e-4)
    assert np.corrcoef(model.decision_function(TABLE), odds)[0, 1] > 0.97
    assert model.results_[0].design.rows == ROWS


def test_a_table_without_a_law_is_refitted_too():
    signal = np.abs(TABLE.a - 3) * np.sin(TABLE.b) + np.floor(TABLE.c)
    model = fit(TABLE.assign(y=signal + NOISE))
    assert np.mean(signal + NOISE - model.predict(TABLE)) == pytest.approx(0, abs=0.005)
    assert model.score(TABLE, signal) > 0.8
    with pytest.warns(NoDiscoveriesWarning):
        assert fit(TABLE.assign(y=NOISE + 5)).intercept_ == pytest.approx(5 + NOISE.mean(), abs=1e-4)


def test_a_small_frame_gives_the_result_of_pandas():
    table = TABLE[:300].assign(y=TABLE.a / TABLE.b + 0.1 * NOISE)
    assert fit(table).expression_ == BeamFeatRegressor().fit(TABLE[:300], table.y).expression_


def test_a_target_that_is_not_beside_the_frame_is_refused():
    with pytest.raises(ValueError, match="y must be a Dask Series with the same partitions"):
        BeamFeatRegressor().fit(dd.from_pandas(TABLE, npartitions=2), NOISE)


def merged(table):
    left, right = (dd.from_pandas(table[part], npartitions=4) for part in (["id", "a", "b"], ["id", "y"]))
    return left.merge(right, on="id")


@pytest.mark.parametrize(
    "build",
    [
        merged,
        lambda table: merged(table).repartition(npartitions=7),
        lambda table: merged(table).query("a > 1.5"),
        lambda table: dd.from_pandas(table, npartitions=4).shuffle("id"),
        lambda table: dd.from_pandas(table.assign(id=table.id % 9), npartitions=4).set_index("id"),
        lambda table: dd.from_pandas(table.assign(id=table.id % 9), npartitions=4).sort_values("id"),
    ],
)
def test_each_row_keeps_its_target_through_a_shuffle(build):
    frame = build(TABLE.assign(y=TABLE.a * TABLE.b / 2 + 0.05 * NOISE, id=rng.permutation(ROWS)))
    model = BeamFeatRegressor().fit(frame[["a", "b"]], frame.y)
    assert model.equation() == "y = a*b/2"
    assert model.summary().design.rows == len(frame)
    assert model.score(frame[["a", "b"]], frame.y) > 0.99


def test_plots_and_experiments_keep_each_row_with_its_target():
    frame = merged(TABLE[:400].assign(y=2 * TABLE.a - TABLE.b, id=rng.permutation(400)))
    X = frame[["a", "b"]]
    assert SimpleRegressor().fit(X, frame.y).score(X, frame.y) == pytest.approx(1)
    model = BeamFeatRegressor().fit(X, frame.y)
    np.testing.assert_allclose(
        *model.plot_fit(X, frame.y, Figure().subplots()).collections[0].get_offsets().T, atol=1e-9
    )
    assert len(model.plot_effects(X, ax=Figure().subplots(2))) == 2


def test_parquet_partitions_that_dask_fuses(tmp_path):
    dd.from_pandas(TABLE.assign(y=TABLE.a / TABLE.b), npartitions=8).to_parquet(tmp_path)
    frame = dd.read_parquet(tmp_path)
    for X in (frame[["a", "b"]], frame.drop(columns="y"), frame[["a", "b"]].fillna(1)):
        assert BeamFeatRegressor().fit(X, frame.y).equation() == "y = a/b"


def test_levels_that_each_partition_knows_only_some_of():
    table = TABLE.assign(site=np.repeat([10, 20, 30, 40], ROWS // 4))
    frame = dd.from_pandas(table.assign(y=table.a + 5 * (table.site == 20)), npartitions=4)
    frame = frame.astype({"site": "category"})
    assert set(BeamFeatRegressor().fit(frame[["a", "site"]], frame.y).formulas()) == {"a", "[site=20]"}


def test_empty_partitions_are_fitted_and_predicted():
    frame = dd.from_pandas(TABLE.assign(y=TABLE.a / TABLE.b, row=np.arange(ROWS)), npartitions=4)
    frame = frame[frame.row >= ROWS // 2]
    model = BeamFeatRegressor().fit(frame[["a", "b"]], frame.y)
    predictions = frame.map_partitions(model.predict, meta=np.empty(0)).compute()
    np.testing.assert_allclose(predictions, frame.y.compute())
    np.testing.assert_array_equal(model.predict(frame[["b", "a"]]), predictions)


def test_a_cluster_fits_a_frame_that_only_its_workers_hold(client, monkeypatch):
    table = TABLE.assign(y=1.37 * TABLE.a / TABLE.b + 0.1 * NOISE)
    with dask.config.set(scheduler="synchronous"):
        local = fit(table)
    sizes = []
    over_partitions = partitioned.over_partitions
    monkeypatch.setattr(
        "lawsmith.pipeline.discovery.over_partitions",
        lambda *arguments: sizes.append(len(arguments[2].y)) or over_partitions(*arguments),
    )
    frame = dd.from_pandas(table, npartitions=4).persist()
    with distributed.get_task_stream(client) as stream:
        model = BeamFeatRegressor().fit(frame[["a", "b", "c"]], frame["y"])
    assert sizes == [600]
    assert any("reduce" in str(task["key"]) for task in stream.data)
    np.testing.assert_allclose(constants(model), constants(local))
    np.testing.assert_allclose(model.coef_, BeamFeatRegressor().fit(TABLE, table.y).coef_, rtol=1e-5)


def test_joblib_runs_refits_on_a_cluster(client):
    X, y = TABLE[:200], (TABLE.a / TABLE.b + 0.1 * NOISE)[:200]
    with joblib.parallel_config(backend="dask"), distributed.get_task_stream(client) as stream:
        report = stability_report(BeamFeatRegressor(), X, y, n_splits=3)
        scores = cross_val_score(BeamFeatRegressor(), X, y, cv=2)
    assert stream.data
    np.testing.assert_array_equal(
        report.scores, stability_report(BeamFeatRegressor(), X, y, n_splits=3).scores
    )
    np.testing.assert_array_equal(scores, cross_val_score(BeamFeatRegressor(), X, y, cv=2))
