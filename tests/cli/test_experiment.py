import json
from pathlib import Path

import numpy as np
import pandas as pd

DESIGN = Path(__file__).parents[2] / "docs/filter.csv"


def test_names_the_active_effects_and_saves_a_model_that_predicts(lawsmith):
    code, out, err = lawsmith("experiment", DESIGN, "-t", "rate", "--save", "rate.json")
    assert (code, out.splitlines()[0], err) == (0, "Active effects: A, C, A:C", "")
    predicted = json.loads(lawsmith("predict", "rate.json", DESIGN, "--json")[1])["predicted"]
    np.testing.assert_allclose(predicted, pd.read_csv(DESIGN)["rate"], atol=3)


def test_groups_are_random_effects(lawsmith, shared):
    options = ["--target", "y", "--group", "block", "--group", "plot", "--json"]
    result = json.loads(lawsmith("experiment", shared / "experiments/oats.csv", *options)[1])
    assert result["models"][0]["effects"] == result["active_effects"]
    assert result["effect_probabilities"]["nitrogen"] > 0.99
    assert list(result["variances"]) == ["block", "plot", "Residual"]
