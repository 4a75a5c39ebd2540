import numpy as np

from lawsmith.table.gaps import complete_rows, searchable
from lawsmith.table.intake import take_in


def table_with_gaps():
    X = np.random.default_rng(0).uniform(1, 2, (100, 4))
    X[:10, 0] = X[20:, 1] = np.nan
    X[:, 3] = X[:, 2]
    return take_in(X, X[:, 2])


def test_a_mostly_empty_column_does_not_cost_rows():
    table = table_with_gaps()
    part = searchable(table)
    np.testing.assert_array_equal(part.rows, range(10, 100))
    assert list(part.fill) == [1]
    assert len(part.notes) == 2
    X = part.take(table.X, part.rows)
    assert np.isfinite(X).all()
    assert not X[:, 3].any()
    assert np.isnan(table.X[50, 1])


def test_a_fit_loses_only_the_rows_with_a_gap_that_it_reads():
    table = table_with_gaps()
    assert complete_rows(table, [2]) is None
    assert complete_rows(table, [0, 2]).sum() == 90
