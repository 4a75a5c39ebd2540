import numpy as np
import pandas as pd
import pytest

from lawsmith import BeamFeatRegressor, FormulaRegressor, NoDiscoveriesWarning

rng = np.random.default_rng(0)
X = pd.DataFrame({"T": rng.uniform(280, 400, 200), **{name: rng.uniform(0.5, 3, 200) for name in "pcz"}})
NOISE = rng.normal(0, 0.005, 200)
ARRHENIUS = 3e4 * np.exp(-2500 / X["T"])
RATE = ARRHENIUS * X.p * np.sqrt(X.c) * (1 + NOISE)


@pytest.mark.parametrize("template", ["a*exp(-E/T)*f(p, c)", "a*exp(-E/T)*f(p, z)*g(c)"])
def test_holes_are_filled_and_the_rest_keeps_its_names(template):
    model = BeamFeatRegressor(template=template).fit(X, RATE)
    assert model.constants_["a"] == pytest.approx(3e4, rel=0.02)
    assert model.constants_["E"] == pytest.approx(2500, rel=0.005)
    assert (model.expression_.columns(), len(model.expression_.free_constants())) == ([0, 1, 2], 2)


def test_a_hole_reads_only_its_own_columns():
    assert BeamFeatRegressor(template="a*exp(-E/T)*f(p)").fit(X, RATE).expression_.columns() == [0, 1]


def test_the_fixed_part_stays_though_the_data_do_not_need_it():
    model = BeamFeatRegressor(template="b*z + f(p, c)").fit(X, X.p / X.c + NOISE)
    assert model.expression_.columns() == [1, 2, 3]
    assert abs(model.constants_["b"]) < 0.01
    assert model.summary().guarantee.startswith("Apart from what was given")


def test_a_hole_inside_a_function_and_one_that_stands_twice():
    model = BeamFeatRegressor(template="f(p)/(K + f(p))").fit(X, X.p**1.83 / (2.37 + X.p**1.83) + NOISE / 5)
    assert model.score(X, X.p**1.83 / (2.37 + X.p**1.83)) > 0.9999
    assert len(model.expression_.free_constants()) == 2


def test_a_hole_that_nothing_fills_is_a_constant():
    with pytest.warns(NoDiscoveriesWarning, match="only what was given"):
        model = BeamFeatRegressor(template="a*exp(-E/T)*f(z)").fit(X, ARRHENIUS * (1 + NOISE))
    assert model.expression_.columns() == [0]


def test_a_required_column_is_read():
    model = BeamFeatRegressor(require=["z"]).fit(X, X.p * X.c + NOISE)
    assert model.expression_.columns() == [1, 2, 3]
    assert model.score(X, X.p * X.c) > 0.9999


def test_own_functions_serve_in_formulas_and_in_the_search():
    functions = ["soft(u) = log(1 + exp(u))", "ramp(u, k) = soft(k*u - 3.5)/k"]
    y = 3 * np.log1p(np.exp(2.3 * X.c - 3.5)) / 2.3 + NOISE / 5
    formula = FormulaRegressor("a*ramp(c, k)", functions=functions).fit(X, y)
    assert formula.constants_ == pytest.approx({"a": 3, "k": 2.3}, rel=1e-3)
    assert BeamFeatRegressor(functions=functions).fit(X, y).summary().family.formula == "a*ramp(c, k)"


def test_the_summary_says_what_became_of_each_guess():
    guesses = ["gain*p + offset", "a*exp(k*p)", "a*log(-p)"]
    model = BeamFeatRegressor(guesses=guesses).fit(X[["p"]], 2.7 * X.p + 1.3 + 20 * NOISE)
    won, lost, broken = model.summary().notes
    assert list(model.constants_) == ["gain", "offset"]
    assert won.endswith("is the equation above.")
    assert "nats worse" in lost
    assert "set aside" in broken


def test_a_guess_that_misspells_a_column_is_queried():
    with pytest.warns(UserWarning, match="Did you mean 'conc'"):
        BeamFeatRegressor(guesses=["a*conc/(b + cnc)"]).fit(X[["p"]].set_axis(["conc"], axis=1), X.p + NOISE)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"template": "a*p"}, "has no hole"),
        ({"template": "f(p*c)"}, "must be columns"),
        ({"template": "f(p)/f(c)"}, "two lists of columns"),
        ({"template": "f(p)", "require": "z"}, "the template does not"),
        ({"require": ["q"]}, "'q' does not"),
        ({"functions": ["exp(u) = u"]}, "already"),
        ({"functions": ["f(u) = u*k"]}, "no column 'k'"),
        ({"functions": ["u^2"]}, "Write each of functions like"),
        ({"guesses": ["+".join(f"a{i}*sin({i}*p)" for i in range(1, 241))]}, "limits are 64"),
    ],
)
def test_faults_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        BeamFeatRegressor(**options).fit(X, RATE)
