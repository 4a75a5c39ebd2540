"""The table that a command names: its columns, found by what the user typed, and their units."""

from __future__ import annotations

import difflib
import re
from argparse import Namespace
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

import pandas as pd

from lawsmith.files.read import read_file
from lawsmith.table.unit import read_unit

_NAME_AND_UNIT = re.compile(r"(.+?) ?\[([^\[\]]*)\]")
MAX_LISTED = 12


class Roles(NamedTuple):
    """The columns of a table, by the part that they play in a fit."""

    X: pd.DataFrame
    y: pd.Series
    groups: pd.DataFrame
    weights: pd.Series | None


class Table:
    """A file's table, in which a header such as `pressure [kPa]` names the column `pressure`."""

    def __init__(self, arguments: Namespace) -> None:
        self.file = read_file(arguments.table, arguments.sheet, arguments.encoding, arguments.decimal)
        parts = {header: _name_and_unit(header) for header in self.file.cells.columns}
        counts = Counter(name for name, _ in parts.values())
        #: Each column's header, by its name.
        self.headers = {name if counts[name] == 1 else header: header for header, (name, _) in parts.items()}
        self.units = {name: unit for name, h in self.headers.items() if (unit := parts[h][1]) is not None}

    def find(self, typed: str) -> str:
        """The column that this name or header means."""
        spellings = {header: name for name, header in self.headers.items()} | {n: n for n in self.headers}
        if typed in spellings:
            return spellings[typed]
        alike = {name for spelling, name in spellings.items() if _loosely(spelling) == _loosely(typed)}
        # One letter in another case is another quantity, as t and T are.
        if len(alike) == 1 and len(typed) > 2:
            return alike.pop()
        loose = {_loosely(name): name for name in self.headers}
        close = difflib.get_close_matches(_loosely(typed), loose, n=1)
        listed = ", ".join(map(repr, list(self.headers)[:MAX_LISTED])) + ", ..." * (len(loose) > MAX_LISTED)
        hint = f"Did you mean {loose[close[0]]!r}?" if close else f"Its columns are {listed}."
        raise ValueError(f"{self.file.path} has no column {typed!r}. {hint}")

    def values(self, names: Sequence[str], labels: Collection[str] = ()) -> pd.DataFrame:
        """These columns, of which those in `labels` are categories."""
        frame = self.file.values([self.headers[n] for n in names], [self.headers[n] for n in labels])
        return frame.set_axis(list(names), axis=1).astype(dict.fromkeys(labels, "category"))

    def roles(self, arguments: Namespace, weight: str | None = None) -> Roles:
        """The columns that the options of `fit` and `experiment` select."""
        target = self.find(arguments.target)
        groups = list(map(self.find, arguments.group))
        weights = [] if weight is None else [self.find(weight)]
        special = [target, *groups, *weights]
        if len(set(special)) < len(special):
            raise ValueError("--target, --group and --weight must name different columns.")
        left_out = {*special, *map(self.find, arguments.ignore)}
        wanted = dict.fromkeys(map(self.find, arguments.use)) or self.headers
        inputs = [name for name in wanted if name not in left_out]
        if not inputs:
            raise ValueError(f"{self.file.path} has no column left to explain {target!r} with.")
        labels = {*map(self.find, arguments.categorical), *groups}.intersection([*inputs, *special])
        frame = self.values([*inputs, *special], labels)
        return Roles(frame[inputs], frame[target], frame[groups], frame[weights[0]] if weights else None)


def _name_and_unit(header: str) -> tuple[str, str | None]:
    """Brackets that hold no unit, as in `log [Na+]`, are part of the name."""
    if not (match := _NAME_AND_UNIT.fullmatch(header)) or match[2].isdecimal():
        return header, None
    try:
        read_unit(match[2], header)
    except ValueError:
        return header, None
    return match[1], match[2]


def _loosely(name: str) -> str:
    return re.sub(r"[\s_]+", " ", name).strip().casefold()
