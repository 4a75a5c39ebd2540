import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from scipy.stats import t as student

from lawsmith import BeamFeatRegressor, FormulaRegressor

X = pd.DataFrame({"conc": np.repeat([0.1, 0.2, 0.5, 1, 2, 4], 2)})
Y = 20 * X.conc / (1.5 + X.conc) + np.random.default_rng(1).normal(0, 1, 12)
MODEL = FormulaRegressor("Vmax*conc/(Km + conc)", noise="additive", errors="classical").fit(X, Y)


def profile_interval(squares, best, level=0.95):
    reach = squares(best) * (1 + student.ppf((1 + level) / 2, 10) ** 2 / 10)
    return [brentq(lambda value: squares(value) - reach, best, far) for far in (best / 10, best * 10)]


def squares_at_km(km):
    shape = X.conc / (km + X.conc)
    return Y @ Y - (Y @ shape) ** 2 / (shape @ shape)


@pytest.mark.parametrize("level", [0.5, 0.95, 0.999])
def test_an_interval_is_where_the_profile_reaches_its_level(level):
    expected = profile_interval(squares_at_km, MODEL.constants_["Km"], level)
    assert MODEL.intervals(level)["Km"] == pytest.approx(expected, rel=2e-3)


def test_a_function_of_one_constant_has_its_interval_transformed():
    low, high = MODEL.intervals()["Km"]
    assert MODEL.derive("log(2)/Km")[2:] == pytest.approx((np.log(2) / high, np.log(2) / low))


def test_a_function_of_several_has_nearly_its_own_profile():
    direct = FormulaRegressor("slope*conc/(1 + conc/Km)", noise="additive", errors="classical").fit(X, Y)
    expected = direct.constants_["slope"], direct.standard_errors_["slope"], *direct.intervals()["slope"]
    assert MODEL.derive("Vmax/Km") == pytest.approx(expected, rel=0.02)
    assert MODEL.summary(derived={"slope": "Vmax/Km"}).derived[0][1:] == MODEL.derive("Vmax/Km")


@pytest.mark.filterwarnings("ignore::lawsmith.IdentifiabilityWarning")
def test_a_constant_that_may_be_infinite_has_an_open_interval():
    model = FormulaRegressor("Michaelis-Menten").fit(
        X, X.conc * (1 - X.conc / 50) + (Y - MODEL.predict(X)) / 4
    )
    assert model.intervals()["Km"][1] == np.inf
    assert model.derive("1/Km").low == 0


def test_an_interval_that_holds_a_pole_is_open():
    model = FormulaRegressor("a + b*conc").fit(X, Y - MODEL.predict(X))
    assert np.isinf(model.derive("1/b")[2:]).any()


def test_the_search_derives_from_a_family_too():
    model = BeamFeatRegressor().fit(X, 20 * X.conc / (1.3 + X.conc) + (Y - MODEL.predict(X)) / 10)
    assert model.derive("Vmax/Km").value == pytest.approx(model.constants_["Vmax"] / model.constants_["Km"])
    with pytest.raises(ValueError, match=r"'k' is not a named constant\. Those of the equation are Vmax, Km"):
        model.derive("1/k")
