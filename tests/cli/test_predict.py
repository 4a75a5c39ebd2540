import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def predict(lawsmith, runs):
    def run(table, *options):
        Path("new.csv").write_text(table)
        return lawsmith("predict", "model.json", "new.csv", *options)

    lawsmith("fit", "runs.csv", "-t", "energy", "--save", "model.json")
    return run


def test_rows_come_back_as_written_with_predictions(predict):
    code, out, err = predict("id,speed,mass\n007,2.0,3\n008,2,\n", "--interval", "0.9")
    table = pd.read_csv(io.StringIO(out), dtype={"id": str, "speed": str})
    assert (code, err) == (0, "")
    assert table.iloc[0, :2].tolist() == ["007", "2.0"]
    assert table["lower energy [J]"][0] < table["predicted energy [J]"][0] < table["upper energy [J]"][0]
    np.testing.assert_allclose(table["predicted energy [J]"], [8.4, np.nan], rtol=1e-3)


def test_other_units_are_converted_or_refused(predict):
    out = predict("speed [km/h],mass [g]\n7.2,3000\n", "--json")[1]
    assert json.loads(out) == {"row": [2], "predicted": [pytest.approx(8.4, rel=1e-3)]}
    assert "'speed' is in s, but the model was fitted on m/s" in predict("speed [s],mass\n2,3\n")[2]
    assert "no column 'mass'. Did you mean 'mas'?" in predict("speed,mas\n2,3\n")[2]


def test_text_stays_text_and_the_dialect_is_kept(predict):
    assert predict("=note;speed;mass;t\n=1+1;2,5;3;-4,5\n@x;2;3;1\n", "-o", "out.csv")[:2] == (0, "")
    header, first, second = Path("out.csv").read_text().splitlines()
    assert header.startswith("'=note;speed")
    assert first.startswith("'=1+1;2,5;3;-4,5;13,1")
    assert second.startswith("'@x;")
