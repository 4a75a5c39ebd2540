import numpy as np
import pandas as pd
import pytest

from lawsmith import BeamFeatRegressor
from lawsmith.search.families import standard_families

DOSES = np.repeat([0, 0.1, 0.3, 1, 3, 10, 30, 100], 3)
TIMES = np.linspace(0, 20, 40)


def measured(x, law, noise=0.01, seed=0):
    y = law(x)
    return pd.DataFrame({"x": x}), y + noise * y.std() * np.random.default_rng(seed).standard_normal(len(x))


def peak(x, height, centre, sigma):
    return height * np.exp(-((x - centre) ** 2) / (2 * sigma**2))


@pytest.mark.parametrize(
    ("family", "x", "law", "constants"),
    [
        ("Michaelis-Menten", DOSES, lambda x: 83 * x / (3.1 + x), {"Vmax": 83, "Km": 3.1}),
        (
            "four-parameter logistic inhibition",
            DOSES,
            lambda x: 12 + 71 / (1 + (x / 2.2) ** 1.7),
            {"bottom": 12, "span": 71, "IC50": 2.2, "n": 1.7},
        ),
        (
            "logistic growth",
            TIMES,
            lambda x: 710 / (1 + np.exp(-0.63 * (x - 8.4))),
            {"K": 710, "r": 0.63, "midpoint": 8.4},
        ),
        (
            "exponential growth",
            np.arange(1990.0, 2014),
            lambda x: 37 * 1.12 ** (x - 1990),
            {"A": 37, "k": 0.1133},
        ),
        ("exponential approach", TIMES, lambda x: 21 + 67 * np.exp(-0.23 * x), {"limit": 21, "k": 0.23}),
        (
            "damped wave",
            TIMES,
            lambda x: 3.7 * np.exp(-0.13 * x) * np.sin(2 * np.pi * x / 4.7 + 0.9),
            {"k": 0.13, "period": 4.7},
        ),
        (
            "two Gaussian peaks on a baseline",
            np.linspace(400, 600, 100),
            lambda x: peak(x, 3.1, 463, 11) + peak(x, 1.9, 517, 17) + 0.7,
            {"centre1": 463, "sigma2": 17, "baseline": 0.7},
        ),
        (
            "broken line",
            TIMES,
            lambda x: 3.3 - 0.6 * x + 1.7 * np.maximum(x - 7.3, 0),
            {"knot": 7.3, "change": 1.7},
        ),
    ],
)
def test_a_family_is_named_and_given_in_its_usual_parameters(family, x, law, constants):
    summary = BeamFeatRegressor().fit(*measured(x, law)).summary()
    assert f"{family[0].upper()}{family[1:]}: " in str(summary)
    rows = {row.name: row for row in summary.constants}
    assert {name: rows[name].value for name in constants} == pytest.approx(constants, rel=0.05)
    assert all(row.low <= row.value <= row.high for row in rows.values())


def test_order_and_units_do_not_change_the_curve():
    X, y = measured(DOSES, lambda x: 83 * x / (3.1 + x), noise=0.1)
    order, expected = np.random.default_rng(0).permutation(len(y)), BeamFeatRegressor().fit(X, y).predict(X)
    other = BeamFeatRegressor().fit(X.iloc[order] * 3.7e-5, y[order] * 410)
    assert other.predict(X * 3.7e-5) / 410 == pytest.approx(expected, rel=1e-4)


def test_a_scattered_power_law_over_many_decades_stays_positive():
    rng = np.random.default_rng(0)
    x = 10 ** rng.uniform(-2, 4, 60)
    model = BeamFeatRegressor().fit(x[:, None], 9 * x**0.73 * rng.lognormal(0, 0.7, 60))
    low, middle, high = np.log(model.predict(np.array([[0.1], [10], [1000]])))
    assert [middle - low, high - middle] == pytest.approx([0.73 * np.log(100)] * 2, rel=0.1)


@pytest.mark.filterwarnings("ignore::lawsmith.ExtrapolationWarning")
def test_a_slow_trend_is_no_wave():
    year = 1958 + np.arange(520) / 12
    season = 2.8 * np.sin(2 * np.pi * year) - 0.7 * np.cos(4 * np.pi * year + 0.3)
    X, y = measured(year, lambda x: 315 + 0.8 * (x - 1958) + 0.012 * (x - 1958) ** 2 + season, noise=0.02)
    assert BeamFeatRegressor().fit(X, y).predict(pd.DataFrame({"x": [2058.0]})) == pytest.approx(515, abs=5)


def test_limits_bind_the_families():
    X, y = measured(TIMES, lambda x: 67 * np.exp(-0.23 * x))
    assert "exp" not in BeamFeatRegressor(unary_ops=["square"]).fit(X, y).equation()


def test_the_table_names_only_parameters_that_its_formulas_have():
    families = standard_families()
    assert all({*one.positive, *one.inside} <= {*one.model.parameters} for one in families)
    assert len({one.model.family for one in families}) == len(families)
    assert sum(np.exp(-one.model.prior) for one in families) < 1.2


def test_a_declared_celsius_counts_from_absolute_zero():
    X, y = measured(np.linspace(10, 60, 15), lambda x: 1.3e7 * np.exp(-6100 / (x + 273.15)), noise=0.002)
    summary = BeamFeatRegressor(units=["degC"]).fit(X, y).summary()
    assert summary.family == ("Arrhenius", "A*exp(-B/(x + 273.15))")
    assert summary.constants[1].value == pytest.approx(6100, rel=0.01)


def test_a_parameter_does_not_take_the_name_of_a_column():
    X, y = measured(TIMES, lambda x: 67 * np.exp(-0.23 * x))
    assert BeamFeatRegressor().fit(X.set_axis(["k"], axis=1), y).summary().family.formula == "A*exp(-k'*k)"
