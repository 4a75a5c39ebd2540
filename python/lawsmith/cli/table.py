"""The table that a command names: its columns, found by what the user typed, and their units."""

from __future__ import annotations

import difflib
import re
from argparse import Namespace
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from lawsmith.files.read import read_file
from lawsmith.table.unit import is_unit

_NAME_AND_UNIT = re.compile(r"(.+?) ?\[([^\[\]]*)\]")
MAX_LISTED = 12
PERCENT = ("%", "percent", "pct")
# 0.28*100 is 28.000000000000004.
PERCENT_DECIMALS = 13


class Roles(NamedTuple):
    """The columns of a table, by the part that they play in a fit."""

    X: pd.DataFrame
    #: A frame if there are several targets.
    y: pd.Series | pd.DataFrame
    groups: pd.DataFrame
    weights: pd.Series | None


class Table:
    """A file's table, in which a header such as `pressure [kPa]` names the column `pressure`."""

    def __init__(self, arguments: Namespace) -> None:
        self.file = read_file(
            arguments.table, arguments.sheet, arguments.encoding, arguments.decimal, arguments.delimiter
        )
        parts = {header: _name_and_unit(header) for header in self.file.cells.columns}
        counts = Counter(name for name, _ in parts.values())
        #: Each column's header, by its name.
        self.headers = {name if counts[name] == 1 else header: header for header, (name, _) in parts.items()}
        self.units = {name: unit for name, h in self.headers.items() if (unit := parts[h][1]) is not None}
        self.units |= {self.find(name): unit for name, unit in getattr(arguments, "unit", ())}

    def find(self, typed: str) -> str:
        """The column that this name or header means."""
        spellings = {header: name for name, header in self.headers.items()} | {n: n for n in self.headers}
        if typed in spellings:
            return spellings[typed]
        alike = {name for spelling, name in spellings.items() if _loosely(spelling) == _loosely(typed)}
        # One letter in another case is another quantity, as t and T are.
        if len(alike) == 1 and len(typed) > 2:
            return alike.pop()
        bare = [
            name for name in self.headers if (match := _NAME_AND_UNIT.fullmatch(name)) and match[1] == typed
        ]
        if len(bare) == 1:
            return bare[0]
        loose = {_loosely(name): name for name in self.headers}
        close = difflib.get_close_matches(_loosely(typed), loose, n=1)
        listed = ", ".join(map(repr, list(self.headers)[:MAX_LISTED])) + ", ..." * (len(loose) > MAX_LISTED)
        hint = f"Did you mean {loose[close[0]]!r}?" if close else f"Its columns are {listed}."
        raise ValueError(f"{self.file.path} has no column {typed!r}. {hint}")

    def bracketed(self, name: str) -> str | None:
        """What a column's header has in brackets, be it a known unit or not."""
        match = _NAME_AND_UNIT.fullmatch(self.headers[name])
        return match[2] if match else None

    def values(
        self,
        names: Sequence[str],
        labels: Collection[str] = (),
        units: Mapping[str, str | None] | None = None,
    ) -> pd.DataFrame:
        """These columns, of which those in `labels` are categories.

        28% is 0.28, as in a spreadsheet, unless the column's unit is the percent.
        `units` replaces the table's own.
        """
        frame = self.file.values([self.headers[n] for n in names], [self.headers[n] for n in labels])
        frame = frame.set_axis(list(names), axis=1).astype(dict.fromkeys(labels, "category"))
        for name in frame.select_dtypes("floating"):
            if (units or self.units).get(name) not in PERCENT:
                if self.file.unit(self.headers[name]) == "%":
                    frame[name] /= 100
            elif self._stores_fractions(name, frame[name]):
                frame[name] = (frame[name] * 100).round(PERCENT_DECIMALS)
        return frame

    def _stores_fractions(self, name: str, values: pd.Series) -> bool:
        stores = self.file.stores_percent(self.headers[name])
        if stores is None and values.abs().max() <= 1:
            raise ValueError(
                f"Column {name!r} is in percent, and {self.file.path} does not tell whether "
                f"{values.max():g} is shown as {values.max():g} or as {100 * values.max():g}%. "
                "Save it as .xlsx or as CSV."
            )
        return bool(stores)

    def in_formula(self, name: str, cell: str) -> str:
        """What gives a spreadsheet the number that `values` reads from a cell of this column."""
        header = self.headers[name]
        unit = self.file.unit(header)
        if self.units.get(name) in PERCENT and (unit == "%" or self.file.stores_percent(header)):
            return f"(100*{cell})"
        quoted = unit.replace('"', '""')
        return cell if unit in ("", "%") else f'VALUE(TRIM(SUBSTITUTE({cell}, "{quoted}", "")))'

    def roles(self, arguments: Namespace, weight: str | None = None, kept: Sequence[str] = ()) -> Roles:
        """The columns that the options of `fit` and `experiment` select. X has those that are `kept` too."""
        targets = list(map(self.find, arguments.target))
        groups = list(map(self.find, arguments.group))
        weights = [] if weight is None else [self.find(weight)]
        special = [*targets, *groups, *weights]
        if len({*special, *kept}) < len(special) + len(kept):
            raise ValueError("--target, --group, --weight, --by and the like must name different columns.")
        left_out = {*special, *map(self.find, arguments.ignore)}
        wanted = dict.fromkeys(map(self.find, arguments.use)) or self.headers
        inputs = list(dict.fromkeys([*(name for name in wanted if name not in left_out), *kept]))
        if len(inputs) == len(kept):
            raise ValueError(f"{self.file.path} has no column left to explain {targets[0]!r} with.")
        by = [self.find(arguments.by)] if getattr(arguments, "by", None) else []
        labels = {*map(self.find, arguments.categorical), *groups, *by}.intersection([*inputs, *special])
        frame = self.values([*inputs, *special], labels)
        y = [in_seconds(frame[target]) for target in targets]
        return Roles(
            frame[inputs],
            y[0] if len(y) == 1 else pd.concat(y, axis=1),
            frame[groups],
            frame[weights[0]] if weights else None,
        )


def in_seconds(values: pd.Series) -> pd.Series:
    """Durations as numbers, and anything else as it is."""
    return (
        values.dt.total_seconds().rename(f"{values.name} (seconds)") if values.dtype.kind == "m" else values
    )


def _name_and_unit(header: str) -> tuple[str, str | None]:
    """Brackets that hold no unit, as in `log [Na+]`, are part of the name."""
    if not (match := _NAME_AND_UNIT.fullmatch(header)) or match[2].isdecimal() or not is_unit(match[2]):
        return header, None
    return match[1], match[2]


def _loosely(name: str) -> str:
    return re.sub(r"[\s_]+", " ", name).strip().casefold()
