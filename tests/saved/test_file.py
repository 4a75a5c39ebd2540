import json
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pint
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import lawsmith
from lawsmith import doe

FIXTURES = Path(__file__).parents[1] / "output/saved"
ROWS = np.arange(60)
X = pd.DataFrame(
    {
        "mass": 1 + ROWS * 0.618 % 1 * 4,
        "speed": 1 + ROWS * 0.414 % 1 * 4,
        "site": np.array(["north", "south", "east"])[ROWS * 7 % 11 % 3],
        "batch": ROWS // 10,
    }
)
Y = (0.7 * X.mass * X.speed + 2 * (X.site == "east") + 0.1 * np.sin(ROWS**2)).rename("energy")
LABELS = pd.cut(Y + np.sin(ROWS**3), [-np.inf, 5, 8, np.inf], labels=["low", "mid", "high"]).astype(str)
KINDS = {
    "regressor": lambda: lawsmith.BeamFeatRegressor().fit(X, Y),
    "classifier": lambda: lawsmith.BeamFeatClassifier().fit(X, LABELS),
    "transformer": lambda: lawsmith.BeamFeatTransformer().fit(X, Y),
    "simple": lambda: doe.SimpleRegressor(random_effects=["batch"]).fit(X, Y),
    "p_value_drop": lambda: doe.PValueDropRegressor().fit(X, Y),
    "sams": lambda: doe.SamsRegressor(nb_models=30).fit(X, Y),
}


@cache
def fitted(kind):
    return KINDS[kind]()


def numbers(model):
    method = next(name for name in ("predict_proba", "predict", "transform") if hasattr(model, name))
    return np.asarray(getattr(model, method)(X)).tolist()


@pytest.fixture
def path(tmp_path):
    fitted("regressor").save(tmp_path / "model.json")
    return tmp_path / "model.json"


def test_a_new_process_predicts_bit_for_bit_the_same(tmp_path):
    for kind in KINDS:
        fitted(kind).save(tmp_path / kind)
    script = (
        "import json, runpy, sys, lawsmith\n"
        "numbers = runpy.run_path(sys.argv[1])['numbers']\n"
        "print(json.dumps([numbers(lawsmith.load(path)) for path in sys.argv[2:]]))"
    )
    output = subprocess.check_output([sys.executable, "-c", script, __file__, *(tmp_path / k for k in KINDS)])
    assert json.loads(output) == [numbers(fitted(kind)) for kind in KINDS]


@pytest.mark.parametrize("kind", KINDS)
def test_save_then_load_is_the_identity(kind, tmp_path):
    fitted(kind).save(tmp_path / "first")
    loaded = lawsmith.load(tmp_path / "first")
    loaded.save(tmp_path / "second")
    assert (tmp_path / "first").read_text() == (tmp_path / "second").read_text()
    assert repr(clone(loaded)) == repr(fitted(kind))
    if hasattr(loaded, "summary"):
        assert str(loaded.summary()) == str(fitted(kind).summary())


@pytest.mark.parametrize("kind", KINDS)
def test_version_1_files_still_predict(kind):
    expected = json.loads((FIXTURES / "1/expected.json").read_text())[kind]
    np.testing.assert_allclose(numbers(lawsmith.load(FIXTURES / f"1/{kind}.json"))[:5], expected, rtol=1e-10)


@settings(max_examples=8, derandomize=True, deadline=None, database=None)
@given(st.lists(st.text(max_size=4), min_size=2, max_size=2, unique=True), st.integers(-30, 30))
def test_any_names_and_scale_survive(tmp_path_factory, names, power):
    table = X[["mass", "speed"]].set_axis(names, axis=1) * 10.0**power
    model = lawsmith.BeamFeatRegressor().fit(table, X.mass / X.speed**2)
    model.save(path := tmp_path_factory.mktemp("saved") / "model.json")
    loaded = lawsmith.load(path)
    assert loaded.equation() == model.equation()
    np.testing.assert_array_equal(loaded.predict_interval(table), model.predict_interval(table))


def test_parameters_of_other_libraries_keep_their_meaning(tmp_path):
    model = lawsmith.BeamFeatRegressor(
        units=pd.Series({"mass": pint.Unit("kg"), "speed": pint.Unit("m/s")}),
        guesses=[sympy.Symbol("a") * sympy.Symbol("mass") ** 2],
        random_state=np.random.RandomState(0),
    ).fit(X[["mass", "speed"]], X.mass * X.speed)
    model.save(tmp_path / "model.json")
    refitted = clone(lawsmith.load(tmp_path / "model.json")).fit(X[["mass", "speed"]], X.mass * X.speed)
    assert refitted.formulas() == ["mass*speed"]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: "[" * 100_000, "damaged"),
        (lambda text: "[1]", "not a saved lawsmith model"),
        (lambda text: text.replace('"version": 2', '"version": 3'), "format version 3.*Upgrade"),
        (lambda text: text.replace('"named": true', '"named": false'), "changed after it was saved"),
    ],
)
def test_a_faulty_file_gets_a_clear_error(path, damage, message):
    path.write_text(damage(path.read_text()))
    with pytest.raises(ValueError, match=f"Cannot load .*model.json: .*{message}"):
        lawsmith.load(path)


def test_reformatting_does_no_harm(path):
    text = json.dumps(json.loads(path.read_text()), indent=8, sort_keys=True)
    path.write_text(text, "utf-8-sig", newline="\r\n")
    assert numbers(lawsmith.load(path)) == numbers(fitted("regressor"))


def test_what_cannot_be_saved_leaves_the_old_file(path):
    before = path.read_bytes()
    with pytest.raises(NotFittedError):
        lawsmith.BeamFeatRegressor().save(path)
    with pytest.raises(TypeError, match=r"Cannot save SimpleRegressor\.Y2X, a function"):
        doe.SimpleRegressor(Y2X=lambda Y: Y).fit(X, Y).save(path)
    with pytest.raises(TypeError, match="Cannot save Own, a Own"):
        type("Own", (doe.SimpleRegressor,), {})().fit(X, Y).save(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("kind", KINDS)
def test_a_file_names_no_class(kind, tmp_path):
    fitted(kind).save(tmp_path / "model.json")
    text = (tmp_path / "model.json").read_text()
    assert "lawsmith." not in text
    assert type(fitted(kind)).__name__ not in text
