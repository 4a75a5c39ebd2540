"""The clusters of rows that the user names."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from lawsmith.table.frames import as_series, row_label
from lawsmith.table.intake import Intake


def group_labels(groups: Any, table: Intake, given_rows: int) -> np.ndarray:
    """The user's `groups` as labels 0, 1, ... for the rows of `table`."""
    if np.shape(groups) != (given_rows,):
        raise ValueError(
            f"groups has shape {np.shape(groups)}; it needs a label for each of {given_rows} rows."
        )
    kept = slice(None) if table.rows is None else table.rows
    labels, distinct = pd.factorize(as_series(groups).to_numpy()[kept])
    if (labels < 0).any():
        row = row_label(groups, np.arange(given_rows)[kept][labels.argmin()])
        raise ValueError(
            f"groups has no label in row {row}. Give that row a label, if need be one of its own."
        )
    if len(distinct) < 2:
        raise ValueError("groups has only one label, which leaves nothing independent to test on. Omit it.")
    return labels
