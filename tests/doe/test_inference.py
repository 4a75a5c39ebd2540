import numpy as np
import pandas as pd
import pytest

from lawsmith.doe import Factor, SamsRegressor, SimpleRegressor


def test_columns_that_are_no_factors_are_left_out_and_the_frame_is_unchanged(screening):
    runs, y = screening
    table = runs.assign(RunOrder=range(1, 13), label=list("abcdefghijkl"), lab="X", blank=np.nan, height=y)
    table = table.assign(remark=["spilt", "late"] + [None] * 10, day=pd.date_range("2020-01-01", periods=12))
    before = table.copy()
    model = SamsRegressor().fit(table, table.height)
    assert [factor.name for factor in model.factors_] == list(runs)
    assert len(model.notes_) == 7
    assert model.formula() == SamsRegressor().fit(runs, y.rename("height")).formula()
    pd.testing.assert_frame_equal(table, before)


def test_a_factor_that_equals_the_response_stays(factorial):
    assert SamsRegressor().fit(factorial(4), factorial(4).B.to_numpy()).active_effects_ == ("B",)


def test_columns_headed_as_groups_are_random_effects(split_plot):
    runs, y = split_plot
    inferred = SimpleRegressor().fit(runs.rename(columns={"plot": "Whole Plots"}), y).summary()
    pd.testing.assert_frame_equal(
        inferred.effects, SimpleRegressor(random_effects="plot").fit(runs, y).summary().effects
    )
    assert inferred.notes == ("Took column 'Whole Plots' for a random effect, by its name.",)


@pytest.mark.parametrize(
    ("settings", "factor"),
    [
        ("a b c d e a b c d a", Factor("x", "cat", levels="abcde")),
        ("0 5 9 20 none 0 5 9 20 none", Factor("x", "cat", levels=["0", "20", "5", "9", "none"])),
        ("2 4 2 4 2 4 2 4 2 4", Factor("x", min=2, max=4)),
    ],
)
def test_text_is_labels_unless_it_is_numbers(settings, factor):
    assert SimpleRegressor().fit({"x": settings.split()}, range(10)).factors_ == (factor,)


@pytest.mark.parametrize("settings", ["1 -1 1 -1 n/a 1 -1 1", "1.5 2.5 3.1 4.7 n/a 6.2 7.9 8.3"])
def test_a_slip_in_a_column_of_numbers_is_refused(settings):
    with pytest.raises(ValueError, match="'x' holds 'n/a' where a number"):
        SimpleRegressor().fit({"x": settings.split()}, range(8))
