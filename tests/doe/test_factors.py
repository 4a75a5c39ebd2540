import numpy as np
import pandas as pd
import pytest

from lawsmith.doe import Factor


def test_a_range_is_coded_from_minus_one_to_one():
    assert Factor("T", min=150, max=200).encode(pd.Series([150, 175, 210])).ravel().tolist() == [-1, 0, 1.4]


def test_levels_get_effect_coding_in_their_own_order():
    factor = Factor("oven", type="cat", levels=["z", "a", "m"])
    assert factor.encode(pd.Series(["m", "z", "a"])).tolist() == [[-1, -1], [1, 0], [0, 1]]


def test_a_custom_coding_is_used_and_levels_match_however_they_are_stored():
    factor = Factor("n", "categorical", levels=np.array([1, 2, 3]), coords=np.array([[0, 0], [1, 0], [0, 1]]))
    assert factor.encode(pd.Series([3.0, "2 ", 1], dtype=object)).tolist() == [[0, 1], [1, 0], [0, 0]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"type": "ordinal"}, "'continuous' or 'categorical'"),
        ({"min": 3, "max": 3}, "min below its max"),
        ({"levels": ["a", "b"]}, "type='categorical'"),
        ({"type": "cat"}, "two or more distinct levels"),
        ({"type": "cat", "levels": ["a", "a"]}, "two or more distinct levels"),
        ({"type": "cat", "levels": "abc", "coords": [[1], [0]]}, "each of its 3 levels"),
        ({"type": "cat", "levels": "abc", "coords": np.eye(3)}, "redundant column"),
    ],
)
def test_a_faulty_factor_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        Factor("A", **arguments)


def test_faulty_settings_are_named():
    with pytest.raises(ValueError, match="'oven' holds 'west'"):
        Factor("oven", "cat", levels=["north", "east"]).encode(pd.Series(["north", "west"]))
    with pytest.raises(ValueError, match="'A' has no usable setting in row 7"):
        Factor("A").encode(pd.Series([1, np.nan], index=[6, 7]))
