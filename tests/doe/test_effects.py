import numpy as np
import pandas as pd
import pytest

from lawsmith.doe import Factor, SamsRegressor, SimpleRegressor

FACTORS = [Factor("oven", "cat", levels=["north", "east", "south"]), Factor("time", min=10, max=20)]


def custom(Y):
    oven, time = Y[:, :2], Y[:, 2:]
    return np.hstack([oven, time, oven * time, np.abs(time), oven * np.exp(time), 2 * time**2])


def test_a_custom_function_gets_names_groups_parents_and_an_intercept(split_plot):
    effects = SamsRegressor(FACTORS, custom).fit(*split_plot).effects_
    assert effects.names == (
        "oven",
        "time",
        "oven:time",
        "f5(time)",
        "f6(oven, time)",
        "f8(time)",
        "Intercept",
    )
    assert effects.columns == ((0, 1), (2,), (3, 4), (5,), (6, 7), (8,), (9,))
    assert effects.parents == ((), (), (0, 1), (1,), (0, 1), (1,), ())


def test_a_function_may_name_its_columns():
    time = np.linspace(10, 20, 9)
    model = SimpleRegressor(FACTORS[1:], lambda Y: pd.DataFrame({"wave": np.sin(Y[:, 0])}))
    assert model.fit({"time": time}, 3 + 2 * np.sin((time - 15) / 5)).formula() == "y = 3 + 2*wave"


def test_mixture_components_predict_as_without_an_intercept():
    shares = np.random.default_rng(0).dirichlet([1, 1, 1], 10)
    model = SimpleRegressor([Factor(name) for name in "ABC"], lambda Y: Y).fit(shares, shares @ [3, 5, 9])
    np.testing.assert_allclose(model.predict(np.eye(3)), [3, 5, 9])


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda Y: Y[:, 0], "a row for each of 72 runs"),
        (lambda Y: np.where(Y > 0, Y, np.nan), "gives nan in column"),
    ],
)
def test_a_faulty_function_is_refused(split_plot, function, message):
    with pytest.raises(ValueError, match=message):
        SimpleRegressor(FACTORS, function).fit(*split_plot)
