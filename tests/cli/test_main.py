import json
import subprocess
import sys
from pathlib import Path

import pytest


def test_help_loads_no_scientific_library():
    command = [sys.executable, "-X", "importtime", "-m", "lawsmith", "fit", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--target COLUMN" in done.stdout
    assert "numpy" not in done.stderr


def test_the_demo_finds_keplers_third_law(lawsmith):
    code, out, err = lawsmith("demo")
    assert (code, err) == (0, "")
    assert "searched whole" in " ".join(out.split())
    assert [term["formula"] for term in json.loads(lawsmith("demo", "--json")[1])["terms"]] == [
        "distance^(3/2)"
    ]


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("", 2, "required: COMMAND"),
        ("fit runs.csv", 2, "--target"),
        ("fit runs.csv -t energy --unit kg", 2, "write COLUMN=UNIT"),
        ("fit runs.csv -t energy --export model.js", 2, "must end in"),
        ("fit runs.csv -t energy --encoding rot13", 2, "not an encoding"),
        ("fit lost.csv -t energy", 1, "lost.csv: No such file"),
        ("fit runs.csv -t enrgy", 1, "no column 'enrgy'. Did you mean 'energy'?"),
        ("fit runs.csv -t z", 1, "Its columns are 'mass', 'speed'"),
        ("fit runs.csv -t energy --unit mass=kgg", 1, "unknown unit 'kgg'"),
        ("fit runs.csv -t energy --guess a*", 1, "Cannot read the equation"),
        ("fit runs.csv -t energy --use energy", 1, "no column left"),
        ("fit runs.csv -t energy --save ./runs.csv", 1, "would overwrite runs.csv"),
        ("fit runs.csv -t energy --report no/page.html", 1, "a folder that exists"),
        ("predict runs.csv runs.csv", 1, "not a saved model"),
        ("predict model.json runs.csv -o runs.csv", 1, "would overwrite runs.csv"),
    ],
)
def test_an_error_is_one_line(lawsmith, runs, arguments, code, message):
    before = Path("runs.csv").read_bytes()
    status, out, err = lawsmith(*arguments.split())
    assert (status, out, err.count("\n")) == (code, "", 1)
    assert message in err
    assert Path("runs.csv").read_bytes() == before
