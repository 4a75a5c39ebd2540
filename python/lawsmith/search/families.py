"""The standard curve families of `families.toml`, as formulas in one column."""

from __future__ import annotations

import math
import re
import tomllib
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from lawsmith.expression.model import Family, Model
from lawsmith.expression.parse import parse
from lawsmith.search.formulas import UNBOUNDED
from lawsmith.table.coordinates import FAR_ORIGIN

# The nats of adding a constant to a family, or one more peak.
BASELINE_NATS = 1.8
FURTHER_PEAK_NATS = 1.2
# A family needs this many rows for each of its parameters, but for the last.
ROWS_PER_PARAMETER = 2
# The absolute temperatures of one experiment differ by less than this factor.
ABSOLUTE_RATIO = 4.0
PEAK_COUNTS = ("", "two ", "three ")

WORD = re.compile(r"\w+")


class Standard(NamedTuple):
    """An entry of the table.

    Its model reads x as column 1 if any origin will do, as 2 if it counts from absolute zero, and else as 0.
    """

    model: Model
    domain: str
    positive: list[str]
    inside: list[str]
    pole: list[str]
    is_share: bool
    is_factor: bool

    def suits(self, low: float, high: float) -> bool:
        """Whether a column that runs from `low` to `high` lies in the domain."""
        has_a_zero = high - low >= FAR_ORIGIN * abs(low)
        suits = {"nonnegative": low >= 0, "positive": low > 0, "absolute": ABSOLUTE_RATIO * low > high}
        return self.domain not in suits or (has_a_zero and suits[self.domain])

    def bounds(self, parameters: tuple[str, ...], low: float, high: float) -> list[tuple[float, float]]:
        known = dict.fromkeys(self.positive, (0.0, math.inf)) | dict.fromkeys(self.inside, (low, high))
        known |= dict.fromkeys(self.pole, (-low, math.inf))
        return [known.get(name, UNBOUNDED) for name in parameters]


def respelled(formula: str, words: Mapping[str, str]) -> str:
    return WORD.sub(lambda found: words.get(found[0], found[0]), formula)


def in_own_names(model: Model, columns: Mapping[str, str], taken: Collection[str]) -> Model:
    """With the user's `columns` in its family's formula. A parameter whose name is `taken` gets a prime."""
    own = {name: name + "'" * (name in taken) for name in model.parameters}
    family = model.family and Family(model.family.name, respelled(model.family.formula, {**own, **columns}))
    return model._replace(parameters=tuple(own.values()), family=family)


@cache
def standard_families() -> tuple[Standard, ...]:
    return tuple(map(_standard, _entries()))


def _standard(entry: dict[str, Any]) -> Standard:
    model = parse(entry["formula"], [""] * {"origin": 1, "absolute": 2}.get(entry["domain"], 0) + ["x"])
    if "name" in entry:
        model = model._replace(prior=entry["nats"], family=Family(entry["name"], entry["formula"]))
    else:
        model = Model(model.expression.unnamed(), prior=entry["nats"])
    positive, inside, pole = (entry.get(key, "").split() for key in ("positive", "inside", "pole"))
    return Standard(
        model, entry["domain"], positive, inside, pole, "share" in entry, entry.get("factor", False)
    )


def _entries() -> Iterator[dict[str, Any]]:
    table = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    for entry in table["family"]:
        yield entry
        if "baseline" in entry:
            formula = f"{entry['formula']} + baseline"
            yield entry | {
                "name": entry["baseline"],
                "formula": formula,
                "nats": entry["nats"] + BASELINE_NATS,
                "factor": False,
            }
    for peak, ground, further in product(table["peak"], table["background"], range(len(PEAK_COUNTS))):
        numbers = [str(number) if further else "" for number in range(1, further + 2)]
        formulas, positive, inside = (
            [ground.get(key, ""), *(peak[key].replace("#", number) for number in numbers)]
            for key in ("formula", "positive", "inside")
        )
        yield {
            "name": f"{PEAK_COUNTS[further]}{peak['name']}{'s' * bool(further)}{ground['name']}",
            "formula": " + ".join(filter(None, formulas)),
            "positive": " ".join(positive),
            "inside": " ".join(inside),
            "domain": "any",
            "nats": peak["nats"] + ground["nats"] + FURTHER_PEAK_NATS * further,
        }
