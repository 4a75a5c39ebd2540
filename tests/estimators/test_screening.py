import runpy
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from lawsmith import BeamFeatRegressor, NoDiscoveriesError, NoDiscoveriesWarning
from lawsmith.search.proposers import Proposers

CALIBRATION = runpy.run_path(str(Path(__file__).parents[2] / "benches" / "calibration.py"))
RNG = np.random.default_rng(1)
X = RNG.uniform(1, 5, (300, 4))
NOISE = RNG.standard_normal(300)
Y = X[:, 0] * X[:, 1] + 2.3 * X[:, 2] + 0.1 * NOISE
# A dozen steps of a random walk often look like a trend, as `docs/guarantee.md` says.
CASES = [
    (heading, name)
    for heading, trials in CALIBRATION["RATES"].items()
    for name in trials
    if not ("walk" in name and "12 rows" in name)
]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("heading", "name"), CASES)
def test_each_case_of_the_calibration_benchmark(heading, name, monkeypatch):
    brief = partial(BeamFeatRegressor, effort=0.1)
    monkeypatch.setitem(CALIBRATION["main"].__globals__, "BeamFeatRegressor", brief)
    wanted = "exactly" in heading or "straight line" in heading
    trial = CALIBRATION["RATES"][heading][name]
    assert trial(next(CALIBRATION["generators"](name, 1))) == wanted


def test_the_searches_never_see_a_selection_row(monkeypatch):
    seen, propose = [], Proposers.propose
    monkeypatch.setattr(Proposers, "propose", lambda self, rows: seen.append(rows) or propose(self, rows))
    first = BeamFeatRegressor().fit(X, Y)
    held_out = ~np.isin(Y, seen[0].y)
    assert held_out.sum() == first.summary().design.selection_rows == 100
    with pytest.warns(NoDiscoveriesWarning):
        second = BeamFeatRegressor().fit(X, np.where(held_out, Y.mean() + Y.std() * NOISE, Y))
    assert second.search_result_.names == first.search_result_.names


def test_the_reports_cover_every_term_and_column():
    model = BeamFeatRegressor().fit(X, Y)
    assert (model.fdr_controlled_, model.fdr_scope_, model.searched_whole_) == (
        True,
        "printed equation",
        False,
    )
    assert (
        [one["formula"] for one in model.selection_report_ if one["kept"]]
        == model.formulas()
        == ["x0*x1", "x2"]
    )
    assert [one["column"] for one in model.input_report_ if one["null_rejected"]] == ["x0", "x1", "x2"]


def test_the_correction_scales_the_q_values():
    bh, by = (
        BeamFeatRegressor(selection_correction=name).fit(X, Y).selection_report_ for name in ("bh", "by")
    )
    assert by[1]["q_value"] == pytest.approx(1.5 * bh[1]["q_value"], rel=1e-9, abs=0)


def test_what_happens_when_nothing_passes():
    with pytest.warns(NoDiscoveriesWarning, match="constant"):
        model = BeamFeatRegressor().fit(X, NOISE)
    assert (model.formulas(), model.equations_, model.fdr_controlled_, model.fdr_scope_) == (
        [],
        [],
        False,
        None,
    )
    np.testing.assert_allclose(model.predict(X), NOISE.mean())
    assert model.transform(X).shape == (300, 0)
    with pytest.raises(NoDiscoveriesError):
        BeamFeatRegressor(on_no_discoveries="raise").fit(X, NOISE)


@pytest.mark.filterwarnings("ignore::lawsmith.DegenerateFitWarning")
def test_a_fallback_has_terms_but_no_guarantee():
    with pytest.warns(NoDiscoveriesWarning, match="untested"):
        model = BeamFeatRegressor(on_no_discoveries="fallback").fit(X, NOISE)
    assert model.formulas()
    assert model.fdr_controlled_ is False


@pytest.mark.parametrize(
    ("options", "controlled"),
    [
        ({"selector": None}, None),
        ({"selector": "permutation"}, True),
        ({"selector": "knockoff"}, True),
        ({"selection_holdout": None}, False),
        ({"selection_holdout": 0.5, "parsimony_holdout": 0.5}, True),
        ({"certify_test": "marginal", "input_test": False, "target_fdr": 0.3}, True),
        ({"parsimony_alpha": 1e-6}, True),
        ({"max_search_rows": 50}, True),
    ],
)
def test_the_law_survives_each_way_of_testing(options, controlled):
    model = BeamFeatRegressor(**options).fit(X, Y)
    assert (model.formulas(), model.fdr_controlled_) == (["x0*x1", "x2"], controlled)


def test_without_parsimony_every_feature_that_passes_is_kept():
    model = BeamFeatRegressor(parsimony=None).fit(X, Y)
    assert len(model.formulas()) > 3
    assert {"x0*x1", "x2"} < set(model.formulas())
    assert model.score(X, Y) > 0.999


def test_a_small_table_is_searched_whole_and_says_so():
    model = BeamFeatRegressor().fit(X[:20], Y[:20])
    assert (model.formulas(), model.searched_whole_) == (["x0*x1", "x2"], True)
    assert "searched whole" in model.summary().guarantee


def test_two_treatments_in_order_are_compared():
    treated = np.repeat([[0.0], [1.0]], 150, axis=0)
    assert BeamFeatRegressor().fit(treated, 2 + 0.8 * treated[:, 0] + NOISE).formulas() == ["x0"]


@pytest.mark.parametrize("groups", [np.arange(300) % 2, np.arange(300) % 6, np.minimum(np.arange(300), 7)])
def test_a_law_is_found_within_a_few_groups(groups):
    assert BeamFeatRegressor().fit(X, Y, groups=groups).formulas() == ["x0*x1", "x2"]
