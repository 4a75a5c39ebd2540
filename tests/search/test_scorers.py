import numpy as np
import pytest
from scipy.stats import pearsonr, spearmanr

from lawsmith import BeamSearch, CorrelationScorer, Scorer, make_scorer

rng = np.random.default_rng(0)
X = rng.uniform(1, 5, (200, 3))
Y = X[:, 0] / X[:, 1] + rng.normal(0, 0.02, 200)


class Pearson(Scorer):
    def __init__(self):
        super().__init__()
        self.batches = []

    def score_batch(self, candidates, target, incumbent=None):
        np.testing.assert_array_equal(target, Y)
        assert incumbent is None or len(incumbent) == len(target)
        self.batches.append(candidates.shape[1])
        centred = candidates - candidates.mean(axis=0)
        products = (centred * (target - target.mean())[:, None]).sum(axis=0)
        return np.abs(products / centred.std(axis=0) / target.std() / len(target)).round(10)


class ChunkedPearson(Pearson):
    separable = True


@pytest.mark.parametrize(("name", "reference"), [("pearson", pearsonr), ("spearman", spearmanr)])
def test_correlations_agree_with_scipy(name, reference):
    columns = np.column_stack([X, X[:, 0].round(), -X[:, 1], np.ones(200)])
    expected = [abs(reference(column, Y)[0]) for column in columns.T[:-1]]
    np.testing.assert_allclose(make_scorer(name).score_batch(columns, Y), [*expected, 0])


@pytest.mark.parametrize("rho", [0, 0.6, 0.9])
def test_mutual_information_of_a_normal_pair(rho):
    x, noise = np.random.default_rng(0).standard_normal((2, 2000))
    score = make_scorer("mi").score_batch(x[:, None], rho * x + np.sqrt(1 - rho**2) * noise)[0]
    assert score == pytest.approx(-np.log(1 - rho**2) / 2, abs=0.07)


@pytest.mark.parametrize("name", ["mutual_information", "gradient_boosting"])
def test_flexible_scorers_see_a_bend_and_not_shared_ties(name):
    x, other = np.random.default_rng(0).uniform(-1, 1, (2, 1000))
    bend, nothing = make_scorer(name).score_batch(np.column_stack([x, other]), x**2)
    assert bend > 0.9
    assert nothing < 0.07
    scorer = make_scorer(name, "classification")
    assert scorer.score_batch(np.sign(other)[:, None], x > 0)[0] < 0.07


def test_an_incumbent_is_taken_out_of_the_target():
    scores = CorrelationScorer().score_batch(X, 10 * X[:, 0] + X[:, 1], incumbent=X[:, :1])
    assert scores[0] < 1e-9
    assert scores[1] > 0.99


@pytest.mark.parametrize("name", ["spearman", "mi", "gb"])
def test_every_scorer_finds_a_quotient(name):
    assert BeamSearch(scorer=name, max_depth=1).run(X, Y).names[0] in {"x0/x1", "x1/x0"}


def test_a_users_scorer_is_chunked_only_if_it_says_so():
    whole, chunked = Pearson(), ChunkedPearson()
    results = [BeamSearch(scorer=one, beam_width=10, chunk_size=7).run(X, Y) for one in (whole, chunked)]
    assert results[0].nodes == results[1].nodes
    assert "x0/x1" in results[0].names
    assert max(chunked.batches) == 7
    assert max(whole.batches) == results[0].trace[2].n_evaluated


def test_overriding_a_builtin_scorer_takes_effect_and_withdraws_its_promise():
    class Reversed(CorrelationScorer):
        def score_batch(self, candidates, target, incumbent=None):
            assert candidates.shape[1] > 1
            return 1 - super().score_batch(candidates, target)

    result = BeamSearch(scorer=Reversed(), max_depth=1, chunk_size=1).run(X, Y)
    assert result.scores[0] > 0.9
    assert result.names[0] != "x0/x1"


@pytest.mark.parametrize(
    ("scores", "error", "message"),
    [
        (lambda count: np.ones(count + 1), ValueError, "Faulty returned shape"),
        (lambda count: np.full(count, np.nan), ValueError, "Faulty returned nan"),
        (lambda count: -np.ones(count), ValueError, "not negative"),
        (lambda count: 1 / 0, ZeroDivisionError, "division"),
    ],
)
def test_a_faulty_scorer_is_reported(scores, error, message):
    class Faulty(Scorer):
        def score_batch(self, candidates, target, incumbent=None):
            return scores(candidates.shape[1])

    with pytest.raises(error, match=message):
        BeamSearch(scorer=Faulty()).run(X, Y)
