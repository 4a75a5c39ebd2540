from itertools import combinations

import numpy as np
import pytest

from lawsmith import doe
from lawsmith.doe.entropy import entropy


@pytest.mark.parametrize("names", ["ABCD", "DBAC"])
def test_entropies_follow_from_enumeration_in_any_order_of_factors(screening, names):
    orders = {name: {"A": "tfi", "B": "lin", "C": "quad", "D": "tfi"}[name] for name in names}
    factors, model = [doe.Factor(name) for name in names], doe.partial_rsm_names(orders)
    dependencies = doe.order_dependencies(model, factors)
    regressor = doe.SamsRegressor(
        factors,
        doe.model2Y2X(model, factors),
        mode="weak",
        dependencies=dependencies,
        forced_model=np.array([0], np.int_),
        entropy_model_order=orders,
        model_size=5,
    ).fit(*screening)
    subsets = [[0, *terms] for terms in combinations(range(1, len(model)), 4)]
    space = [set(terms) for terms in subsets if dependencies[np.ix_(terms[1:], terms)].any(axis=1).all()]
    seen, chance = regressor.frequencies_[0], np.mean([set(regressor.models_[0]) <= terms for terms in space])
    rest = (1 - seen) * np.log2((1 - seen) / (1 - chance)) if seen < 1 else 0
    assert (regressor.metric_name_, regressor.exact_entropy_) == ("entropy", True)
    assert regressor.entropies_[0] == pytest.approx(seen * np.log2(seen / chance) + rest)


def wrapped(dep, size, count, forced, mode):
    return doe.sample_model_dep_mcmc(dep, size, count, forced, mode, random_state=0)


@pytest.mark.parametrize("sampler", [doe.sample_model_dep_mcmc, wrapped])
def test_uniform_sampling_approaches_the_exact_entropy(screening, sampler):
    runs, y = screening[0][list("ABCDF")], screening[1]
    exact = doe.SamsRegressor(ranking="entropy").fit(runs, y)
    sampled = doe.SamsRegressor(entropy_sampler=sampler).fit(runs, y)
    assert not sampled.exact_entropy_
    assert sampled.entropies_[0] == pytest.approx(exact.entropies_[0], rel=0.05)


def test_a_space_too_irregular_to_count_is_sampled(screening):
    dependencies = np.tril(np.random.default_rng(0).random((67, 67)) < 0.03, -1)
    model = doe.SamsRegressor(dependencies=dependencies, entropy_sampling_N=50).fit(*screening)
    assert not model.exact_entropy_
    assert np.isfinite(model.entropies_).all()


def test_an_entropy_is_never_infinite():
    assert np.isfinite(entropy(np.array([1, 1, 0, 0, 0.5]), np.array([0, 1, 0, 1, 1]))).all()
