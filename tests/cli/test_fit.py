import json
import re
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest


def test_prints_the_equation_with_its_account(lawsmith, runs):
    code, out, err = lawsmith("fit", "runs.csv", "--target", "energy [J]")
    assert (code, err) == (0, "")
    assert out.splitlines()[0].endswith("*mass*speed^2")
    assert all(part in " ".join(out.split()) for part in ("95% interval", "held-out", "false-discovery rate"))


def test_json_names_gross_errors_and_cells_as_the_file_does(lawsmith, runs):
    runs.loc[10, "energy [J]"] *= 100
    table = runs.iloc[:, ::-1].to_csv(index=False, sep=";", decimal=",")
    Path("runs.csv").write_text(f"Drop tests\n\n{table}")
    code, out, _ = lawsmith("fit", "runs.csv", "-t", "Energy", "--json", "--export", "formula.txt")
    result = json.loads(out)
    assert (code, result["outlier_rows"], result["fdr_scope"]) == (0, [14], "printed equation")
    assert "Row 14 of the file lies too far" in "".join(result["notes"])
    assert result["constants"][0]["value"] == pytest.approx(0.7, rel=1e-3)
    assert Path("formula.txt").read_text().endswith("*POWER(C4, 2)*D4")


def test_nothing_found_has_its_own_exit_code(lawsmith, runs):
    code, out, _ = lawsmith("fit", "runs.csv", "-t", "height", "--use", "mass", "speed")
    assert code == 3
    assert "No term passed" in out


def test_a_faulty_cell_in_an_ignored_column_does_no_harm(lawsmith, runs):
    runs.assign(remark=["?!", *range(119)]).to_csv("runs.csv", index=False)
    assert "row 2 has '?!'" in lawsmith("fit", "runs.csv", "-t", "energy")[2]
    assert lawsmith("fit", "runs.csv", "-t", "energy", "--ignore", "remark")[0] == 0


def test_a_text_target_is_classified(lawsmith, runs):
    chance = 1 / (1 + np.exp(9 - 3 * runs["speed [m/s]"]))
    runs["fate"] = np.where(np.random.default_rng(1).random(120) < chance, "broke", "held")
    runs.to_csv("runs.csv", index=False)
    options = ["--use", "speed", "--save", "fate.json", "--report", "fate.html"]
    assert lawsmith("fit", "runs.csv", "-t", "fate", *options)[0] == 0
    result = json.loads(lawsmith("predict", "fate.json", "runs.csv", "--json")[1])
    assert np.abs(result["P(broke)"] - chance).mean() < 0.1
    Path("new.csv").write_text("id,speed\n1,4.9\n2,\n")
    assert json.loads(lawsmith("predict", "fate.json", "new.csv", "--json")[1])["predicted"] == [
        "broke",
        None,
    ]
    assert "Calibration" in Path("fate.html").read_text("utf-8")


def equation(lawsmith, *arguments):
    code, out, err = lawsmith("fit", *arguments)
    assert (code, err) == (0, "")
    return out.splitlines()[0]


def test_a_unit_is_settled_by_its_column_or_asked_for(lawsmith):
    T, V = np.random.default_rng(0).uniform([[10], [1]], [[90], [5]], (2, 200))
    gas = pd.DataFrame({"T [C]": T, "V [L]": V, "p [kPa]": 8.314 * (T + 273.15) / V})
    gas.to_csv("gas.csv", index=False)
    assert "(T + 273.15)/V" in equation(lawsmith, "gas.csv", "-t", "p")
    gas.rename(columns={"T [C]": "the inlet [C]"}).to_csv("gas.csv", index=False)
    code, _, err = lawsmith("fit", "gas.csv", "-t", "p")
    assert code == 1
    assert "could be coulomb or degC" in err
    assert "--unit 'the inlet=degC'" in err
    assert "273.15" in equation(
        lawsmith, "gas.csv", "-t", "p", "--unit", "the inlet=degC", "--save", "p.json"
    )
    predicted = json.loads(lawsmith("predict", "p.json", "gas.csv", "--json")[1])["predicted"]
    np.testing.assert_allclose(predicted, gas["p [kPa]"], rtol=1e-6)


@pytest.mark.parametrize(
    ("column", "value", "options"),
    [
        ("mass [kg]", np.inf, []),
        ("energy [J]", np.inf, []),
        ("height [m]", -1, ["--weight", "height"]),
        ("height [m]", np.nan, ["--group", "height"]),
    ],
)
def test_an_error_counts_rows_as_the_sheet_does(lawsmith, runs, column, value, options):
    runs.loc[0, "energy [J]"], runs.loc[3, column] = np.nan, value
    Path("runs.csv").write_text(f"Drop tests\n\n{runs.to_csv(index=False)}")
    assert "in row 7." in lawsmith("fit", "runs.csv", "-t", "energy", *options)[2]


def test_parquet_decimals_are_numbers_and_binary_data_is_named(lawsmith):
    table = pd.DataFrame({"x": range(1, 101), "y": [Decimal("1.5") * i for i in range(1, 101)]})
    table.assign(photo=[bytes([255, i]) for i in range(100)], tags=[[1, 2]] * 100).to_parquet("t.parquet")
    assert "column 'photo' holds binary data" in lawsmith("fit", "t.parquet", "-t", "y")[2]
    assert equation(lawsmith, "t.parquet", "-t", "y", "--use", "x", "--save", "y.json") == "y = 3*x/2"
    assert lawsmith("predict", "y.json", "t.parquet")[1].splitlines()[2].endswith(",3.0")


def test_durations_are_seconds(lawsmith):
    laps = np.arange(1, 61)
    Path("t.csv").write_text("laps,time\n" + "".join(f"{n},{n // 30}:{2 * n % 60:02}:00\n" for n in laps))
    assert equation(lawsmith, "t.csv", "-t", "time").endswith("= 120*laps")
    assert equation(lawsmith, "t.csv", "-t", "laps") == "laps = 0.008333*`time (seconds)`"


def test_the_delimiter_can_be_named(lawsmith):
    Path("t.txt").write_text("x:y\n" + "".join(f"{x}:{3 * x}\n" for x in range(1, 61)))
    assert equation(lawsmith, "t.txt", "-t", "y", "--delimiter", ":") == "y = 3*x"
    assert lawsmith("fit", "t.txt", "-t", "y", "--delimiter", "::")[0] == 2


@pytest.mark.filterwarnings("ignore:units cover")
def test_the_excel_formula_agrees_with_the_file_that_was_fitted(lawsmith, spreadsheet):
    rng = np.random.default_rng(0)
    share, load, dose = rng.integers(10, 90, (3, 200))
    lot = rng.choice(["1.0", "2.0", "3.0"], 200)
    table = pd.DataFrame({"rh": [f"{n}%" for n in share], "load [%]": [f"{n}%" for n in load], "lot": lot})
    table["dose"], table["y"] = [f"{n} mg" for n in dose], share * load / 100 + dose + 30 * (lot == "2.0")
    table.to_csv("t.csv", index=False)
    assert lawsmith("fit", "t.csv", "-t", "y", "--categorical", "lot", "--export", "y.txt")[0] == 0
    formula = Path("y.txt").read_text()
    table["formula"] = [re.sub(r"\b([A-D])2\b", rf"\g<1>{row}", formula) for row in range(2, 202)]
    table.to_csv("t.csv", index=False)
    calculated = pd.read_excel(spreadsheet(Path("t.csv").resolve(), "xlsx"), engine="openpyxl")
    np.testing.assert_allclose(calculated["formula"], table.y, rtol=1e-9)


def test_the_operators_the_intercept_and_the_rows_can_be_set(lawsmith, runs):
    flags = ["--functions", "--operators", "add", "--intercept", "yes", "--rows", "series", "--json"]
    result = json.loads(lawsmith("fit", "runs.csv", "-t", "energy", *flags)[1])
    assert [term["formula"] for term in result["terms"]] == ["speed", "mass"]
    assert (result["constants"][-1]["name"], result["design"]["dependence"]) == ("intercept", "serial")
