"""The columns of a new table as a saved model takes them: under its names, in its units, with its levels."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd

from lawsmith.cli.table import PERCENT, Table, in_seconds
from lawsmith.table.columns import level_number
from lawsmith.table.conversion import convert
from lawsmith.table.unit import is_unit


def model_inputs(model: Any, table: Table, without: str | None = None) -> pd.DataFrame:
    """The table need not have the column `without`."""
    if not hasattr(model, "factors_"):
        return _columns(model, table, without)
    if getattr(model, "transformer_", None) is not None:
        return _columns(model.transformer_, table)
    columns = {}
    for factor in model.factors_:
        found = table.find(factor.name)
        if factor.is_categorical:
            columns[factor.name] = _levels(table, found, [str(level) for level in factor.levels])
        else:
            fractions = getattr(model, "percent_fractions_", True)
            columns[factor.name] = in_seconds(
                _values(table, found, None, None, (factor.min, factor.max), fractions)
            )
    return pd.DataFrame(columns)


def model_target(model: Any, table: Table) -> pd.Series:
    """The table's column of a regressor's target, in the model's unit."""
    equation = model._equation
    name = equation.label.removesuffix(" (seconds)")
    return in_seconds(_numbers(model, table, name, equation.fitted.span))


def _columns(model: Any, table: Table, without: str | None = None) -> pd.DataFrame:
    from lawsmith.output.fitted import columns_read

    encoding, equation, columns = model.columns_, model._equations[0], {}
    spans = {column.source: span for column, span in zip(encoding.columns, encoding.ranges, strict=True)}
    for name in (name for name in columns_read(model) if name != without):
        source = encoding.sources.index(name)
        if encoding.levels[source]:
            columns[name] = _levels(table, table.find(name), encoding.levels[source])
        else:
            columns[name] = _numbers(model, table, name, spans[source])
    if specimens := equation.fitted.specimens:
        columns[specimens.column] = _levels(table, table.find(specimens.column), specimens.labels)
    if (name := equation.likelihood.column) and (equation.likelihood.per or name in table.headers):
        columns[name] = _numbers(model, table, name, (-math.inf, math.inf))
    return pd.DataFrame(columns, table.file.cells.index).reindex(columns=list(encoding.sources))


def _numbers(model: Any, table: Table, name: str, span: Sequence[float]) -> pd.Series:
    from lawsmith.output.fitted import declared_units

    found = table.find(name)
    # Brackets that are part of the model's own name for the column hold no unit.
    given = None if table.headers[found] == name else table.bracketed(found)
    return _values(
        table, found, given, declared_units(model).get(name), span, model.columns_.percent_fractions
    )


def _levels(table: Table, name: str, known: Sequence[str]) -> pd.Series:
    """Labels, with a number spelled as the model's level is: a workbook has 1 where its CSV has 1.0."""
    labels = table.values([name], [name])[name]
    spellings = {level_number(level): level for level in known} | {None: None}
    respelled = {
        label: spellings.get(level_number(label)) or label
        for label in labels.cat.categories
        if label not in known
    }
    return labels.astype(object).replace(respelled).astype("category")


def _values(
    table: Table, name: str, given: str | None, wanted: str | None, span: Sequence[float], fractions: bool
) -> pd.Series:
    """A column in the unit `wanted`. Unless the model takes `fractions`, 28% is 28."""
    header = table.headers[name]
    # A degree sign alone may be any kind of degree.
    if wanted and not given and (written := table.file.unit(header)).strip("°") and is_unit(written):
        given = written if fractions or written != "%" else None
    unit = given or table.units.get(name) or wanted
    values = (table.values([name], units={name: unit}) if fractions else table.file.values([header])).iloc[
        :, 0
    ]
    if values.dtype.kind not in "iuf":
        return values
    if wanted is not None and given is not None and given != wanted:
        return pd.Series(convert(values.to_numpy(float), given, wanted, name), values.index)
    if wanted is None and fractions:
        _check_percentages(table, name, values, span)
    return values


def _check_percentages(table: Table, name: str, values: pd.Series, span: Sequence[float]) -> None:
    """Refuse percentages that suit the training range only on the other scale, where no unit settles it."""
    header, whole = table.headers[name], table.bracketed(name) in PERCENT
    other, (least, greatest) = values / 100 if whole else values * 100, span
    if values.between(least, greatest).any() or not other.between(least, greatest).any():
        return
    if whole or table.file.unit(header) == "%" or table.file.stores_percent(header):
        row = other.between(least, greatest).idxmax()
        raise ValueError(
            f"Column {header!r} holds percentages, and row {row} is read as {values[row]:g}, but the "
            f"model was fitted on {least:g} to {greatest:g}. Write the numbers on that scale, without a % in "
            "the cells or the header."
        )
