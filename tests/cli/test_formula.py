import io
import json

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def assay(tmp_path):
    conc, enzyme = np.tile([0.1, 0.2, 0.5, 1, 2, 4, 8, 16], 2), np.repeat([1, 2], 8)
    rate = 20 * enzyme * conc / (1.3 + conc) + np.random.default_rng(0).normal(0, 0.2, 16)
    pd.DataFrame({"enzyme": enzyme, "conc [mM]": conc, "rate": rate}).to_csv(
        tmp_path / "assay.csv", index=False
    )


FIT = ("fit", "assay.csv", "-t", "rate")


def test_a_formula_is_fitted_saved_compared_and_solved(lawsmith, assay, tmp_path):
    formula = ("--formula", "Vmax*conc/(Km + conc)", "--bounds", "Km=0:", "--derive", "log Km=log10(Km)")
    code, out, err = lawsmith(
        *FIT, *formula, "--by", "enzyme", "--save", "by.json", "--report", "by.html", "--json"
    )
    found = json.loads(out)
    assert (code, err) == (0, "")
    assert [one["Vmax"] for one in found["specimens"]] == pytest.approx([20, 40], rel=0.02)
    assert found["derived"][0]["value"] == pytest.approx(np.log10(1.3), abs=0.02)

    assert lawsmith(*FIT, "--formula", "Hill", "--use", "conc", "--fix", "n=1", "--save", "one.json")[0] == 0
    assert lawsmith("compare", "assay.csv", "one.json", "by.json")[1].splitlines()[1].startswith("by.json")

    (tmp_path / "new.csv").write_text("enzyme,rate\n1,10\n2,10\n1,30\n")
    solved = pd.read_csv(io.StringIO(lawsmith("predict", "by.json", "new.csv", "--solve", "conc")[1]))
    assert solved["solved conc [mM]"][:2].tolist() == pytest.approx([1.3, 1.3 / 3], rel=0.05)
    assert solved["status of conc [mM]"][2] == "no solution: the reading lies above the curve"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--by", "enzyme"], "Michaelis-Menten"),
        (["--template", "a*enzyme*f(conc)", "--unit", "enzyme=1"], "Template: a*enzyme*f(conc)"),
        (
            ["--constraint", "increasing in conc", "--range", "conc=0:100", "--by", "enzyme"],
            "conc from 0 to 100",
        ),
        (
            ["--formula", "a*enzyme*sat(conc, K)", "--define", "sat(u, K) = u/(K + u)", "--noise", "heavy"],
            "heavy tails",
        ),
        (["--sigma", "enzyme", "--formula", "Hill"], "χ² is"),
    ],
)
def test_flags_reach_the_model(lawsmith, assay, options, expected):
    code, out, _ = lawsmith(*FIT, *options)
    assert (code, expected in " ".join(out.split())) == (0, True)


def test_several_targets_are_predicted_side_by_side(lawsmith, runs, tmp_path):
    runs.assign(momentum=runs["mass [kg]"] * runs["speed [m/s]"]).to_csv(tmp_path / "runs.csv", index=False)
    assert (
        "momentum = mass*speed"
        in lawsmith("fit", "runs.csv", "-t", "energy", "-t", "momentum", "--save", "m.json")[1]
    )
    table = pd.read_csv(io.StringIO(lawsmith("predict", "m.json", "runs.csv")[1]))
    np.testing.assert_allclose(
        table[["predicted energy [J]", "predicted momentum"]], table[["energy [J]", "momentum"]], rtol=0.01
    )


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        (["--start", "a=1"], 1, "--start needs --formula"),
        (["--formula", "a*conc", "--guess", "a*conc"], 1, "--guess is for the search"),
        (["--formula", "a*conc", "--bounds", "a=1"], 2, "LOW:HIGH"),
        (["--formula", "a*cnc"], 1, "Did you mean 'conc'"),
        (["--by", "rate"], 1, "different columns"),
    ],
)
def test_faults_are_named(lawsmith, assay, options, code, message):
    found, _, err = lawsmith(*FIT, *options)
    assert (found, message in err) == (code, True)
