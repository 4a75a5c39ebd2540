import numpy as np
import pytest

from lawsmith import BeamFeatRegressor

RNG = np.random.default_rng(0)
X = RNG.uniform(1, 10, (2600, 2))
NOISE = RNG.standard_normal(2600)
LAW = 0.023 * X[:, 0] ** 0.8 * X[:, 1] ** 2


def test_every_constant_has_an_interval_that_holds_its_true_value():
    summary = BeamFeatRegressor().fit(X[:600], (LAW + 0.02 * NOISE)[:600]).summary(0.999)
    assert [(one.name.split()[0], one.exact) for one in summary.constants] == [
        ("coefficient", False),
        ("exponent", False),
        ("exponent", True),
    ]
    for one, truth in zip(summary.constants, [0.023, 0.8, 2], strict=True):
        assert one.low < truth < one.high < one.low + 0.05 * truth
    assert summary.terms[0].q_value < 1e-20
    assert summary.held_out_rmse == pytest.approx(0.02, rel=0.15)
    assert "99.9% interval" in str(summary)


@pytest.mark.parametrize(
    ("additive", "proportional", "kind"),
    [(0.05, 0, "additive"), (0, 0.05, "proportional"), (0.05, 0.05, "mixed")],
)
def test_the_noise_model_is_found_and_the_intervals_follow_it(additive, proportional, kind):
    y = LAW + np.hypot(additive, proportional * LAW) * NOISE
    model = BeamFeatRegressor().fit(X[:600], y[:600])
    assert model.noise_model_ == kind
    low, high = model.predict_interval(X[600:], 0.9)
    inside, small = (low < y[600:]) & (y[600:] < high), LAW[600:] < np.median(LAW)
    assert [inside[small].mean(), inside[~small].mean()] == pytest.approx([0.9, 0.9], abs=0.045)


def test_rivals_are_listed_when_the_data_cannot_decide():
    twins = np.column_stack([X[:200, 0], X[:200, 0] * (1 + 1e-3 * NOISE[200:400])])
    model = BeamFeatRegressor().fit(twins, twins[:, 0] ** 2 + NOISE[:200])
    assert {*model.formulas(), *(rival.split("*", 1)[1] for rival in model.rivals_)} >= {"x0^2", "x1^2"}
    assert model.rivals_[0] in str(model.summary())
    assert BeamFeatRegressor().fit(X[:200], LAW[:200]).rivals_ == []


def test_errors_are_those_of_single_measurements_when_rows_are_replicated():
    table = np.repeat(X[:90], 4, axis=0)
    y = table[:, 0] * table[:, 1] + 1.3 * table[:, 0] + 0.5 * NOISE[:360]
    model = BeamFeatRegressor().fit(table, y)
    assert model.summary().held_out_rmse == pytest.approx(0.5, rel=0.1)
    for index, member in enumerate(model.equations_):
        errors = model.select_equation(index).predict(table) - y
        assert member["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)), rel=0.02)
