import numpy as np
import pandas as pd
import pytest

from lawsmith.doe import Factor, SamsRegressor, model2Y2X, order_dependencies, partial_rsm_names

FACTORS = [Factor("A"), Factor("B", "cat", levels=["x", "y", "z"]), Factor("C")]


def test_the_model_matrix_has_adjacent_columns_for_a_categorical_effect():
    model = partial_rsm_names({"C": "lin", "A": "quad", "B": "tfi"})
    assert model2Y2X(model, FACTORS)(np.array([[2, 3, 5, 7]])).tolist() == [[1, 7, 2, 3, 5, 6, 10, 4]]


def test_each_column_depends_on_its_nearest_divisors():
    model = pd.DataFrame({"A": [0, 1, 0, 1, 3], "B": [0, 0, 1, 1, 0]})
    parents = [np.flatnonzero(row).tolist() for row in order_dependencies(model, FACTORS)]
    assert parents == [[], [0], [0], [0], [1, 2], [1, 3], [1]]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"D": [1]}, "'D', which is not among"),
        ({"A": [0.5]}, "whole exponents"),
        ({"A": [10**9]}, "at most 20"),
        ({"B": [2]}, "'B' has no powers"),
    ],
)
def test_a_faulty_model_is_refused(model, message):
    with pytest.raises(ValueError, match=message):
        model2Y2X(pd.DataFrame(model), FACTORS)


def test_too_many_candidates_are_refused_before_they_are_built():
    with pytest.raises(ValueError, match="5,000,050,001 columns"):
        partial_rsm_names(dict.fromkeys(map(str, range(100_000)), "tfi"))
    with pytest.raises(ValueError, match="the limit is 5,000"):
        SamsRegressor().fit(np.random.default_rng(0).normal(size=(9, 200)), range(9))
