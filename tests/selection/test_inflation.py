import numpy as np
import pytest
from scipy.signal import lfilter

from lawsmith.split.correlation import design_effects
from lawsmith.split.rows import Rows

NOISE = np.random.default_rng(0).standard_normal((4000, 3))
ROWS = Rows(NOISE, NOISE[:, 0])


def effects(columns, rows):
    """Of a regressor that depends on its neighbours as the residual does, and of one that does not."""
    return design_effects(columns[:, 0], np.column_stack([columns[:, 1], NOISE[:, 2]]), rows)


def test_independent_rows_count_in_full():
    assert effects(NOISE, ROWS).tolist() == [1, 1]


def test_a_series_matches_bartletts_formula():
    series = lfilter([1], [1, -0.8], NOISE, axis=0)
    expected = [(1 + 0.8**2) / (1 - 0.8**2), 1]
    assert effects(series, ROWS._replace(steps=np.ones(4000))) == pytest.approx(expected, rel=0.2)


def test_clusters_of_copies_count_once():
    labels = np.arange(4000) // 5
    assert effects(NOISE[labels], ROWS._replace(clusters=labels)) == pytest.approx([5, 1], rel=0.2)
