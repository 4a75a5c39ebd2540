import numpy as np
import pytest

from lawsmith.doe import SamsRegressor


def test_each_row_is_the_least_squares_fit_of_its_model(screening):
    runs, y = screening
    raster = SamsRegressor(nb_models=500, skipn=100, model_size=5).fit(runs, y).raster_
    assert len(np.unique(raster.effects, axis=0)) == len(raster.effects) == 400
    for row in 0, 399:
        X = np.column_stack([runs[raster.names[e].split(":")].prod(axis=1) for e in raster.effects[row]])
        slopes, (rss,), *_ = np.linalg.lstsq(X, (y - y.mean()) / np.std(y), rcond=None)
        assert raster.coefficients[row] == pytest.approx(slopes, abs=1e-6)
        assert raster.adjusted_r2[row] == pytest.approx(1 - (rss / 7) / (12 / 11))


@pytest.mark.parametrize("nb_models", [10_000, "all"])
def test_a_space_with_fewer_models_than_wanted_gives_them_all(factorial, nb_models):
    model = SamsRegressor(nb_models=nb_models, skipn=0, model_size=3).fit(factorial(3), range(8))
    assert len(model.raster_.effects) == 9


def test_duplicates_are_kept_on_request(screening):
    effects = SamsRegressor(allow_duplicate_sample=True, nb_models=500).fit(*screening).raster_.effects
    assert len(np.unique(effects, axis=0)) < len(effects)


@pytest.mark.parametrize("ncluster", [2, "auto"])
def test_clusters_separate_two_explanations(screening, ncluster):
    # K and L are one column under two names.
    runs = screening[0].assign(L=screening[0].K)
    y = 5 * runs.K + np.random.default_rng(0).normal(size=12)
    options = {
        "ncluster": ncluster,
        "max_cluster": 4,
        "nb_models": 600,
        "model_size": 4,
        "ranking": "entropy",
    }
    model = SamsRegressor(**options).fit(runs, y)
    shares = dict(zip(model.ranked_models().effects, model.frequencies_, strict=True))
    assert min(shares[("K",)], shares[("L",)]) > 0.95
    assert model.raster_.clusters[0] == 0
