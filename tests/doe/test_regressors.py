import numpy as np
import pytest

from lawsmith.doe import Factor, PValueDropRegressor, SimpleRegressor, model2Y2X, partial_rsm_names


def interactions(runs):
    return model2Y2X(partial_rsm_names(dict.fromkeys(runs, "tfi")), [Factor(name) for name in runs])


def noise(count):
    return np.random.default_rng(3).normal(size=count)


def test_aliased_terms_are_left_out_and_reported(factorial):
    runs = factorial(3).assign(D=lambda runs: runs.A * runs.B * runs.C)
    model = SimpleRegressor(Y2X=interactions(runs)).fit(runs, noise(8))
    assert model.aliases_ == {"B:C": ("A:D",), "B:D": ("A:C",), "C:D": ("A:B",)}
    assert "C:D is aliased with A:B." in str(model.summary())


@pytest.mark.parametrize("regressor", [SimpleRegressor, PValueDropRegressor])
def test_more_terms_than_runs_are_refused(screening, regressor):
    with pytest.raises(ValueError, match="let SamsRegressor choose"):
        regressor(Y2X=interactions(screening[0])).fit(*screening)


@pytest.mark.parametrize(("mode", "count"), [(None, 2), ("weak", 3), ("strong", 4)])
def test_elimination_keeps_the_parents_that_heredity_needs(factorial, mode, count):
    runs = factorial(5)
    model = PValueDropRegressor(threshold=0.001, mode=mode).fit(
        runs, 2 * runs.A + 2 * runs.B * runs.C + noise(32)
    )
    assert len(model.active_effects_) == count
    assert {"A", "B:C"} <= set(model.active_effects_) <= {"A", "B", "C", "B:C"}


def test_elimination_from_a_saturated_model_keeps_only_what_is_active(screening):
    runs, _ = screening
    found = [
        PValueDropRegressor().fit(runs, 3 * runs.B + errors).active_effects_ for errors in noise((30, 12))
    ]
    assert all("B" in effects for effects in found)
    assert sum(len(effects) - 1 for effects in found) <= 0.05 * 30 * 10


def test_elimination_tests_a_categorical_effect_as_a_whole(split_plot):
    model = PValueDropRegressor(random_effects=["plot"], threshold=0.01).fit(*split_plot)
    assert model.active_effects_ == ("oven", "coat", "oven:time")
    assert len(model.terms_) == 6


def test_elimination_may_leave_only_the_mean(factorial):
    assert PValueDropRegressor().fit(factorial(3), [7] * 8).formula() == "y = 7"
