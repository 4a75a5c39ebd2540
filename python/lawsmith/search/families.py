"""The standard curve families of `families.toml`, as formulas in one column."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

from lawsmith.expression.model import Family
from lawsmith.expression.parse import parse
from lawsmith.search.formulas import Formula

# The nats of adding a constant to a family, or one more peak.
BASELINE_NATS = 1.8
FURTHER_PEAK_NATS = 1.2
PEAK_COUNTS = ("", "two ", "three ")

COLUMN = re.compile(r"\bx\b")


@cache
def standard_families() -> tuple[tuple[str, Formula], ...]:
    """Each family's domain and formula. It reads column 1 if its origin is free, and column 0 otherwise."""
    return tuple((entry["domain"], _formula(entry)) for entry in _entries())


def _formula(entry: dict[str, Any]) -> Formula:
    model = parse(entry["formula"], ["", "x"] if entry["domain"] == "origin" else ["x"])
    positive = [name in entry.get("positive", "").split() for name in model.parameters]
    model = model._replace(prior=entry["nats"], family=Family(entry["name"], entry["formula"]))
    return Formula(model, positive, optional=True)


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
            }
    for peak, ground, further in product(table["peak"], table["background"], range(len(PEAK_COUNTS))):
        numbers = [str(number) if further else "" for number in range(1, further + 2)]
        formulas, positive = (
            [ground.get(key, ""), *(peak[key].replace("#", number) for number in numbers)]
            for key in ("formula", "positive")
        )
        yield {
            "name": f"{PEAK_COUNTS[further]}{peak['name']}{'s' * bool(further)}{ground['name']}",
            "formula": " + ".join(filter(None, formulas)),
            "positive": " ".join(positive),
            "domain": "any",
            "nats": peak["nats"] + ground["nats"] + FURTHER_PEAK_NATS * further,
        }
