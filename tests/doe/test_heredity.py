import numpy as np
import pytest

from lawsmith import doe

SAMPLERS = [doe.sample_model_dep_onebyone, doe.sample_model_dep_mcmc, doe.sample_model_dep_random]
# Reversed, so that children come before their parents.
MODEL = doe.partial_rsm_names({"A": "quad", "B": "tfi", "C": "tfi", "D": "lin"})[::-1]
DEPENDENCIES = doe.order_dependencies(MODEL, [doe.Factor(name) for name in "ABCD"])


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize(("mode", "needs"), [("weak", any), ("strong", all)])
@pytest.mark.parametrize("forced", [None, [8], [8, 6]])
def test_samples_are_hereditary_and_hold_the_forced_terms(sampler, mode, needs, forced):
    models = sampler(DEPENDENCIES, 5, 40, forced, mode, random_state=0)
    assert models.shape == (40, 5)
    assert (models == sampler(DEPENDENCIES, 5, 40, forced, mode, random_state=0)).all()
    for model in map(set, models.tolist()):
        assert len(model) == 5
        assert model >= {8, *(forced or ())}
        assert all(needs(p in model for p in np.flatnonzero(DEPENDENCIES[term])) for term in model - {8})


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_a_model_may_be_the_forced_terms_or_all_terms(sampler):
    assert sampler(DEPENDENCIES, 1, 2, [8], "weak").tolist() == [[8], [8]]
    assert sampler(DEPENDENCIES, 9, mode="weak").tolist() == [list(range(9))]


def test_impossible_requests_are_refused():
    with pytest.raises(ValueError, match="size must be a whole number from 0 to 9"):
        SAMPLERS[0](DEPENDENCIES, 10)
    with pytest.raises(ValueError, match="in a circle"):
        SAMPLERS[0]([[0, 1], [1, 0]], 1, mode="weak")
