import numpy as np
import pandas as pd
import pytest

from lawsmith.doe import SamsRegressor


@pytest.mark.parametrize("seed", range(8))
def test_an_exact_fit_to_rounded_responses_is_no_evidence(screening, seed):
    runs, _ = screening
    y = np.round(3 * runs.A + 0.5 * np.random.default_rng(seed).normal(size=12))
    assert SamsRegressor(nb_models=200).fit(runs, 0.1 * y).active_effects_ == ("A",)


def test_responses_without_noise_give_exactly_their_effects(screening):
    runs, _ = screening
    for y in 2 * runs.A + 3 * runs.A * runs.B, np.pi * runs.A + 0.001 * runs.A * runs.B:
        assert SamsRegressor().fit(runs, y).active_effects_ == ("A", "A:B")
    assert SamsRegressor().fit(runs, np.full(12, 0.1)).formula() == "y = 0.1"


def test_an_interaction_can_join_its_parents_although_a_cell_was_never_run():
    runs = pd.DataFrame([(a, b) for a in "pqr" for b in "xyz"][1:] * 3, columns=["a", "b"])
    rng = np.random.default_rng(0)
    means = np.tile(rng.normal(size=8) * 10, 3)
    model = SamsRegressor(mode="strong").fit(runs, means + 0.1 * rng.normal(size=24))
    np.testing.assert_allclose(model.predict(runs), means, atol=0.3)
