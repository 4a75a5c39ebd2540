import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

from lawsmith.table.columns import MAX_LEVELS, describe, encode
from lawsmith.table.intake import take_in


def encoded(values):
    frame = (pl if isinstance(values, pl.Series) else pd).DataFrame({"c": values})
    table = take_in(frame, np.arange(len(values)))
    return dict(zip(table.encoding.names, np.nan_to_num(table.X.T, nan=-1).tolist(), strict=True))


WORDS = ["b", "a", "c", None, "a", "b", "c"]


@pytest.mark.parametrize(
    "values",
    [
        WORDS,
        ["b ", "a", " c", "", "a", "b", "c"],
        pd.Categorical(WORDS, categories=["z", "c", "b", "a"]),
        pd.array(WORDS, dtype="string"),
        pl.Series(WORDS),
        pl.Series(WORDS, dtype=pl.Categorical),
    ],
)
def test_text_becomes_one_indicator_for_each_level(values):
    assert encoded(values) == {
        "[c=a]": [0, 1, 0, -1, 1, 0, 0],
        "[c=b]": [1, 0, 0, -1, 0, 1, 0],
        "[c=c]": [0, 0, 1, -1, 0, 0, 1],
    }


def test_two_levels_need_one_indicator():
    assert encoded(["no", "yes", "no"]) == {"[c=yes]": [0, 1, 0]}


@pytest.mark.parametrize("kind", [list, pd.array, pl.Series])
def test_booleans_keep_their_name(kind):
    assert encoded(kind([True, None, False])) == {"c": [1, -1, 0]}


def test_categorical_numbers_are_levels():
    assert list(encoded(pd.Categorical([4.0, 6.0, 8.0] * 2))) == ["[c=4]", "[c=6]", "[c=8]"]


def test_only_the_commonest_levels_are_marked():
    names = encoded([f"site {k}" for k in range(50)] * 3 + ["site 9"])
    assert len(names) == MAX_LEVELS
    assert "[c=site 9]" in names


def test_identifiers_are_left_out_and_reported():
    table = take_in(pd.DataFrame({"id": list("abcd"), "x": [1, 2, 3, 4]}), [1, 2, 3, 4])
    assert table.encoding.names == ["x"]
    assert "'id'" in table.notes[0]


def test_numbers_held_as_text_are_read_exactly():
    assert encoded([" 0.1", "1e3", "", "0.30000000000000004"]) == {"c": [0.1, 1000, -1, 0.30000000000000004]}


def test_a_stray_word_among_numbers_is_named():
    with pytest.raises(ValueError, match=r"'c' holds '<0\.1'"):
        encoded([*map(str, range(20)), "<0.1"])


DAYS = [datetime.date(2024, 3, 1), None, datetime.date(2024, 2, 28)]


@pytest.mark.parametrize(
    "values", [DAYS, pd.to_datetime(DAYS), pl.Series(DAYS), ["2024-03-01", None, "2024-02-28T00:00"]]
)
def test_dates_count_days_from_the_first(values):
    assert encoded(values) == {"c (days since 2024-02-28)": [2, -1, 0]}


def test_durations_count_seconds():
    assert encoded(pd.to_timedelta(["1min", None, "2s"])) == {"c (seconds)": [60, -1, 2]}


def test_a_cell_that_is_a_container_is_refused():
    with pytest.raises(TypeError, match="'c' holds an unhashable"):
        encoded([{"a": 1}, 2.0])


def test_binary_data_and_bare_numbers_for_durations_are_named():
    with pytest.raises(ValueError, match="'photo' holds binary data"):
        describe(pd.Series([b"\xff", b"a"]), "photo", 0)
    columns, _ = describe(pd.Series(pd.to_timedelta([1, 2], "s")), "wait", 0)
    for cells in ([90.0], ["90"], ["soon"]):
        with pytest.raises(ValueError, match="'wait' must hold durations"):
            encode(pd.Series(cells), "wait", columns)
