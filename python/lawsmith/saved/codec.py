"""The building blocks of the schema. Each writes a value as plain JSON, and checks and reads it back."""

from __future__ import annotations

import reprlib
from collections.abc import Callable, Collection
from operator import attrgetter
from typing import Any, NamedTuple


class Codec(NamedTuple):
    """Both functions take a value, and the name of its place for an error."""

    write: Callable[[Any, str], Any]
    read: Callable[[Any, str], Any]
    #: Holds the value of a field that may be absent, and is left out when it has that value.
    absent: tuple[Any, ...] = ()


def expect(holds: bool, where: str, wanted: str, plain: Any) -> None:
    if not holds:
        raise ValueError(f"{where} should be {wanted}, not {reprlib.repr(plain)}")


def expect_fields(plain: Any, where: str, known: Collection[str], required: Collection[str]) -> None:
    expect(type(plain) is dict, where, "an object", plain)
    if unknown := [key for key in plain if key not in known]:
        raise ValueError(f"{where} has the field {unknown[0]!r:.40}, which this lawsmith does not know")
    if missing := [key for key in required if key not in plain]:
        raise ValueError(f"{where} lacks the field {missing[0]!r}")


def converted(codec: Codec, before: Callable[[Any], Any], after: Callable[[Any], Any]) -> Codec:
    """`codec`, with one function applied before writing and another after reading."""
    return Codec(
        lambda value, where: codec.write(before(value), where),
        lambda plain, where: after(codec.read(plain, where)),
    )


def deferred(codec: Callable[[], Codec]) -> Codec:
    """A codec that is defined further down, for a value that contains its own kind."""
    return Codec(lambda *given: codec().write(*given), lambda *given: codec().read(*given))


def optional(codec: Codec) -> Codec:
    return Codec(
        lambda value, where: None if value is None else codec.write(value, where),
        lambda plain, where: None if plain is None else codec.read(plain, where),
    )


def unless(absent: Any, codec: Codec) -> Codec:
    """For a field of a record that most files do without."""
    return codec._replace(absent=(absent,))


def listed(item: Codec, build: Callable[[Any], Any] = tuple) -> Codec:
    def read(plain: Any, where: str) -> Any:
        expect(type(plain) is list, where, "a list", plain)
        return build([item.read(one, f"{where}[{index}]") for index, one in enumerate(plain)])

    return Codec(lambda values, where: [item.write(one, where) for one in values], read)


def pair(first: Codec, second: Codec, build: Callable[[Any], Any] = tuple) -> Codec:
    def read(plain: Any, where: str) -> Any:
        expect(type(plain) is list and len(plain) == 2, where, "a list of two", plain)
        return build((first.read(plain[0], f"{where}[0]"), second.read(plain[1], f"{where}[1]")))

    return Codec(lambda both, where: [first.write(both[0], where), second.write(both[1], where)], read)


def mapping(key: Codec, item: Codec) -> Codec:
    """A list of pairs, because the order of an object's keys is not safe from reformatting."""
    return converted(listed(pair(key, item)), lambda value: value.items(), dict)


def record(build: Callable[..., Any], /, **fields: Any) -> Codec:
    """An object with exactly these keys. Each is given as `codec`, or as `(attribute, codec)`.

    The attribute is written under the key, and read into the argument of `build` that has its name. A
    function may stand in for the attribute, and the argument is then named as the key.
    """
    table: list[tuple[str, str, Callable[[Any], Any], Codec]] = []
    for key, field in fields.items():
        source, codec = (key, field) if isinstance(field, Codec) else field
        table.append(
            (key, key, source, codec) if callable(source) else (key, source, attrgetter(source), codec)
        )

    def write(value: Any, where: str) -> dict[str, Any]:
        items = ((key, name, get(value), codec) for key, name, get, codec in table)
        return {
            key: codec.write(item, f"{where}.{name}")
            for key, name, item, codec in items
            if not (codec.absent and item == codec.absent[0])
        }

    def read(plain: Any, where: str) -> Any:
        expect_fields(plain, where, fields, [key for key, *_, codec in table if not codec.absent])
        return build(
            **{
                name: codec.read(plain[key], f"{where}.{key}") if key in plain else codec.absent[0]
                for key, name, _, codec in table
            }
        )

    return Codec(write, read)
