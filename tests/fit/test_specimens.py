import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
import sympy as sp
from matplotlib.figure import Figure
from scipy.optimize import curve_fit
from statsmodels.stats.anova import anova_lm

from lawsmith import BeamFeatRegressor, FormulaRegressor, NoDiscoveriesWarning, UnseenLevelWarning

rng = np.random.default_rng(0)
HEIGHTS = {3: 5.0, 10: 8.0, 2: 12.0, 7: 20.0}
X = pd.DataFrame({"id": np.repeat(list(HEIGHTS), 10), "t": np.tile(np.linspace(0, 9, 10), 4)})
NOISE = rng.normal(0, 0.2, 40)
Y = (X["id"].map(HEIGHTS) * np.exp(-0.4 * X.t) + NOISE).rename("level")


@pytest.fixture(scope="module", params=[FormulaRegressor("A*exp(-k*t)", by="id"), BeamFeatRegressor(by="id")])
def model(request):
    return request.param.fit(X, Y)


def test_the_height_varies_and_the_rate_is_shared(model):
    assert model.varying_["varies"].to_dict() == {"A": True, "k": False}
    assert list(model.specimens_.index) == ["2", "3", "7", "10"]
    assert model.specimens_["A"].tolist() == pytest.approx([12, 5, 20, 8], abs=0.4)
    assert float(model.sympy(by=7).subs(sp.Symbol("t"), 0)) == pytest.approx(model.specimens_["A"]["7"])
    assert "varies" in str(model.summary())


def test_an_unseen_label_gets_the_typical_curve_and_a_wider_interval(model):
    new = pd.DataFrame({"id": [2, 99], "t": 0.0})
    with pytest.warns(UnseenLevelWarning, match="'99'"):
        values, (low, high) = model.predict(new), model.predict_interval(new)
    assert values[1] == pytest.approx(model.specimens_["A"].median())
    assert low[1] < 5 < 20 < high[1]
    assert high[0] - low[0] < 1.5


def test_exported_code_looks_the_specimen_up(model):
    for by, arguments in ((None, (X["id"], X.t)), (7, (X.t,))):
        scope = {}
        exec(model.export("python", by=by), scope)
        own = slice(None) if by is None else X["id"] == by
        found = scope["predict"](**{one.name: one for one in arguments})
        np.testing.assert_allclose(found[own], model.predict(X)[own])


def test_each_specimen_has_its_curve_in_the_plot(model):
    assert len(model.plot_curve(X, Y, Figure().add_subplot()).lines) == 4


def test_a_linear_model_agrees_with_the_analysis_of_covariance():
    table = X.assign(y=X["id"].map(HEIGHTS) + 0.5 * X.t + NOISE)
    model = FormulaRegressor("a + b*t", by="id", noise="additive", vary=["a"]).fit(X, table.y)
    parallel, apart = (smf.ols(f"y ~ 0 + C(id) + {slope}", table).fit() for slope in ("t", "C(id):t"))
    found = model.specimens_
    assert [*found["a"], found["b"].iloc[0]] == pytest.approx(parallel.params.tolist(), rel=1e-6)
    assert [*found["a std. error"], model.standard_errors_["b"]] == pytest.approx(
        parallel.bse.tolist(), rel=1e-5
    )
    assert model.varying_["p_value"]["b"] == pytest.approx(anova_lm(parallel, apart)["Pr(>F)"][1], rel=1e-4)


def test_many_curves_agree_with_curve_fit_on_any_number_of_threads():
    t, rates = np.linspace(0, 9, 10), rng.lognormal(-1, 0.8, 600)
    y = 5 * np.exp(-np.outer(rates, t)) + rng.normal(0, 0.05, (600, 10))
    table = pd.DataFrame({"id": np.arange(600).repeat(10), "t": np.tile(t, 600)}).sample(
        frac=1, random_state=0
    )
    options = {"by": "id", "vary": "all", "noise": "additive"}
    one, two = (
        FormulaRegressor("A*exp(-k*t)", n_jobs=jobs, **options).fit(table, y.ravel()[table.index])
        for jobs in (1, 2)
    )
    pd.testing.assert_frame_equal(one.specimens_, two.specimens_, check_exact=True)
    expected = [
        curve_fit(lambda t, A, k: A * np.exp(-k * t), t, own, [5, rate])[0]
        for own, rate in zip(y[:50], rates, strict=False)
    ]
    np.testing.assert_allclose(one.specimens_[["A", "k"]][:50], expected, rtol=1e-3)


def test_specimens_far_apart_each_find_their_own_optimum():
    t = np.linspace(0, 100, 60)
    table = pd.DataFrame({"id": np.repeat([10, 50, 90], 60), "t": np.tile(t, 3)})
    y = np.exp(-((table.t - table["id"]) ** 2) / 8) + np.resize(NOISE, 180) / 20
    model = FormulaRegressor("Gaussian peak", by="id").fit(table, y)
    assert model.specimens_["centre"].tolist() == pytest.approx([10, 50, 90], abs=0.1)


def test_a_derived_quantity_that_varies_joins_the_table():
    model = FormulaRegressor("A*exp(-k*t)", by="id", search=False).fit(X, Y)
    summary = model.summary(derived={"area": "A/k", "half-life": "log(2)/k"})
    own = summary.specimens.loc["7", ["area", "area std. error"]].tolist()
    assert own == pytest.approx(model.derive("A/k", by=7)[:2], rel=1e-4)
    assert [row.name for row in summary.derived] == ["half-life"]


def test_a_form_in_several_columns():
    table = X.assign(u=rng.uniform(1, 3, 40), unrelated=rng.uniform(1, 3, 40))
    model = BeamFeatRegressor(by="id").fit(table, X["id"].map(HEIGHTS) * table.t * table.u + NOISE)
    assert model.summary().family.formula == "a*t*u"


def test_specimens_that_only_differ_or_drift_have_no_law():
    for noise in (NOISE, NOISE.reshape(4, 10).cumsum(axis=1).ravel()):
        with pytest.warns(NoDiscoveriesWarning):
            model = BeamFeatRegressor(by="id").fit(X, X["id"].map(HEIGHTS) + noise)
        assert model.predict(X[::10]) == pytest.approx(list(HEIGHTS.values()), abs=1)


def test_constraints_hold_for_every_specimen():
    model = FormulaRegressor("quadratic", by="id", constraints="decreasing").fit(X, Y)
    assert np.diff(model.predict(X).reshape(4, 10)).max() <= 0


def test_a_specimen_with_too_few_rows_is_named():
    model = FormulaRegressor("A*exp(-k*t)", by="id", vary="all", search=False).fit(X[:31], Y[:31])
    assert "Too few rows to fix 2 constants of its own: id 7." in model.summary().notes


def test_the_treatment_changes_vmax_and_not_km(shared):
    table = pd.read_csv(shared / "grouped/puromycin.csv")
    model = FormulaRegressor("Michaelis-Menten", by="state").fit(table[["state", "conc"]], table.rate)
    assert model.varying_["varies"].to_dict() == {"Vmax": True, "Km": False}


@pytest.mark.parametrize(("name", "family"), [("theophylline", "Bateman"), ("sleep", "straight line")])
def test_real_specimens_get_the_accepted_form(shared, name, family):
    table = pd.read_csv(shared / f"grouped/{name}.csv")
    assert BeamFeatRegressor(by=0).fit(table.iloc[:, :2], table.iloc[:, 2]).summary().family.name == family


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "ids"}, "Did you mean 'id'"),
        ({"by": "id", "vary": ["z"]}, "list some of the constants A, k"),
        ({"vary": "all"}, "needs by="),
    ],
)
def test_faults_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        FormulaRegressor("A*exp(-k*t)", **options).fit(X, Y)
