"""Tell from a table alone which of its columns are factors, and which label blocks or whole plots."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from lawsmith.doe.factors import Factor
from lawsmith.table.columns import levels_of, numbers_of

# The headings under which programs that make designs list the order of the runs, and their groups.
_COUNTER = re.compile(r"\b(run|std|order|runorder|stdorder|trial|obs|row|index|id|no|nr|unnamed)\b|^#$", re.I)
_GROUP = re.compile(r"blocks?|(whole|main)?[ _.-]?plots?|wp", re.I)
# Text with more distinct values than this share of the runs names them, and cannot be a treatment.
NAMING_SHARE = 0.8
# Words in at most this share of a column's cells, each rarer than any number, are slips and not levels.
SLIP_SHARE = 0.2


def infer_groups(frame: pd.DataFrame) -> tuple[list[str], list[str]]:
    """The columns headed as blocks or whole plots, and a sentence on each."""
    headed = [name for name in frame.columns if _GROUP.fullmatch(name.strip())]
    names = [name for name in headed if 1 < frame[name].nunique() < len(frame)]
    return names, [f"Took column {name!r} for a random effect, by its name." for name in names]


def infer_factors(frame: pd.DataFrame, y: pd.Series, skip: Sequence[str]) -> tuple[list[Factor], list[str]]:
    """A factor for each column that can be one, and a sentence on each that cannot."""
    found = {name: _infer(frame[name], name, y) for name in frame.columns if name not in skip}
    factors = [factor for factor in found.values() if isinstance(factor, Factor)]
    notes = [f"Left out column {name!r}, which {why}." for name, why in found.items() if isinstance(why, str)]
    if not factors:
        raise ValueError(" ".join(["The table has no column that can be a factor.", *notes]))
    return factors, notes


def _infer(settings: pd.Series, name: str, y: pd.Series) -> Factor | str:
    """The column as a factor, or why it is none."""
    if settings.dtype.kind in "mM":
        return "holds dates or times"
    if settings.dtype.kind not in "biuf" and (labelled := _infer_labels(settings, name)):
        return labelled
    numbers = numbers_of(settings, name)
    distinct = np.unique(numbers[np.isfinite(numbers)])
    if len(distinct) < 2:
        return "is constant" if len(distinct) else "is empty"
    # Without noise, a response can equal a factor of two or three settings.
    if (name == y.name or len(distinct) > 3) and np.array_equal(numbers, y.to_numpy()):
        return "is the response"
    if len(distinct) == len(y) and (distinct % 1 == 0).all() and _COUNTER.search(name.replace("_", " ")):
        return "numbers the runs"
    # Axial points reach beyond -1 and +1 in a design that is already coded.
    if distinct[0] == -distinct[-1] and 1 in distinct and -1 in distinct:
        return Factor(name)
    return Factor(name, min=float(distinct[0]), max=float(distinct[-1]))


def _infer_labels(settings: pd.Series, name: str) -> Factor | str | None:
    """As `_infer` for a column of text or categories, and None if it is numbers after all."""
    codes, levels = levels_of(settings, name)
    counts = np.bincount(codes + 1, minlength=len(levels) + 1)[1:]
    if counts.sum() < len(settings) / 2:
        return "is mostly empty"
    if not isinstance(settings.dtype, pd.CategoricalDtype):
        words = pd.isna(pd.to_numeric(levels, errors="coerce"))
        rare = counts[words].max(initial=0) < max(counts[~words].min(initial=len(settings)), 2)
        if rare and counts[words].sum() <= SLIP_SHARE * len(settings):
            return None
    if len(levels) > max(2, NAMING_SHARE * len(settings)):
        return "names the runs"
    return Factor(name, "categorical", levels=list(levels)) if len(levels) > 1 else "is constant"
