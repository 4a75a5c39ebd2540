"""The codecs of text, numbers and arrays."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from lawsmith.saved.codec import Codec, converted, expect, listed, record

# numpy pads text to the longest item. Text that would grow by more than this factor stays as objects.
MAX_PADDING = 100


def scalar(write: Callable[[Any], Any], wanted: str, accepts: Callable[[Any], bool]) -> Codec:
    def read(plain: Any, where: str) -> Any:
        expect(accepts(plain), where, wanted, plain)
        return plain

    return Codec(lambda value, _: write(value), read)


def choice(*options: str) -> Codec:
    return scalar(str, f"one of {', '.join(map(repr, options))}", options.__contains__)


def array(item: Codec, *types: str, dimensions: int | None = None) -> Codec:
    """The layout is kept, because it decides the order in which a matrix product rounds."""

    def layout(value: np.ndarray) -> Any:
        return "F" if np.isfortran(value) else "C"

    def build(type: str, shape: tuple[int, ...], order: Any, values: tuple[Any, ...]) -> np.ndarray:
        if type == "str":
            lengths = [len(text) + 1 for text in values]
            fits = max(lengths, default=0) * len(lengths) <= MAX_PADDING * sum(lengths)
            flat = np.array(list(map(str, values)), str if fits else object)
        else:
            with np.errstate(all="raise"):
                flat = np.fromiter(values, type, len(values))
        return flat.reshape(shape, order=order)

    codec = record(
        build,
        type=(lambda value: "str" if value.dtype.kind == "U" else value.dtype.name, choice(*types)),
        shape=listed(COUNT),
        order=(layout, choice("C", "F")),
        values=(lambda value: value.ravel(layout(value)).tolist(), listed(item)),
    )

    def write(value: np.ndarray, where: str) -> Any:
        if value.dtype.kind != "U" and value.dtype.name not in types:
            raise TypeError(f"Cannot save {where}, an array of {value.dtype}. Use pickle for this model.")
        return codec.write(value, where)

    def read(plain: Any, where: str) -> np.ndarray:
        value = codec.read(plain, where)
        expect(dimensions in (None, value.ndim), f"{where}.shape", f"a list of {dimensions}", plain["shape"])
        return value

    return Codec(write, read)


TEXT = scalar(str, "text", lambda plain: type(plain) is str)
FLAG = scalar(bool, "true or false", lambda plain: type(plain) is bool)
COUNT = scalar(int, "a whole number from 0", lambda plain: type(plain) is int and 0 <= plain < 2**63)
_SPELT_NUMBER = scalar(
    lambda value: value if math.isfinite(value) else repr(value),
    "a number",
    lambda plain: type(plain) in (int, float) or plain in ("nan", "inf", "-inf"),
)
NUMBER = converted(_SPELT_NUMBER, float, float)
TEXTS, COUNTS = listed(TEXT), listed(COUNT)
VECTOR = listed(NUMBER, lambda values: np.array(values, np.float64))
POSITIONS = listed(COUNT, lambda values: np.array(values, np.int64))
MATRIX = array(NUMBER, "float64", dimensions=2)
