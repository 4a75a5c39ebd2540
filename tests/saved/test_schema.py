import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import lawsmith
from lawsmith.expression.parse import parse
from lawsmith.saved.estimators import KINDS, VALUE
from lawsmith.saved.file import FORMAT, VERSION, checksum, from_bytes
from lawsmith.saved.formulas import EXPRESSION

ROOT = Path(__file__).parents[2]
DOCS = (ROOT / "docs/saved-models.md").read_text()
SAMPLES = ["units_dict", "two_classes_text", "sams_formulas", "simple_split_plot"]

keys = (
    st.text("a$é", max_size=3) | st.sampled_from(["tuple", "nan"]) | st.integers() | st.tuples(st.booleans())
)
tables = arrays.arrays(
    st.sampled_from(["f8", "f4", "i8", "u1", "?"]), arrays.array_shapes(min_dims=0, min_side=0)
)
values = st.recursive(
    st.none() | st.floats() | keys | tables | tables.map(np.transpose) | st.frozensets(keys, max_size=1),
    lambda inner: (
        st.lists(inner, max_size=3) | st.tuples(inner, inner) | st.dictionaries(keys, inner, max_size=3)
    ),
    max_leaves=8,
)


def copied(value, codec=VALUE):
    return codec.read(json.loads(json.dumps(codec.write(value, "value"), allow_nan=False)), "value")


def written(name):
    return VALUE.write(lawsmith.load(ROOT / f"tests/output/saved/1/{name}.json"), "model")


def loaded(model):
    document = {"format": FORMAT, "version": VERSION, "checksum": checksum(model), "model": model}
    return from_bytes(json.dumps(document).encode())


def objects(plain):
    """The first object of each shape in a fit, without those of parameters."""
    found, waiting = {}, [next(iter(plain.values()))["fit"]]
    for one in waiting:
        if isinstance(one, dict):
            found.setdefault(tuple(one), one)
            waiting += [item for key, item in one.items() if key != "transformer"]
        elif isinstance(one, list):
            waiting += one
    return list(found.values())


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(values)
def test_reading_undoes_writing(value):
    with np.printoptions(floatmode="unique"):
        assert repr(copied(value)) == repr(value)


def test_layouts_generators_and_frames_survive():
    matrix, generator = np.eye(3, 2, order="F"), np.random.RandomState(1)
    frame = pd.DataFrame({"a": [True, False], 3: [0.5, np.nan]}, ["p", "q"])
    generator.normal()
    assert copied(matrix).strides == matrix.strides
    assert copied(generator).normal(size=3).tolist() == generator.normal(size=3).tolist()
    pd.testing.assert_frame_equal(copied(frame), frame)


def test_expressions_are_written_as_documented():
    expression = parse("2.5*exp(-x^2/2)/(1 + x)^0.3 - pi", ["x"]).expression
    assert copied(expression, EXPRESSION) == expression
    example = json.loads(re.search("```json\n(.*)\n```", DOCS)[1])
    assert EXPRESSION.write(parse("2.5*x0^2 + exp(x1)", ["x0", "x1"]).expression, "example") == example


@pytest.mark.parametrize("name", SAMPLES)
def test_every_field_is_documented(name):
    fields = {key for one in objects(written(name)) for key in one}
    assert fields | set(KINDS) <= set(re.findall(r"\w+", " ".join(re.findall("`([^`\n]+)`", DOCS))))


@pytest.mark.parametrize("name", SAMPLES)
def test_a_missing_unknown_or_ill_typed_field_is_named(name):
    model = written(name)
    for one in objects(model):
        for key in list(one):
            item = one.pop(key)
            with pytest.raises(ValueError, match=f"lacks the field '{key}'"):
                loaded(model)
            one[key] = {"stray": 1}
            with pytest.raises(ValueError, match=rf"\.{key} (should be|has the field 'stray')"):
                loaded(model)
            one[key] = item
        one["stray"] = 1
        with pytest.raises(ValueError, match="has the field 'stray'"):
            loaded(model)
        del one["stray"]


def test_an_absent_parameter_takes_its_default_and_an_unknown_one_is_refused():
    model = written("weights_groups")
    parameters = model["regressor"]["parameters"]
    assert parameters.pop("beam_width") == 3
    assert loaded(model).beam_width == lawsmith.BeamFeatRegressor().beam_width
    parameters["predict"] = 1
    with pytest.raises(ValueError, match=r"parameters has the field 'predict'.*upgrade lawsmith"):
        loaded(model)


@pytest.mark.parametrize(
    ("plain", "message"),
    [
        ({"subprocess.Popen": {}}, "does not know"),
        ({"array": {"type": "U999999999", "shape": [1], "order": "C", "values": ["a"]}}, "should be one of"),
        ({"array": {"type": "float64", "shape": [2**40], "order": "C", "values": [1.0]}}, "reshape"),
        ({"random_state": {"words": [1] * 624, "position": 625, "spare": None}}, "not valid"),
        ({"regressor": {"parameters": {}, "transform_output": None, "fit": None}}, "no fitted estimator"),
    ],
)
def test_what_is_no_model_is_refused(plain, message):
    with pytest.raises(ValueError, match=message):
        loaded(plain)


def test_one_long_text_does_not_widen_a_whole_array():
    texts = ["a" * 10_000] + [""] * 9_999
    array = VALUE.read({"array": {"type": "str", "shape": [10_000], "order": "C", "values": texts}}, "value")
    assert array.tolist() == texts
    assert array.nbytes < 100_000
