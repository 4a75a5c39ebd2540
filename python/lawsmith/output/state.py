"""An estimator's state as plain JSON values, and back.

A value that JSON lacks becomes an object whose first key starts with `$`. Reading builds only arrays,
containers and lawsmith's own classes, and fills their attributes without calling any of their methods.
"""

from __future__ import annotations

import enum
import importlib
import inspect
import math
import re
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from lawsmith.expression.tree import Call, Constant, Factor, Sum, Term

_CLASS_PATH = re.compile(r"(lawsmith(?:\.[a-z][a-z0-9_]*)+)\.(_?[A-Z]\w*)")
# Text is stored at its own length, since a stated width could ask for any amount of memory.
_DTYPE = re.compile(r"bool|u?int(8|16|32|64)|float(16|32|64)|object|str")


def to_plain(value: Any, where: str) -> Any:
    """`where` names the value in the error for something that cannot be saved."""
    kind = type(value)
    if value is None or kind in (bool, int, str):
        return value
    if isinstance(value, np.generic) and value.dtype.kind in "biufU":
        return to_plain(value.item(), where)
    if kind is float:
        return value if math.isfinite(value) else {"$float": repr(value)}
    if kind is list:
        return [to_plain(item, where) for item in value]
    if kind in (tuple, set, frozenset, range):
        items = sorted(value, key=repr) if isinstance(value, set | frozenset) else list(value)
        return {"$tuple" if kind is range else f"${kind.__name__}": to_plain(items, where)}
    if kind is Sum:
        return {"$expression": _plain_sum(value)}
    if _CLASS_PATH.fullmatch(path := f"{kind.__module__}.{kind.__qualname__}"):
        return {"$class": path} | {k: to_plain(v, f"{where}.{k}") for k, v in _attributes(value).items()}
    if isinstance(value, Mapping):
        if all(type(key) is str and not key.startswith("$") for key in value):
            return {key: to_plain(item, where) for key, item in value.items()}
        return {"$dict": to_plain([list(pair) for pair in value.items()], where)}
    if isinstance(value, pd.DataFrame):
        columns = [[name, cells.to_numpy()] for name, cells in value.items()]
        return {"$frame": to_plain([columns, value.index.tolist()], where)}
    if isinstance(value, pd.Series):
        return {"$series": to_plain([value.to_numpy(), value.index.tolist()], where)}
    if isinstance(value, np.ndarray | pd.Index):
        return _plain_array(np.asarray(value), where)
    if isinstance(value, np.random.RandomState):
        return {"$random_state": to_plain(value.get_state(), where)}
    if kind.__module__.partition(".")[0] in ("pint", "sympy"):  # units and guesses mean the same as text
        return str(value)
    raise TypeError(
        f"Cannot save {where}, a {kind.__name__}: a saved model holds no code. Use pickle for a model "
        "with a function or class of your own."
    )


def _attributes(value: Any) -> dict[str, Any]:
    if isinstance(value, enum.Enum):
        return {"name": value.name}
    if isinstance(value, tuple):
        return value._asdict()  # type: ignore[attr-defined]
    cached = {name for name in vars(value) if isinstance(getattr(type(value), name, None), cached_property)}
    return {name: item for name, item in vars(value).items() if name not in cached}


def _plain_array(array: np.ndarray, where: str) -> dict[str, Any]:
    dtype = "str" if array.dtype.kind == "U" else array.dtype.name
    if not _DTYPE.fullmatch(dtype):
        raise TypeError(f"Cannot save {where}, an array of {dtype}. Use pickle for this model.")
    # The layout is kept, because it decides the order in which a matrix product rounds.
    order: Any = "F" if np.isfortran(array) else "C"
    items = to_plain(array.ravel(order).tolist(), where)
    return {"$array": [dtype, list(array.shape), order, items]}


def _plain_sum(expression: Sum) -> list[Any]:
    """Each term is `[coefficient, fitted, factor, ...]`, and each factor `[base, exponent, fitted]`."""

    def constant(constant: Constant) -> list[Any]:
        return [to_plain(float(constant.value), "a constant"), bool(constant.free)]

    def base(base: int | Call) -> Any:
        return [base.function, _plain_sum(base.argument)] if isinstance(base, Call) else int(base)

    return [
        [*constant(coefficient), *([base(factor.base), *constant(factor.exponent)] for factor in factors)]
        for coefficient, factors in expression.terms
    ]


def from_plain(fields: dict[str, Any]) -> Any:
    """The value of one JSON object, whose own values have been read: an `object_hook` for `json`."""
    tag = next((key for key in fields if key.startswith("$")), None)
    if tag is None:
        return fields
    content = fields.pop(tag)
    if tag == "$class":
        return _instance(content, fields)
    if tag not in _READERS:
        raise ValueError(f"{tag!r} is not a kind of value")
    return _READERS[tag](content)


def _instance(path: str, attributes: dict[str, Any]) -> Any:
    match = _CLASS_PATH.fullmatch(path)
    kind: Any = getattr(importlib.import_module(match[1]), match[2], None) if match else None
    if not isinstance(kind, type) or f"{kind.__module__}.{kind.__qualname__}" != path:
        raise ValueError(f"{path!r} is not one of lawsmith's classes")
    if issubclass(kind, enum.Enum):
        return kind[attributes["name"]]
    if issubclass(kind, tuple):
        return kind(**attributes)
    for name in attributes:
        if name.startswith("__") or inspect.isfunction(getattr(kind, name, None)):
            raise ValueError(f"{name!r} is not an attribute of {match and match[2]}")
    instance: object = object.__new__(kind)
    vars(instance).update(attributes)
    return instance


def _array(dtype: str, shape: list[int], order: Any, items: list[Any]) -> np.ndarray:
    if not _DTYPE.fullmatch(dtype):
        raise ValueError(f"{dtype!r} is not a type of array")
    with np.errstate(all="raise"):
        flat = np.array(items, dtype) if dtype == "str" else np.fromiter(items, dtype, len(items))
    return flat.reshape(shape, order=order)


def _sum(terms: list[Any]) -> Sum:
    def factor(base: Any, exponent: float, free: bool) -> Factor:
        read = base if isinstance(base, int) else Call(str(base[0]), _sum(base[1]))
        return Factor(read, Constant(float(exponent), bool(free)))

    return Sum(
        tuple(
            Term(Constant(float(value), bool(free)), tuple(factor(*parts) for parts in factors))
            for value, free, *factors in terms
        )
    )


def _random_state(state: tuple[Any, ...]) -> np.random.RandomState:
    if not 0 <= state[2] <= len(state[1]) == 624:  # numpy reads from this position without checking it
        raise ValueError("the state of its random generator is not valid")
    generator = np.random.RandomState()
    generator.set_state(state)
    return generator


_READERS: dict[str, Callable[[Any], Any]] = {
    "$float": float,
    "$tuple": tuple,
    "$set": set,
    "$frozenset": frozenset,
    "$dict": dict,
    "$expression": _sum,
    "$array": lambda parts: _array(*parts),
    "$frame": lambda parts: pd.DataFrame(dict(parts[0]), index=parts[1]),
    "$series": lambda parts: pd.Series(parts[0], index=parts[1]),
    "$random_state": _random_state,
}
