import numpy as np
import pytest

from lawsmith.expression.model import Model
from lawsmith.expression.parse import parse
from lawsmith.fit.constants import fit
from lawsmith.fit.likelihood import NORMAL
from lawsmith.limits import Limits
from lawsmith.parameters import Parameters
from lawsmith.score.length import Scoring
from lawsmith.split.rows import Rows
from lawsmith.table.coordinates import Coordinates
from lawsmith.table.units import read_units

NAMES = ["x", "w", "z"]
SKEWED = np.random.default_rng(0).lognormal(size=(200, 3))
DENSE = np.random.default_rng(0).uniform(1, 5, (200, 3))
NOISE = np.random.default_rng(1).standard_normal(200)


def score(text, X, y, units=None):
    ranges = np.column_stack([X.min(axis=0), X.max(axis=0)])
    scoring = Scoring(NORMAL, Limits.of(Parameters(), units), Coordinates.of(units, ranges), 3)
    fitted = fit(parse(text, NAMES).expression.unnamed(), Rows(X, y)).expression
    return scoring.independent([Model(fitted)], Rows(X, y))[0]


@pytest.mark.parametrize(
    ("text", "X", "law", "nats"),
    [
        ("log(x)*tanh(z)", SKEWED, lambda x, _, z: np.log(x) * np.tanh(z), 0),
        ("exp(z)", DENSE, lambda x, _, z: np.exp(z), 0),
        ("x^2", SKEWED, lambda x, *_: x**2, 0),
        ("exp(z^2)", SKEWED, lambda x, _, z: z, 12),
        (f"sqrt({SKEWED[:, 2].max() + 0.1} - z)", SKEWED, lambda x, _, z: z, 6),
    ],
)
def test_only_what_goes_wrong_where_new_rows_may_fall_is_penalised(text, X, law, nats):
    assert score(text, X, law(*X.T) * (1 + NOISE / 100)).extrapolation == pytest.approx(nats, abs=1)


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_the_charge_for_constants_is_the_same_in_any_units(scale):
    y = 2.3 * DENSE[:, 0] / DENSE[:, 2] + 1.7 + NOISE / 10
    charges = [score("a*x/z + b", DENSE * [s, 1, 1], y / s).constants for s in (1, scale)]
    assert charges[0] == pytest.approx(charges[1], abs=0.01)


def test_a_constant_costs_more_the_better_the_data_fix_it():
    rough, fine = (score("a*x", DENSE, 2.3 * DENSE[:, 0] + NOISE * size) for size in (1, 0.01))
    assert fine.constants - rough.constants == pytest.approx(np.log(100), abs=0.1)


def test_a_constant_that_must_carry_a_unit_is_charged():
    y = 2.3 * DENSE[:, 0] + NOISE / 10
    forms = [
        score("a*x", DENSE, y, read_units(dict.fromkeys(NAMES, "m"), target, NAMES, NAMES, "y")).form
        for target in ("m", "s")
    ]
    assert forms[1] > forms[0] + 0.5


def test_a_negative_prediction_of_a_positive_target_is_charged():
    y = DENSE[:, 0] ** 4 * (1 + NOISE / 20)
    assert score("a*x + b", DENSE, y).form > score("a*x + b", DENSE, y - 50).form + 10


def test_counts_may_be_zero_and_the_levels_of_a_design_may_not():
    counts = np.maximum(np.random.default_rng(0).poisson(3.5, (200, 3)), 1.0)
    levels = np.tile(np.arange(1.0, 6), (3, 40)).T
    assert score("a/x", counts, 1 / counts[:, 0] + NOISE / 10).extrapolation > 12
    assert score("a/x", levels, 1 / levels[:, 0] + NOISE / 10).extrapolation < 1
