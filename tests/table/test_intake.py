import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse

from lawsmith.table.intake import MAX_COLUMNS, take_in

X = np.arange(24.0).reshape(8, 3) ** [1, 2, 1]
Y = np.arange(8.0)


@pytest.mark.parametrize("array", [X, np.asfortranarray(X), np.repeat(X, 2, axis=1)[:, ::2], X[::-1]])
def test_float64_is_never_copied(array):
    table = take_in(array, Y)
    assert np.shares_memory(table.X, array)
    assert np.shares_memory(table.encoding.encode(array), array)
    np.testing.assert_array_equal(table.encoding.ranges, [[0, 21], [1, 484], [2, 23]])


@pytest.mark.parametrize(
    "data",
    [
        X.astype(np.float32),
        X.astype(">f8"),
        X.astype(np.uint16),
        X.astype(object),
        X.astype(str),
        X.tolist(),
        np.ma.array(X),
        pd.DataFrame(X),
        pd.DataFrame(X).convert_dtypes(),
        pl.DataFrame(X, schema=["x0", "x1", "x2"]),
        {f"x{j}": X[:, j] for j in range(3)},
    ],
)
def test_every_container_gives_the_same_matrix(data):
    table = take_in(data, Y)
    assert table.X.dtype == np.float64
    assert table.encoding.names == ["x0", "x1", "x2"]
    np.testing.assert_array_equal(table.X, X)


def test_names_are_kept_as_they_are():
    names = ["lambda", "flow rate (L/s)", "temp_%"]
    table = take_in(pd.DataFrame(X, columns=names), pd.Series(Y, name="NT-proBNP"))
    assert (table.encoding.names, table.target_name) == (names, "NT-proBNP")
    assert take_in(X, pl.Series("E", Y)).target_name == take_in(X, pd.DataFrame({"E": Y})).target_name == "E"


def test_rows_without_a_target_or_a_weight_are_left_out():
    table = take_in(X, [None, *Y[1:]], [1, 0, 1, 1, 1, 1, 1, 2])
    np.testing.assert_array_equal(table.rows, range(2, 8))
    np.testing.assert_array_equal(table.X, X[2:])
    np.testing.assert_array_equal(table.weights, [1, 1, 1, 1, 1, 2])
    assert table.notes == ("Left out 1 of 8 rows, where the target is missing.",)


def test_constant_empty_and_duplicate_columns_are_idle():
    table = take_in(pd.DataFrame({"a": Y, "one": 1, "copy": Y, "void": np.nan, "b": -Y}), Y)
    assert table.encoding.idle == (1, 2, 3)
    assert table.gappy == ()
    assert "Left out column 'copy', which repeats 'a'." in table.notes


def test_classes_are_sorted_and_may_be_missing():
    table = take_in(X, pd.Series(["b", "a", None, "c"] * 2), classify=True)
    assert table.classes.tolist() == ["a", "b", "c"]
    assert table.y.tolist() == [1, 0, 2] * 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((X[:, 0], Y), "Reshape your data"),
        ((X[:1], Y[:1]), "1 sample"),
        ((X[:, :0], Y), "0 feature"),
        ((pd.DataFrame(), []), "0 feature"),
        ((pd.DataFrame({"a": []}), []), "0 sample"),
        (([[1, 2], [3]], [1, 2]), "differ in length"),
        ((X, None), "y is None"),
        ((X, Y[1:]), "8 rows and y has 7"),
        ((X, X), "1d array"),
        ((X * 1j, Y), "Complex"),
        ((np.where(X == 16, np.inf, X), Y), "'x1' holds infinity in row 1"),
        ((X, np.where(Y == 3, -np.inf, Y)), "infinity in row 3"),
        ((X, list("abcdefgh")), "'y' holds 'a' where a number"),
        ((X, Y, -Y), "-1.0 in row 1"),
        ((X, Y, Y[1:]), "one weight for each"),
        ((X, Y, 0 * Y), "weight above zero"),
        ((pd.DataFrame(X, columns=["a", "b", "a"]), Y), "2 columns are named 'a'"),
        ((pd.DataFrame({"id": list("abcdefgh")}), Y), "no column that an equation can read"),
        ((np.zeros((2, MAX_COLUMNS + 1)), [0, 1]), "the limit is"),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        take_in(*arguments)


def test_sparse_input_is_refused():
    with pytest.raises(TypeError, match="dense"):
        take_in(scipy.sparse.csr_array(X), Y)
