import numpy as np
import pandas as pd
import polars as pl
import pytest

from lawsmith.doe import Factor, SimpleRegressor


def test_runs_without_a_response_are_left_out_even_if_blank(split_plot):
    runs, y = split_plot
    kept = runs.index % 9 > 0
    gappy = SimpleRegressor(random_effects="plot").fit(runs[kept].reindex(runs.index), y.where(kept))
    assert gappy.formula() == SimpleRegressor(random_effects="plot").fit(runs[kept], y[kept]).formula()
    assert gappy.score(runs, y.where(kept)) == gappy.score(runs[kept], y[kept])


def test_every_kind_of_table_gives_the_same_fit(factorial):
    runs, y = factorial(3), [1, 4, 2, 8, 5, 7, 3, 9]
    factors = [Factor(name) for name in runs]
    expected = SimpleRegressor(factors).fit(runs, y).predict(runs)
    array = runs.to_numpy()
    tables = [
        array,
        np.asfortranarray(array, np.float32),
        array.tolist(),
        runs.astype(str),
        runs[list("CAB")],
    ]
    for table in [*tables, runs.to_dict("list"), pl.DataFrame(runs.to_dict("list"))]:
        assert SimpleRegressor(factors).fit(table, y).predict(table).tolist() == expected.tolist()


def test_a_coded_design_keeps_its_axial_points_and_a_wrong_range_is_noted():
    runs = pd.DataFrame({"A": [-1.4, -1, 0, 1, 1.4, 0], "T": [150, 200, 175, 150, 200, 160]})
    assert SimpleRegressor().fit(runs, range(6)).factors_ == (Factor("A"), Factor("T", min=150, max=200))
    assert "'T' lie far outside" in SimpleRegressor([Factor("T")]).fit(runs, range(6)).notes_[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"factors": [Factor("tmie")]}, "Did you mean 'time'"),
        ({"random_effects": ["plots"]}, "Did you mean 'plot'"),
        ({"random_effects": ["each"]}, "72 group"),
        ({"factors": [Factor("plot")], "random_effects": ["plot"]}, "named twice"),
        ({"factors": [Factor("oven")]}, "'oven' holds 'east' where a number"),
    ],
)
def test_faulty_columns_are_named(split_plot, arguments, message):
    runs, y = split_plot
    with pytest.raises(ValueError, match=message):
        SimpleRegressor(**arguments).fit(runs.assign(each=runs.index), y)


def test_too_many_groups_or_cells_are_refused():
    rows = np.arange(60_000)
    runs = pd.DataFrame({"A": rows % 2, "many": rows // 2, "some": rows % 2000})
    with pytest.raises(ValueError, match="30,000 groups"):
        SimpleRegressor([Factor("A")], random_effects=["many"]).fit(runs, rows)
    with pytest.raises(ValueError, match="limit of 100,000,000 cells"):
        SimpleRegressor([Factor("A")], random_effects=["some"]).fit(runs, rows)
