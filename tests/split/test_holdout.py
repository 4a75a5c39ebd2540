import numpy as np
import pytest

from lawsmith.split.dependence import blocks
from lawsmith.split.holdout import split
from lawsmith.split.rows import Rows


def numbered(count, clusters=None, serial=False):
    return Rows(
        np.arange(float(count))[:, None],
        np.arange(float(count)),
        None,
        clusters,
        np.ones(count) if serial else None,
    )


def parts(rows, holdout=1 / 3, retest=None):
    return split(rows, len(rows.y), holdout, retest, 0)


def test_every_row_is_in_exactly_one_part():
    found = parts(numbered(300), retest=0.4)
    assert [len(part.y) for part in found[1:]] == [200, 60, 40]
    assert sorted(np.concatenate([part.y for part in found[1:]])) == list(range(300))


@pytest.mark.parametrize(
    ("count", "holdout", "whole"), [(40, 0.3, True), (60, 0.3, False), (500, None, True)]
)
def test_small_tables_are_searched_whole(count, holdout, whole):
    assert parts(numbered(count), holdout).whole is whole


@pytest.mark.parametrize("holdout", [0.001, 0.999])
def test_an_extreme_share_leaves_both_parts_usable(holdout):
    found = parts(numbered(100), holdout)
    assert min(len(found.search.y), len(found.selection.y)) == 10


def test_a_group_stays_together():
    found = parts(numbered(300, np.arange(300) % 12))
    assert not set(found.search.y % 12) & set(found.selection.y % 12)
    assert found.selection.n_clusters == 4


def test_a_series_shares_only_the_ends_of_its_held_out_blocks():
    found = parts(numbered(300, blocks(300, 30), serial=True))
    assert set(np.intersect1d(found.search.y, found.selection.y) % 10) == {0, 9}
    assert np.diff(np.unique(found.selection.y // 10)).tolist() == [3] * 9
