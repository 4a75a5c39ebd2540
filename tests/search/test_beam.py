import numpy as np
import pandas as pd
import pytest

from lawsmith import BeamSearch
from lawsmith.expression.numeric import evaluate
from lawsmith.limits import Limits

FITTED = ("exp_scaled", "pow", "inv_shift", "log_shift")


def table(law, rows=400, columns=4, low=1, high=5, noise=0.1, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(low, high, (rows, columns))
    signal = law(X.T)
    return X, signal + noise * signal.std() * rng.standard_normal(rows)


@pytest.mark.parametrize(
    ("name", "law", "columns"),
    [
        ("x0*x1*x2", lambda x: x[0] * x[1] * x[2], 300),
        ("x0*x1", lambda x: x[0] * x[1], 1000),
        ("x0*x1 + x2", lambda x: x[0] * x[1] + x[2], 300),
    ],
)
def test_laws_among_many_centred_columns(name, law, columns):
    for seed in range(3):
        X, y = table(law, 330, columns, low=-5, seed=seed)
        assert BeamSearch(magnitude_slots=10, fitted_ops=FITTED).run(X, y).names[0] == name


def test_magnitude_slots_see_what_the_score_cannot():
    tables = [table(lambda x: x[0] * x[1] * x[2], 500, 100, low=-5, seed=seed) for seed in range(10)]
    assert sum("x0*x1*x2" in BeamSearch(beam_width=10).run(*one).names for one in tables) <= 5
    for X, y in tables:
        result = BeamSearch(beam_width=10, magnitude_slots=3).run(X, y)
        assert result.names[0] == "x0*x1*x2"
        assert [record.n_magnitude for record in result.trace] == [0, 3, 0]


@pytest.mark.parametrize(
    ("name", "law"),
    [
        ("log(x0)", lambda x: np.log(x[0])),
        ("sqrt(x0)", lambda x: np.sqrt(x[0])),
        ("1/x0", lambda x: 1 / x[0]),
        ("x0^2", lambda x: x[0] ** 2),
    ],
)
def test_a_fitted_near_copy_does_not_displace_a_plain_law(name, law):
    found = [BeamSearch(fitted_ops=FITTED).run(*table(law, seed=seed)).names[0] for seed in range(10)]
    assert found.count(name) >= 9, found


@pytest.mark.parametrize(
    ("name", "law", "low", "high", "depth"),
    [
        ("exp(-x0^2/2)", lambda x: np.exp(-(x[0] ** 2) / 2), 0.1, 1, 2),
        ("x0^(3/2)", lambda x: x[0] ** 1.5, 1, 5, 1),
        ("log(x0 + 2)", lambda x: np.log(x[0] + 2), -1, 5, 1),
        ("1/(x0 - 6)", lambda x: 1 / (6 - x[0]), 1, 5, 1),
        ("x1/(x0 + 3)", lambda x: x[1] / (x[0] + 3), -2, 2, 2),
        ("(x0 + x1)/(1 + x0*x1)", lambda x: (x[0] + x[1]) / (1 + x[0] * x[1]), 0.1, 0.9, 3),
    ],
)
def test_constants_are_fitted_and_snapped(name, law, low, high, depth):
    X, y = table(law, 500, 2, low, high, noise=0.003)
    assert BeamSearch(fitted_ops=FITTED, max_depth=depth).run(X, y).names[0] == name


def test_a_constant_that_is_not_round_stays_fitted():
    X, y = table(lambda x: x[0] ** 1.37, noise=0.001)
    best = BeamSearch(fitted_ops=["pow"]).run(X, y).nodes[0]
    assert best.expression.free_constants() == [pytest.approx(1.37, abs=0.002)]


def test_a_pole_at_the_edge_of_the_data_is_not_fitted():
    X, y = table(lambda x: 1 / (x[0] - 0.99), noise=0.001)
    search = BeamSearch(fitted_ops=["inv_shift"], max_depth=1, unary_ops=(), binary_ops=())
    assert set(search.run(X, y).names) == {"x0", "x1", "x2", "x3"}


def test_a_positive_column_always_divides():
    for rows in (15, 30, 60):
        X, y = table(lambda x: x[0] / x[1], rows, low=0.01, noise=0)
        assert BeamSearch().run(X, y).names[0] == "x0/x1"


def test_a_switch_is_fitted_as_a_factor():
    X, y = table(lambda x: x[1] * np.sign(x[0] - 0.7), 1000, low=-2, high=2)
    assert BeamSearch(fitted_ops=["sign_shift"]).run(X, y).names[0] == "x1*sign(x0 - 0.7)"


def test_residual_slots_keep_a_weak_term():
    X, y = table(lambda x: x[0] * x[1] / x[2] + 0.5 * np.log(x[3]), 2000, noise=0.03)
    assert "log(x3)" not in BeamSearch().run(X, y).names
    assert {"x0*x1/x2", "log(x3)"} <= set(BeamSearch(residual_slots=10).run(X, y).names)


def test_scores_are_exact_and_features_distinct():
    X, y = table(lambda x: x[0] * x[1] + x[2] * x[3], columns=8)
    result = BeamSearch(redundancy_threshold=0.9, max_features=30).run(X, y)
    correlations = np.abs(np.corrcoef([y, *(evaluate(feature, X) for feature in result.expressions)]))
    assert result.names[0] == "x0*x1 + x2*x3"
    assert len(result) == 30
    np.testing.assert_allclose(result.scores, correlations[0, 1:], rtol=1e-10)
    assert (np.diff(result.scores) <= 0).all()
    assert np.triu(correlations[1:, 1:], 1).max() <= 0.9 + 1e-5


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_scale_does_not_matter(scale):
    X, y = table(lambda x: x[0] * x[1] / x[2])
    assert BeamSearch().run(X * [scale, scale, 1 / scale, 1], y * scale).names[0] == "x0*x1/x2"


def test_the_difference_of_two_timestamps():
    X, y = table(lambda x: x[1] * x[2], noise=0.01)
    X[:, 0] = 1.7e9 + 1e7 * X[:, 0]
    X[:, 1] += X[:, 0]
    assert BeamSearch().run(X, y).names[0] == "x2*(x1 - x0)"


def test_threads_do_not_change_the_result():
    X, y = table(lambda x: x[0] * np.exp(-x[1] / 3), 300, 400)
    options = {"fitted_ops": FITTED, "magnitude_slots": 10, "residual_slots": 5}
    one, two = (BeamSearch(n_jobs=n_jobs, **options).run(X, y) for n_jobs in (1, 2))
    assert one.nodes == two.nodes
    assert [record[:-1] for record in one.trace] == [record[:-1] for record in two.trace]


@pytest.mark.parametrize("scorer", ["correlation", "spearman"])
def test_the_trace_counts_each_rejection(scorer):
    X, y = table(lambda x: x[0] * x[1], columns=3)
    X[:, 2] -= 3
    search = BeamSearch(scorer=scorer, max_depth=1, unary_ops=["log", "sqrt"])
    first = search.run(X, y, units=["kg", "m", "m"]).trace[1]
    # Of 6 unary and 15 binary candidates: 3 logarithms and 4 sums break units; sqrt(x2), x0/x2, x1/x2 fail.
    assert (first.n_proposed, first.n_rejected_units, first.n_rejected_numeric) == (21, 7, 3)
    assert first.n_evaluated == search.result_.n_evaluated_total == 11
    first = BeamSearch(scorer=scorer, max_depth=1, max_inputs=1).run(X[:, :2], y).trace[1]
    assert first.n_rejected_constraints == 5


@pytest.mark.parametrize(
    "limits",
    [
        {"max_inputs": 2, "fitted_ops": FITTED},
        {"unary_ops": ["sin"], "binary_ops": ["mul", "add"], "fitted_ops": ()},
        {"unary_ops": (), "binary_ops": ["mul"], "fitted_ops": ["exp_scaled"]},
        {"max_depth": 1, "fitted_ops": FITTED},
    ],
)
def test_limits_bind(limits):
    X, y = table(lambda x: x[0] * np.exp(-x[1]) / x[2] + x[3] / 10)
    features = BeamSearch(**limits).run(X, y).expressions
    assert len(features) > 10
    assert all(map(Limits.of(BeamSearch(**limits)).allows, features))


def test_units_convert_before_adding():
    X, y = table(lambda x: (x[0] + x[1]) / x[2], columns=3, noise=0.01)
    data = {"a": X[:, 0], "b": 100 * X[:, 1], "t": X[:, 2]}
    result = BeamSearch().run(data, y, units={"a": "m", "b": "cm", "t": "s"})
    assert result.names[0] == "(a + 0.01*b)/t"


def test_names_gaps_and_originals():
    X, y = table(lambda x: x[0], columns=2)
    X[0, 1] = np.nan
    assert BeamSearch().run(X, y, columns=["p", "q"]).names[0] == "p"
    result = BeamSearch(include_originals=False).run(pd.DataFrame(X, columns=["p", "q"]), y)
    assert min(node.depth for node in result.nodes) == 1
    assert "depth 2:" in result.summary()


def test_the_ceiling_keeps_the_best_inputs():
    X, y = table(lambda x: x[70] * x[90], columns=100)
    result = BeamSearch(max_candidates_per_depth=300).run(X, y)
    assert result.names[0] == "x70*x90"
    assert all(record.n_proposed <= 300 for record in result.trace)


def test_a_sampled_search_returns_features_defined_on_every_row():
    X, y = table(lambda x: np.log(x[0]) * x[1], 5000)
    X[-1, 0] = -1
    features = BeamSearch(max_search_rows=100).run(X, y).expressions
    assert features
    assert all(np.isfinite(evaluate(feature, X)).all() for feature in features)


def test_classes():
    X, y = table(lambda x: x[0] * x[1], low=-1, high=1, noise=0.01)
    labels = np.array(["low", "middle", "high"])[np.digitize(y, [-0.1, 0.1])]
    assert BeamSearch(problem_type="classification", max_depth=1).run(X, labels).names[0] == "x0*x1"


@pytest.mark.parametrize("rows", [2, 3, 5])
def test_degenerate_tables(rows):
    X, y = table(lambda x: x[0], rows)
    search = BeamSearch(fitted_ops=[*FITTED, "sign_shift"], magnitude_slots=3, residual_slots=3)
    assert len(search.run(X, y)) > 0
    assert len(search.run(X, np.ones(rows))) == len(search.run(np.ones_like(X), y)) == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_depth": 50}, "max_depth must be a whole number from 1 to 8"),
        ({"beam_width": 10**9}, "beam_width must be a whole number from 1 to 5,000"),
        ({"beam_width": 5000, "max_depth": 8}, "GB"),
        ({"redundancy_threshold": 0}, "redundancy_threshold"),
        ({"chunk_size": 0}, "chunk_size"),
        ({"scorer": len}, "scorer must be"),
        ({"problem_type": "ranking"}, "problem_type"),
        ({"problem_type": "classification", "magnitude_slots": 3}, "needs a numeric target"),
    ],
)
def test_unusable_settings_are_refused(options, message):
    X, y = table(lambda x: x[0], 5000)
    with pytest.raises(ValueError, match=message):
        BeamSearch(**options).run(X, y.round())


def test_ctrl_c_stops_a_long_search_and_the_next_is_right(ctrl_c):
    X, y = table(lambda x: x[0] * x[1], 2000, 200)
    ctrl_c()
    with pytest.raises(KeyboardInterrupt):
        BeamSearch(scorer="mi", max_depth=8).run(X, y)
    assert BeamSearch().run(X[:200, :3], y[:200]).names[0] == "x0*x1"
