import json
from pathlib import Path

import numpy as np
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
    assert "noise: 14." in "".join(result["notes"])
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
