from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lawsmith.doe import SamsRegressor


@pytest.mark.parametrize("ranking", ["posterior", "entropy"])
def test_the_defaults_find_three_effects_among_sixty_six(screening, ranking):
    model = SamsRegressor(ranking=ranking).fit(*screening)
    assert model.active_effects_ == ("A", "C", "A:F")
    assert (np.diff(model.selection_metrics_) <= 1e-12).all()
    assert set(model.effect_probabilities_[model.effect_probabilities_ > 0.5].index) == {"A", "C", "A:F"}
    assert len(model.effect_probabilities_) == 66


@pytest.mark.parametrize(
    ("name", "active"),
    [
        ("cast_fatigue", "F F:G"),
        ("grape_extraction", "C D A:D"),
        ("reactor_full", "B D E B:D D:E"),
        ("oats", "nitrogen"),
        ("plasma", "A D E A:D A:E"),
    ],
)
def test_published_experiments_get_their_known_answers(experiment, name, active):
    model = SamsRegressor().fit(*experiment(name))
    assert model.active_effects_ == tuple(active.split())


def test_noise_mostly_gives_no_effect(screening):
    responses = np.random.default_rng(0).normal(size=(40, 12))
    found = [SamsRegressor(nb_models=200).fit(screening[0], y).active_effects_ for y in responses]
    assert found.count(()) >= 24


def test_heredity_and_forced_effects_shape_the_model(factorial):
    runs = factorial(5)
    y = 3 * runs.A + 3 * runs.B * runs.C + np.random.default_rng(0).normal(size=32)

    def active(**options):
        return set(SamsRegressor(**options).fit(runs, y).active_effects_)

    assert active(mode=None) == {"A", "B:C"}
    assert active(mode="strong") == {"A", "B", "C", "B:C"}
    assert (
        active(forced_model=["C", "E"]) == active(forced_model=np.array([0, 3, 5])) == {"A", "C", "E", "B:C"}
    )
    assert active(dependencies=np.zeros((16, 16))) == {"A", "B:C"}
    assert len(active(model_size=2)) == 1


def test_aliased_effects_share_their_probability_and_are_reported(factorial):
    runs = factorial(4).assign(E=lambda runs: runs.A * runs.B * runs.C)
    y = 3 * runs.A + 3 * runs.C + 3 * runs.A * runs.B + np.random.default_rng(0).normal(size=16)
    model = SamsRegressor().fit(runs, y)
    assert (model.active_effects_, model.aliases_) == (("A", "C", "A:B"), {"C:E": ("A:B",)})
    assert model.effect_probabilities_[["A:B", "C:E"]].tolist() == pytest.approx([0.5, 0.5], abs=0.02)


def test_variance_ratios_are_estimated_or_taken_as_given(split_plot):
    model = SamsRegressor(random_effects=["plot"]).fit(*split_plot)
    assert model.active_effects_ == ("oven", "coat", "oven:time")
    assert model.ratios_ == pytest.approx(model.vcomp_ / model.scale_)
    doubtful = SamsRegressor(random_effects=["plot"], est_ratios=[1000]).fit(*split_plot)
    assert doubtful.probabilities_[0] != model.probabilities_[0]
    assert doubtful.ratios_.tolist() == [1000]


def test_a_seed_fixes_everything_whatever_the_threads(screening):
    def run(jobs, seed=1):
        model = SamsRegressor(n_jobs=jobs, random_state=seed, nb_models=2000).fit(*screening)
        return model.raster_.effects.tolist(), model.ranked_models().to_dict()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, [1, 2, -1, 2])) == [run(1)] * 4
    assert run(1, seed=2) != run(1)


def test_ctrl_c_stops_a_long_fit_and_the_next_is_right(screening, ctrl_c):
    rng = np.random.default_rng(0)
    model = SamsRegressor(nb_models=1_000_000, model_size=100)
    ctrl_c()
    with pytest.raises(KeyboardInterrupt):
        model.fit(rng.choice([-1, 1], (120, 30)), rng.normal(size=120))
    assert model.set_params(nb_models=500, model_size=None).fit(*screening).active_effects_ == (
        "A",
        "C",
        "A:F",
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mode": "Weak"}, "mode must be"),
        ({"ranking": "aic"}, "ranking must be"),
        ({"model_size": 12}, "from 2 to 11"),
        ({"nb_models": 10**9}, "from 1 to 1,000,000"),
        ({"nb_models": "all"}, "limited to 1,000,000 models"),
        ({"skipn": 1.5}, "skipn must be"),
        ({"ncluster": 0}, "ncluster must be"),
        ({"nterms_bnb": [9]}, "from 1 to 7"),
        ({"forced_model": ["Z"]}, "names 'Z'"),
        ({"forced_model": [67]}, "from 0 to 66"),
        ({"forced_model": range(12)}, "uses up all 12 runs"),
        ({"dependencies": np.eye(3)}, "Y2X gives 67 columns"),
        ({"est_ratios": [1]}, "each of the random effects"),
        ({"entropy_model_order": {"A": "tfi"}}, "see 'B'"),
    ],
)
def test_faulty_options_are_refused(screening, options, message):
    with pytest.raises(ValueError, match=message):
        SamsRegressor(**options).fit(*screening)


@settings(max_examples=80, deadline=None, derandomize=True)
@given(
    rows=st.integers(2, 14),
    levels=st.lists(st.sampled_from([[-1, 1], [0, 5, 9], ["a", "b", "c"]]), min_size=1, max_size=4),
    mode=st.sampled_from([None, "weak", "strong"]),
    ranking=st.sampled_from(["posterior", "entropy"]),
    grouped=st.booleans(),
    seed=st.integers(0, 999),
)
def test_any_small_table_gets_a_sound_answer(rows, levels, mode, ranking, grouped, seed):
    rng = np.random.default_rng(seed)
    runs = pd.DataFrame({f"x{j}": rng.permutation(np.resize(own, rows)) for j, own in enumerate(levels)})
    runs["last"], groups = np.arange(rows) % 2, ["plot"] * (grouped and rows > 2)
    runs[groups] = np.arange(rows)[:, None][:, : len(groups)] // 2
    y = rng.integers(3, size=rows) + 5 * (seed % 2) * runs["last"]
    model = SamsRegressor(random_effects=groups, mode=mode, ranking=ranking, nb_models=100).fit(runs, y)
    assert np.isfinite([*model.entropies_, *model.predict(runs)]).all()
    assert model.effect_probabilities_.between(0, 1).all()
    assert model.probabilities_.sum() <= 1 + 1e-9
    assert all(
        model.effects_.columns_of(model.effects_.effects_of(m)).tolist() == m.tolist() for m in model.models_
    )
    assert str(model.summary())
