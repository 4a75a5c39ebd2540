import numpy as np
import pandas as pd
import polars as pl
import pytest

from lawsmith import UnseenLevelWarning
from lawsmith.table.intake import take_in

COLUMNS = {"x": [1.0, 2, 3, 4, 5, 6], "kind": list("abcabc"), "z": [3.0, 1, 4, 1, 5, 9]}
FRAME = pd.DataFrame(COLUMNS)
TABLE = take_in(FRAME, range(6))


@pytest.mark.parametrize(
    "X", [FRAME, FRAME[["z", "kind", "x"]].assign(extra=0), FRAME.to_numpy(), pl.DataFrame(COLUMNS)]
)
def test_new_rows_get_the_training_columns(X):
    np.testing.assert_array_equal(TABLE.encoding.encode(X), TABLE.X)
    np.testing.assert_array_equal(TABLE.encoding.encode(X[4:5]), TABLE.X[4:5])


def test_columns_that_are_not_read_may_be_absent_or_faulty():
    assert TABLE.encoding.encode(pd.DataFrame({"z": [7.0], "x": ["?"]}), used=[4])[0, 4] == 7


def test_an_unseen_level_is_none_of_the_known_ones():
    with pytest.warns(UnseenLevelWarning, match="'kind'.*'d'"):
        assert TABLE.encoding.encode([[1, "d", 2]]).tolist() == [[1, 0, 0, 0, 2]]


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (FRAME[["x", "kind"]], "no column 'z'"),
        (np.ones((2, 2)), "X has 2 features, but lawsmith is expecting 3"),
        (FRAME.assign(z=np.inf), "'z' holds infinity"),
        (FRAME.assign(z="high"), "'z' holds 'high'"),
    ],
)
def test_faulty_rows_are_refused(X, message):
    with pytest.raises(ValueError, match=message):
        TABLE.encoding.encode(X)
