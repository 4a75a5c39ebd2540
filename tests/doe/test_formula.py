import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lawsmith.doe import Factor, SimpleRegressor, model2Y2X, partial_rsm_names
from lawsmith.expression.numeric import evaluate
from lawsmith.expression.parse import parse


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.floats(-3000, 3000), st.floats(0.1, 100), st.integers(0, 99))
def test_the_printed_natural_formula_predicts(low, width, seed):
    rng = np.random.default_rng(seed)
    factors = [Factor("T", min=low, max=low + width), Factor("flow rate"), Factor("gas", "cat", levels="xyz")]
    runs = pd.DataFrame(
        {"T": low + width * rng.random(30), "flow rate": rng.random(30), "gas": list("xyz") * 10}
    )
    Y2X = model2Y2X(partial_rsm_names({"T": "quad", "flow rate": "tfi", "gas": "tfi"}), factors)
    model = SimpleRegressor(factors, Y2X).fit(runs, rng.normal(size=30))
    table = runs.drop(columns="gas").assign(
        **{f"[gas={level}]": 1.0 * (runs.gas == level) for level in "xyz"}
    )
    formula = parse(model.formula().removeprefix("y = "), list(table)).expression
    np.testing.assert_allclose(evaluate(formula, table.to_numpy()), model.predict(runs), atol=0.01)


def test_formulas_use_names_and_the_units_of_the_response():
    runs = pd.DataFrame({"T": [150, 200, 150, 200, 175], "p": [1, 1, 3, 3, 2]})
    Y2X = model2Y2X(partial_rsm_names({"T": "tfi", "p": "tfi"}), [Factor("T"), Factor("p")])
    model = SimpleRegressor(Y2X=Y2X).fit(
        runs, (7 + 2 * runs["T"] - 3 * runs.p + runs["T"] * runs.p).rename("rate")
    )
    assert model.formula() == "rate = 7 + 2*T - 3*p + 1*T*p"
    assert model.formula(units="coded") == "rate = 701 + 100*T + 172*p + 25*T:p"
    assert model.formula(["1", "a", "b", "ab"]) == "rate = 701 + 100*a + 172*b + 25*ab"
    with pytest.raises(ValueError, match="'coded' or 'natural'"):
        model.formula(units="SI")
