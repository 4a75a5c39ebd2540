"""Where a command's results go: JSON for scripts, and files that are never the command's own input."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path]) -> None:
    """Refuse, before any work is done, a file that cannot be written or whose writing would lose another."""
    taken = list(inputs)
    for path in filter(None, outputs):
        for other in taken:
            same = (
                path.samefile(other)
                if path.exists() and other.exists()
                else path.resolve() == other.resolve()
            )
            if same:
                raise ValueError(f"Writing {path} would overwrite {other}. Choose another name.")
        if path.is_dir() or not path.parent.is_dir():
            raise ValueError(f"Cannot write {path}: name a file in a folder that exists.")
        taken.append(path)


def print_json(document: Mapping[str, Any]) -> None:
    print(json.dumps(plain(document), indent=2))


def plain(value: Any) -> Any:
    """Records as objects, and null for a number that JSON cannot hold."""
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    elif isinstance(value, pd.DataFrame):
        value = value.reset_index(names=value.index.name or "name").to_dict("records")
    elif hasattr(value, "_asdict"):
        value = value._asdict()
    elif isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
