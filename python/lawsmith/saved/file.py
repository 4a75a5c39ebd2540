"""Saved models: readable JSON with a format version, which loads without running any code."""

from __future__ import annotations

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from lawsmith._core import __version__
from lawsmith.files.atomic import write_whole
from lawsmith.saved.format1 import migrate

FORMAT = "lawsmith model"
VERSION = 2
LINE_LENGTH = 100
REMEDY = "Restore it or fit the model again, or upgrade lawsmith if a newer release wrote it."


def save(model: BaseEstimator, path: str | os.PathLike[str]) -> None:
    from lawsmith.saved.estimators import VALUE  # the schema imports every estimator

    check_is_fitted(model)
    state = VALUE.write(model, type(model).__name__)
    document = {"format": FORMAT, "version": VERSION, "written_by": f"lawsmith {__version__}"}
    if hasattr(model, "equation"):
        document["equation"] = model.equation()
    write_whole(path, (_indented(document | {"checksum": checksum(state), "model": state}) + "\n").encode())


def load(path: str | os.PathLike[str]) -> Any:
    """The estimator that `model.save(path)` wrote. It predicts bit for bit as the original did."""
    try:
        return from_bytes(Path(path).read_bytes())
    except ValueError as error:
        raise ValueError(f"Cannot load {os.fspath(path)}: {error}") from None


def from_bytes(content: bytes) -> Any:
    from lawsmith.saved.estimators import VALUE

    try:
        document = json.loads(content)
    except (ValueError, RecursionError):
        raise ValueError("it is cut short, damaged, or not a saved model at all.") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError("it is not a saved lawsmith model.")
    if (version := document.get("version")) not in (1, VERSION):
        raise ValueError(
            f"it has format version {version!r:.20}, and this lawsmith reads versions 1 to {VERSION}. "
            "Upgrade lawsmith to load a newer file."
        )
    try:
        if document.get("checksum") != checksum(document["model"]):
            raise ValueError("it was changed after it was saved")
        model = VALUE.read(migrate(document["model"]) if version == 1 else document["model"], "model")
    except KeyError as error:
        raise ValueError(f"it is damaged (it lacks the field {error}). {REMEDY}") from None
    except (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError) as error:
        raise ValueError(f"it is damaged ({error}). {REMEDY}") from None
    if not isinstance(model, BaseEstimator) or not model.__sklearn_is_fitted__():
        raise ValueError("it holds no fitted estimator.")
    return model


def checksum(state: Any) -> str:
    """Over the values and not their spelling, so that new line ends or indentation do no harm."""
    return hashlib.sha256(json.dumps(state, sort_keys=True).encode()).hexdigest()[:16]


def _indented(value: Any, level: int = 0) -> str:
    """As `json.dumps` with an indent, except that short values and lists of numbers stay on one line."""
    line = json.dumps(value)
    if len(line) <= LINE_LENGTH:
        return line
    if isinstance(value, dict) and len(value) == 1:
        ((key, item),) = value.items()
        return f"{{{json.dumps(key)}: {_indented(item, level)}}}"
    if isinstance(value, dict):
        items = [f"{json.dumps(key)}: {_indented(item, level + 1)}" for key, item in value.items()]
    elif isinstance(value, list) and isinstance(value[0], dict | list):
        items = [_indented(item, level + 1) for item in value]
    else:
        return line
    margin = "\n" + "  " * level
    return line[0] + ",".join(f"{margin}  {item}" for item in items) + margin + line[-1]
