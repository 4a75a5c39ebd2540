"""Fuzz the loader of saved models: `pip install atheris`, then run this file with `-max_total_time=180`.

The input chooses a fixture, as it is or in the current format, and edits to its values. The checksum is
made good, so that the edits reach the reader. Loading works or raises a ValueError. Predicting may raise
too, but must not panic or crash.
"""

import contextlib
import json
import sys
import warnings
from pathlib import Path

import atheris
import pandas as pd

with atheris.instrument_imports(include=["lawsmith.saved"]):
    from lawsmith.saved.estimators import KINDS, VALUE
    from lawsmith.saved.file import VERSION, checksum, from_bytes

FIXTURES = sorted(Path(__file__).parents[1].glob("output/saved/*/*.json"))
TEXTS = [path.read_text() for path in FIXTURES if path.stem != "expected"]
TEXTS += [
    json.dumps(json.loads(text) | {"version": VERSION, "model": VALUE.write(from_bytes(text), "model")})
    for text in TEXTS
]
X = pd.DataFrame({"mass": [2.0], "speed": [3.0], "site": ["east"], "batch": [1]})
ODD = [
    None,
    True,
    -1,
    0,
    7,
    2**63,
    10**400,
    1e308,
    "",
    "nan",
    "object",
    "str",
    "F",
    [],
    {},
    [[]],
    [-1],
    [2**62, 0],
]
TAGS = [
    "$class",
    "$float",
    "$tuple",
    "$set",
    "$dict",
    "$expression",
    "$array",
    "$frame",
    "$series",
    "$random_state",
    "$",
    "fitted",
    *KINDS,
]


def pick(source, options):
    return options[source.ConsumeIntInRange(0, len(options) - 1)]


def descend(source, parent):
    """A container somewhere inside `parent`, and one of its keys."""
    key = pick(source, list(parent) if isinstance(parent, dict) else range(len(parent)))
    deeper = isinstance(parent[key], dict | list) and parent[key] and source.ConsumeIntInRange(0, 9) < 9
    return descend(source, parent[key]) if deeper else (parent, key)


def check(data):
    with contextlib.suppress(ValueError):
        from_bytes(data)
    source = atheris.FuzzedDataProvider(data)
    document = json.loads(pick(source, TEXTS))
    for _ in range(source.ConsumeIntInRange(1, 3)):
        (parent, key), (donor, place) = descend(source, document["model"]), descend(source, document["model"])
        value = json.loads(json.dumps(pick(source, [donor[place], pick(source, ODD)])))
        parent[key] = pick(source, [value, {pick(source, TAGS): value}])
    document["checksum"] = checksum(document["model"])
    try:
        model = from_bytes(json.dumps(document).encode())
    except ValueError:
        return
    with contextlib.suppress(Exception):  # a panic of the core is no Exception
        (model.predict if hasattr(model, "predict") else model.transform)(X)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
