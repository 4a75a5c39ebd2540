import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from lawsmith.expression.parse import parse
from lawsmith.expression.tree import Constant
from lawsmith.output.state import from_plain, to_plain

keys = (
    st.text("a$é", max_size=3)
    | st.sampled_from(["$class", "$tuple"])
    | st.integers()
    | st.tuples(st.booleans())
)
tables = arrays.arrays(
    st.sampled_from(["f8", "f4", "i8", "u1", "?"]), arrays.array_shapes(min_dims=0, min_side=0)
)
values = st.recursive(
    st.none()
    | st.floats()
    | keys
    | tables
    | tables.map(np.transpose)
    | st.builds(Constant, st.floats(), st.booleans()),
    lambda inner: (
        st.lists(inner, max_size=3) | st.tuples(inner, inner) | st.dictionaries(keys, inner, max_size=3)
    ),
    max_leaves=8,
)


def read(plain):
    return json.loads(json.dumps(plain, allow_nan=False), object_hook=from_plain)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(values)
def test_reading_undoes_writing(value):
    with np.printoptions(floatmode="unique"):
        assert repr(read(to_plain(value, "value"))) == repr(value)


def test_expressions_layouts_and_generators_survive():
    expression, matrix = parse("2.5*exp(-x^2/2)/(1 + x)^0.3 - pi", ["x"]), np.eye(3, 2, order="F")
    generator = np.random.RandomState(1)
    copies = read(to_plain([expression, matrix, generator], "value"))
    assert copies[0] == expression
    assert copies[1].strides == matrix.strides
    assert copies[2].rand() == generator.rand()


@pytest.mark.parametrize(
    "path",
    ["subprocess.Popen", "lawsmith.output.saved.Path", "lawsmith.output.saved.load", "lawsmith.__main__.X"],
)
def test_only_lawsmiths_own_classes_are_built(path):
    with pytest.raises(ValueError, match="not one of lawsmith's classes"):
        read({"$class": path})


def test_a_file_cannot_replace_a_method():
    with pytest.raises(ValueError, match="'predict' is not an attribute"):
        read({"$class": "lawsmith.estimators.regressor.BeamFeatRegressor", "predict": 1})
