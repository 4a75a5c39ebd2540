"""The functions that a user names, such as `sat(u, K) = u/(K + u)`. A call is replaced by the formula."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

from lawsmith.expression import algebra
from lawsmith.expression.parse import parse
from lawsmith.expression.tree import Sum

_DEFINITION = re.compile(r"\s*(\w+)\s*\(([^()]*)\)\s*=(.*)", re.S)


@dataclass(frozen=True)
class Function:
    name: str
    arguments: tuple[str, ...]
    body: str
    #: Those defined before it, which it may call.
    earlier: dict[str, Function]

    def __call__(self, *given: Sum) -> Sum:
        if len(given) != len(self.arguments):
            raise ValueError(f"{self.name} takes {len(self.arguments)} argument(s), not {len(given)}")
        values = dict(zip(self.arguments, given, strict=True))
        return parse(
            self.body, [], constants=False, exact=True, functions=self.earlier, values=values
        ).expression


def read_functions(definitions: Iterable[str] | str | None) -> dict[str, Function]:
    functions: dict[str, Function] = {}
    for definition in [definitions] if isinstance(definitions, str) else definitions or ():
        found = _DEFINITION.fullmatch(definition) if isinstance(definition, str) else None
        arguments = tuple(one.strip() for one in found[2].split(",")) if found else ()
        if not (found and all(map(str.isidentifier, arguments)) and len(set(arguments)) == len(arguments)):
            raise ValueError(f"Write each of functions like 'sat(u, K) = u/(K + u)', not {definition!r}.")
        if (name := found[1]) in algebra.FUNCTIONS or name in functions:
            raise ValueError(f"There is a function called {name!r} already. Choose another name.")
        parse(found[3], arguments, constants=False, functions=functions)
        functions[name] = Function(name, arguments, found[3], dict(functions))
    return functions
