import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import sympy as sp
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectFromModel
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

from lawsmith import BeamFeatRegressor, ExtrapolationWarning, OutlierWarning
from lawsmith.expression.numeric import evaluate
from lawsmith.expression.parse import parse


def ratio(rows=200, noise=0.02, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(1, 5, (rows, 4))
    return X, 2.37 * X[:, 0] * X[:, 1] / X[:, 2] + noise * rng.standard_normal(rows)


@pytest.fixture(scope="module")
def model():
    return BeamFeatRegressor().fit(*ratio())


@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks([BeamFeatRegressor(effort=0.02, beam_width=5)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_grid_search_over_a_pipeline():
    pipeline = make_pipeline(FunctionTransformer(), BeamFeatRegressor(effort=0.1))
    search = GridSearchCV(pipeline, {"beamfeatregressor__max_inputs": [1, 3]}, cv=2).fit(*ratio())
    assert search.best_params_ == {"beamfeatregressor__max_inputs": 3}


def test_every_view_of_the_equation_agrees(model):
    X, _ = ratio(seed=1)
    expected = model.predict(X)
    assert model.equation(3) == "y = 2.37*x0*x1/x2"
    assert model.latex(3) == r"y = \frac{2.37 \, x_{0} \, x_{1}}{x_{2}}"
    assert (model.formulas(), model.to_sympy()) == (["x0*x1/x2"], [sp.sympify("x0*x1/x2")])
    np.testing.assert_allclose(model.transform(X) @ model.coef_ + model.intercept_, expected)
    np.testing.assert_allclose(sp.lambdify(sp.symbols("x:4"), model.sympy())(*X.T), expected)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), expected)


def test_the_printed_digits_suffice_for_unix_timestamps():
    rng = np.random.default_rng(0)
    X = np.column_stack([1.7e9 + rng.uniform(0, 86_400, 300), rng.uniform(1, 5, 300)])
    y = 3e-4 * (X[:, 0] - 1.7e9) + 2 * X[:, 1] + 0.1 * rng.standard_normal(300)
    model = BeamFeatRegressor().fit(X, y)
    assert model.formulas() == ["x0 - 1.7e9", "x1"]
    printed = evaluate(parse(model.equation(), ["x0", "x1"]).expression, X)
    np.testing.assert_allclose(printed, model.predict(X), atol=0.01)


@pytest.mark.parametrize(("of_column", "of_target"), [(1e-30, 1), (1e30, 1e-30), (1, 1e-13), (1e-30, 1e30)])
def test_rescaling_changes_only_the_constants(model, of_column, of_target):
    X, y = ratio()
    rescaled = BeamFeatRegressor().fit(X * [of_column, 1, 1, of_column], y * of_target)
    assert rescaled.formulas() == model.formulas()
    np.testing.assert_allclose(rescaled.coef_ * of_column / of_target, model.coef_)


def test_a_gross_error_is_named_by_its_row_in_the_users_table():
    X, y = ratio()
    y[150] *= 100
    y[3], X[10, 0] = np.nan, np.nan
    with pytest.warns(OutlierWarning, match="Row 150 "):
        model = BeamFeatRegressor().fit(X, y)
    assert (model.equation(3), model.outliers_.tolist()) == ("y = 2.37*x0*x1/x2", [150])
    assert "Row 150 " in str(model.summary())


def test_weights_are_precisions():
    X, y = ratio(noise=0.001)
    y[::2] += np.random.default_rng(1).normal(0, 3, 100)
    model = BeamFeatRegressor().fit(X, y, sample_weight=np.tile([3.0**-2, 0.001**-2], 100))
    assert model.coef_ == pytest.approx([2.37], abs=5e-5)


@pytest.mark.parametrize("value", [2.75, 0])
def test_a_constant_target_gives_the_constant(value):
    assert BeamFeatRegressor().fit(ratio()[0], np.full(200, value)).equation() == f"y = {value}"


@pytest.mark.filterwarnings("ignore::lawsmith.NoDiscoveriesWarning")
def test_a_model_without_terms_is_the_mean_however_rare_the_events():
    assert BeamFeatRegressor(effort=0.1).fit(ratio()[0], np.eye(200)[3]).intercept_ == pytest.approx(1 / 200)


@pytest.mark.parametrize(("of_columns", "of_target", "name"), [(1e200, 1, "x0"), (1, 1e-200, "y")])
def test_magnitudes_past_the_limit_are_refused(of_columns, of_target, name):
    X, y = ratio()
    with pytest.raises(ValueError, match=f"Column '{name}' reaches"):
        BeamFeatRegressor().fit(X * of_columns, y * of_target)


def test_duplicate_constant_and_dependent_columns_leave_the_model_small():
    X, _ = ratio()
    X = np.column_stack([X, X[:, 0], np.ones(200), X[:, 0] + X[:, 1], 2 * X[:, 1]])
    y = 1.7 * X[:, 0] - 0.6 * X[:, 1] + 0.05 * np.random.default_rng(1).standard_normal(200)
    model = BeamFeatRegressor().fit(X, y)
    assert len(model.expression_.columns()) == 2
    assert model.score(X, y) > 0.999


@pytest.mark.parametrize(("offset", "setting", "kept"), [(0, "auto", 0), (3.3, "auto", 1), (0, True, 1)])
def test_the_intercept(offset, setting, kept):
    X, y = ratio()
    model = BeamFeatRegressor(fit_intercept=setting).fit(X, y + offset)
    assert len(model.expression_.terms) == 1 + kept
    assert model.intercept_ == pytest.approx(offset, abs=0.02)


def test_an_intercept_can_be_barred():
    X, y = ratio()
    assert BeamFeatRegressor(fit_intercept=False, effort=0.1).fit(X, y + 3.3).intercept_ == 0


def test_frames_name_the_equation_and_text_columns_interact():
    X, y = ratio(300)
    kind = np.random.default_rng(1).choice(["oil", "water"], 300)
    frame = pd.DataFrame({"flow (L/s)": X[:, 0], "lambda": X[:, 1], "E": X[:, 2], "fluid": kind})
    target = pd.Series(y * (kind == "water") + 0.01 * np.random.default_rng(2).normal(size=300), name="drop")
    assert (
        BeamFeatRegressor().fit(frame, target).equation(3)
        == "drop = 2.37*`flow (L/s)`*lambda*[fluid=water]/E"
    )


@pytest.mark.parametrize("share", [0.05, 0.6])
def test_gaps_cost_only_the_rows_that_the_equation_cannot_read(share):
    X, y = ratio(400)
    rng = np.random.default_rng(1)
    X[rng.random(400) < share, 0] = X[rng.random(400) < share, 3] = np.nan
    model = BeamFeatRegressor().fit(X, y)
    assert model.formulas() == ["x0*x1/x2"]
    assert model.summary().design.rows == np.isfinite(X[:, 0]).sum()
    np.testing.assert_array_equal(np.isnan(model.predict(X)), np.isnan(X[:, 0]))


def test_rows_far_beyond_the_data_warn_and_infinities_are_refused(model):
    model.predict([[6.0, 2, 2, 1e9]])
    with pytest.warns(ExtrapolationWarning, match="'x1' is 50 in row 1"):
        assert model.predict([[2.0, 2, 2, 2], [2, 50, 2, 2]])[1] == pytest.approx(118.5, rel=1e-3)
    with pytest.warns(ExtrapolationWarning, match="undefined in 1 of the rows"):
        assert np.isnan(model.predict([[2.0, 2, 0, 2]])).all()
    with pytest.raises(ValueError, match="'x2' holds infinity"):
        model.predict([[2.0, 2, np.inf, 2]])


def test_any_member_of_the_front_can_become_the_model():
    X, y = ratio()
    y += X[:, 3] ** 2 / 7.3
    model = BeamFeatRegressor().fit(X, y)
    chosen = next(index for index, member in enumerate(model.equations_) if member["selected"])
    assert f"* {chosen}" in model.equations()
    smallest = model.equations_[0]
    assert model.select_equation(0).equation() == smallest["equation"]
    assert model.score(X, y) == pytest.approx(smallest["r2"])
    assert (model.fdr_controlled_, model.fdr_scope_) == (False, None)
    assert "not tested" in model.summary().guarantee
    assert model.select_equation(chosen).fdr_scope_ == "printed equation"
    with pytest.raises(ValueError, match="number from equations"):
        model.select_equation(99)


def test_results_do_not_depend_on_threads(model):
    with ThreadPoolExecutor(3) as pool:
        fits = pool.map(lambda jobs: BeamFeatRegressor(n_jobs=jobs, chunk_size=7).fit(*ratio()), [1, 2, None])
    assert {(fit.expression_, str(fit.summary())) for fit in fits} == {
        (model.expression_, str(model.summary()))
    }


@pytest.mark.parametrize("state", [None, 5, np.random.RandomState(0)])
def test_any_random_state(state):
    assert BeamFeatRegressor(random_state=state).fit(*ratio()).formulas() == ["x0*x1/x2"]


def test_a_tall_table_gets_its_constants_from_every_row():
    X, y = ratio(300_000, noise=1)
    y[123_456] *= 100
    with pytest.warns(OutlierWarning, match="Row 123456 "):
        summary = BeamFeatRegressor().fit(X, y).summary()
    term, y = np.delete(X[:, 0] * X[:, 1] / X[:, 2], 123_456), np.delete(y, 123_456)
    assert summary.constants[0].estimate == pytest.approx(term @ y / (term @ term), rel=1e-6)
    assert summary.constants[0].standard_error == pytest.approx(1 / np.linalg.norm(term), rel=0.05)


@pytest.mark.parametrize("method", ["equation", "formulas", "summary", "sympy", "equations"])
def test_an_unfitted_model_says_so(method):
    with pytest.raises(NotFittedError):
        getattr(BeamFeatRegressor(), method)()


def test_importances_go_by_column_so_that_scikit_learn_can_select_them():
    X = np.random.default_rng(0).uniform(1, 5, (200, 4))
    selector = SelectFromModel(
        BeamFeatRegressor(), threshold=1e-9, importance_getter="feature_importances_"
    ).fit(X, X[:, 1] * X[:, 3])
    assert selector.get_support().tolist() == [False, True, False, True]


def test_a_guess_has_one_value_for_each_name():
    x = np.linspace(0, 6, 60)
    y = np.exp(-0.7 * x) * (1 + 0.7 * x) + np.random.default_rng(0).normal(0, 0.002, 60)
    model = BeamFeatRegressor(guesses=["exp(-k*x0)*(1 + k*x0)"]).fit(x[:, None], y)
    ((name, value),) = [(row.name, row.value) for row in model.summary().constants]
    assert (name, value) == ("k", pytest.approx(0.7, abs=0.002))


def test_a_guess_with_a_kink_is_fitted_in_any_units():
    X = np.random.default_rng(0).uniform(1, 5, (200, 2)) * [1, 100]
    y = np.minimum(X[:, 0], X[:, 1] / 100) * 1.37
    options = {"units": ["m", "cm"], "target_unit": "m", "guesses": ["a*min(x0, x1/100)"], "effort": 0.1}
    model = BeamFeatRegressor(**options).fit(X, y)
    assert "min(" in model.equation()
    np.testing.assert_allclose(model.predict(X), y)


def test_changing_a_parameter_does_not_change_what_a_fit_claims(model):
    changed = copy.deepcopy(model).set_params(target_fdr=0.001, input_test=False)
    assert str(changed.summary()) == str(model.summary())
