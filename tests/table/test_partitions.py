import numpy as np
import pandas as pd
import pytest

from lawsmith.table import partitions
from lawsmith.table.partitions import gathered, in_sample, partition

dd = pytest.importorskip("dask.dataframe")

TABLE = pd.DataFrame({"x": np.arange(400) / 7, "kind": list("pq") * 200, "y": np.arange(400) * 3})


@pytest.fixture(autouse=True)
def small_sample(monkeypatch):
    monkeypatch.setattr(partitions, "SAMPLE_ROWS", 60)


def restless(table, parts=4):
    """A frame whose rows come in another order each time that they are computed."""
    return (
        dd.from_pandas(table, npartitions=parts)
        .clear_divisions()
        .map_partitions(lambda part: part.sample(frac=1).reset_index(drop=True))
    )


def found_again(whole):
    tables = [table.compute() for table in whole.tables]
    rows = [in_sample(table, own, whole.sampled) for table, own in zip(tables, whole.sampled, strict=True)]
    return whole.layout.split(pd.concat(table.iloc[own] for table, own in zip(tables, rows, strict=True)))


@pytest.mark.parametrize("parts", [4, 12])
def test_the_sample_is_known_again_in_any_order_and_partition(parts):
    frame = restless(TABLE).repartition(npartitions=parts)
    whole, sample = partition(frame[["x", "kind"]], frame.y, frame.x, None, 0)
    np.testing.assert_allclose(sample.y, 21 * sample.X.x)
    np.testing.assert_array_equal(sample.weights, sample.X.x)
    assert (len(sample.y), sample.y.name, whole.rows) == (60, "y", 400)
    assert set(found_again(whole).y) <= set(sample.y)
    assert parts > 4 or sorted(found_again(whole).y) == sorted(sample.y)


def test_equal_rows_are_in_the_sample_as_often_as_they_were_drawn():
    frame = restless(TABLE.assign(y=TABLE.y % 5))
    whole, sample = partition(frame[["kind"]], frame.y, None, None, 0)
    assert sorted(found_again(whole).y) == sorted(sample.y)


def test_a_gathered_row_keeps_its_target():
    frame = restless(TABLE)
    X, y, *_ = gathered(frame[["x"]], frame.y)
    np.testing.assert_allclose(y, 21 * X.x)


def test_separate_frames_are_paired_unless_their_rows_differ():
    X = dd.from_pandas(TABLE[["x"]], npartitions=1)
    assert gathered(X, dd.from_pandas(TABLE.y, npartitions=1))[1].tolist() == TABLE.y.tolist()
    for y in (TABLE.y[::-1], TABLE.y[1:]):
        with pytest.raises(ValueError, match="X and 'y' differ in the number or the order"):
            gathered(X, dd.from_pandas(y, npartitions=1, sort=False))
