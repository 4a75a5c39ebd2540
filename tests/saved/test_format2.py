"""Files that hold what format 1 could not, against a record of what they gave. Neither is ever rewritten."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lawsmith

FOLDER = Path(__file__).parents[1] / "output/saved/2"


@pytest.mark.parametrize(
    "name",
    [
        "family",
        "failure",
        "guess",
        "snapped",
        "formula",
        "specimens",
        "exposure",
        "sigma",
        "loss",
        "template",
    ],
)
def test_a_file_gives_all_that_it_gave(name):
    model = lawsmith.load(FOLDER / f"{name}.json")
    record, summary = json.loads((FOLDER / f"{name}.expected.json").read_text()), model.summary()
    assert (summary.equation, list(summary.rivals)) == (record["equation"], record["rivals"])
    assert (summary.family and list(summary.family), len(summary.cautions)) == (
        record["family"],
        record["cautions"],
    )
    assert [row.name for row in summary.constants] == list(record["constants"])
    intervals = [[row.value, row.low, row.high] for row in summary.constants]
    np.testing.assert_allclose(intervals, list(record["constants"].values()), rtol=1e-9)
    np.testing.assert_allclose(
        model.predict_interval(pd.DataFrame(record["rows"])), record["interval"], rtol=1e-9
    )


@pytest.mark.parametrize(
    "path", sorted(path for path in FOLDER.iterdir() if len(path.suffixes) == 1), ids=lambda path: path.stem
)
def test_every_field_is_documented(path):
    manual = (Path(__file__).parents[2] / "docs/saved-models.md").read_text("utf-8")
    (model,) = json.loads(path.read_text("utf-8"))["model"].values()
    fields = set(re.findall(r'"(\w+)":', json.dumps(model["fit"])))
    assert fields <= set(re.findall(r"\w+", " ".join(re.findall("`([^`\n]+)`", manual))))
