import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from lawsmith import load

OLD = Path(__file__).with_name("format1")
rng = np.random.default_rng(0)
X, SHARE = rng.uniform(1, 5, 60).round(2), rng.integers(10, 90, 60)
Y = X * SHARE / 100


def write(path, header="rh", plain=False):
    """A table with a column of percentages, as a spreadsheet saves it."""
    if path.endswith(".csv"):
        rows = [f"{x},{share}{'' if plain else '%'},{y}\n" for x, share, y in zip(X, SHARE, Y, strict=True)]
        Path(path).write_text(f"x,{header},y\n{''.join(rows)}")
        return path
    book = openpyxl.Workbook()
    book.active.append(["x", header, "y"])
    for x, share, y in zip(X, SHARE, Y, strict=True):
        book.active.append([x, share if plain else share / 100, y])
        book.active.cell(book.active.max_row, 2).number_format = '0"%"' if plain else "0%"
    book.save(path)
    return path


@pytest.fixture
def predicted(lawsmith):
    def run(model, table):
        code, out, err = lawsmith("predict", model, table, "--json")
        assert code == 0, err
        return json.loads(out)["predicted"]

    return run


@pytest.mark.parametrize("fitted", ["t.csv", "t.xlsx"])
def test_a_percent_cell_is_a_fraction_in_any_file(lawsmith, predicted, fitted):
    out = lawsmith("fit", write(fitted), "-t", "y", "--save", "y.json")[1]
    assert out.startswith("y = x*rh\n")
    assert fitted == "t.xlsx" or "28% is 0.28" in out
    for path in ("t.csv", "t.xlsx"):
        np.testing.assert_allclose(predicted("y.json", write(path)), Y)


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize("fitted", ["t.csv", "t.xlsx"])
@pytest.mark.filterwarnings("ignore:units cover")
def test_a_column_in_percent_holds_the_number_shown(lawsmith, predicted, fitted, plain):
    out = lawsmith("fit", write(fitted, "rh [%]", plain), "-t", "y", "--save", "y.json")[1]
    assert out.startswith("y = 0.01*x*rh\n")
    for path in ("t.csv", "t.xlsx"):
        for options in (("rh [%]", False), ("rh [%]", True), ("rh", False), ("rh", True), ("rh [-]", False)):
            np.testing.assert_allclose(predicted("y.json", write(path, *options)), Y)


def test_percentages_on_the_other_scale_are_refused(lawsmith):
    lawsmith("fit", write("t.csv", plain=True), "-t", "y", "--save", "whole.json")
    for path in ("t.csv", "t.xlsx"):
        assert "the model was fitted on 11 to" in lawsmith("predict", "whole.json", write(path))[2]
    lawsmith("fit", "t.csv", "-t", "y", "--save", "fraction.json")
    assert "fitted on 0.11 to" in lawsmith("predict", "fraction.json", write("t.csv", "rh [%]", True))[2]


def test_an_experiment_reads_percentages_and_durations_alike_twice(lawsmith, predicted):
    runs = [(share, hours, 10 + share / 10 + 3 * hours) for share in (20, 60) for hours in (1, 2)] * 3
    rows = [f"{share}%,{hours}:00:00,{y + i % 3 / 100}\n" for i, (share, hours, y) in enumerate(runs)]
    Path("t.csv").write_text(f"rh,wait,y\n{''.join(rows)}")
    assert lawsmith("experiment", "t.csv", "-t", "y", "--save", "y.json")[0] == 0
    np.testing.assert_allclose(predicted("y.json", "t.csv"), [y for *_, y in runs], atol=0.03)


@pytest.mark.parametrize(
    ("name", "path", "header"),
    [("text", "t.csv", "rh"), ("workbook", "t.xlsx", "rh [%]"), ("experiment", "t.csv", "rh")],
)
def test_a_model_of_format_1_reads_percentages_as_it_did(predicted, name, path, header):
    load(OLD / f"{name}.json").save("again.json")
    for model in (OLD / f"{name}.json", "again.json"):
        np.testing.assert_allclose(predicted(model, write(path, header)), Y, atol=1e-6)


def test_a_model_of_format_1_converts_coulombs_as_it_did(predicted):
    for header, value in (("x [C]", 2), ("x [mC]", 2000)):
        Path("t.csv").write_text(f"id,{header}\na,{value}\n")
        assert predicted(OLD / "coulomb.json", "t.csv") == pytest.approx([6])


@pytest.mark.filterwarnings("default::lawsmith.ExtrapolationWarning")
def test_a_unit_in_the_cells_is_converted_and_an_unknown_one_refused(lawsmith, predicted, runs):
    lawsmith("fit", "runs.csv", "-t", "energy", "--save", "e.json")
    Path("t.csv").write_text("mass,speed\n3000 g,2\n")
    assert predicted("e.json", "t.csv") == pytest.approx([8.4], rel=1e-3)
    Path("t.csv").write_text("mass [sacks],speed\n3,2\n")
    assert "is in sacks, but the model was fitted on kg" in lawsmith("predict", "e.json", "t.csv")[2]
    Path("t.csv").write_text("mass,speed\n3,2\n3,200\n")
    assert "'speed' is 200 in row 3," in lawsmith("predict", "e.json", "t.csv")[2]


def test_a_numeric_level_is_known_however_it_is_spelled(lawsmith, predicted):
    table = pd.DataFrame({"x": X, "lot": [1.0, 2.0, 3.5] * 20}).eval("y = x + 5*(lot == 2)")
    table.to_csv("t.csv", index=False)
    table.to_excel("t.xlsx", index=False)
    for fitted, other in (("t.csv", "t.xlsx"), ("t.xlsx", "t.csv")):
        lawsmith("fit", fitted, "-t", "y", "--categorical", "lot", "--save", "y.json")
        np.testing.assert_allclose(predicted("y.json", other), table.y)


@pytest.mark.filterwarnings("ignore:units cover")
def test_a_workbook_that_hides_its_formats_is_refused_only_where_they_matter(lawsmith, spreadsheet):
    path = spreadsheet(Path(write("t.xlsx", "rh [%]")).resolve(), "ods")
    assert "Save it as .xlsx or as CSV" in lawsmith("fit", path, "-t", "y")[2]
    assert lawsmith("fit", path, "-t", "y", "--unit", "rh=-")[1].startswith("y = x*rh\n")
