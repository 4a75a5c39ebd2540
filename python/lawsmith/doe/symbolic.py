"""The formulas that a transformer found, as the candidate effects of a model selection."""

from __future__ import annotations

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from lawsmith.doe.factors import Factor
from lawsmith.doe.runs import require_columns


def fitted_copy(transformer: Any, frame: pd.DataFrame, y: pd.Series, groups: Sequence[str]) -> Any:
    """A copy that later fits of the original cannot change. One that is not fitted is fitted to the runs."""
    if not hasattr(transformer, "get_feature_names_out"):
        raise TypeError(f"candidates must be a BeamFeatTransformer, not {type(transformer).__name__}.")
    transformer = deepcopy(transformer)
    try:
        check_is_fitted(transformer)
    except NotFittedError:
        return transformer.fit(frame.drop(columns=[*groups, y.name], errors="ignore"), y)
    return transformer


def formula_table(transformer: Any, frame: pd.DataFrame, groups: Sequence[str]) -> pd.DataFrame:
    """A column for each formula, and those of the `groups` that the frame has."""
    if (inputs := getattr(transformer, "feature_names_in_", None)) is not None:
        require_columns(frame, list(inputs))
        values = transformer.transform(frame[list(inputs)])
    else:
        values = transformer.transform(frame.drop(columns=list(groups), errors="ignore").to_numpy())
    table = pd.DataFrame(np.asarray(values), frame.index, transformer.get_feature_names_out())
    return table.assign(**{name: frame[name].to_numpy() for name in groups if name in frame})


def formula_factors(table: pd.DataFrame, groups: Sequence[str]) -> list[Factor]:
    ranges = {name: (float(own.min()), float(own.max())) for name, own in table.items() if name not in groups}
    factors = [Factor(name, min=low, max=high) for name, (low, high) in ranges.items() if low < high]
    if not factors:
        raise ValueError(
            "The transformer has no formula to choose. Fit it with selector=None to keep them all."
        )
    return factors
