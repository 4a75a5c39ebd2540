"""Read the user's formula, with its starts, bounds and fixed values, and find its optimum."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from difflib import SequenceMatcher, get_close_matches
from functools import cache, lru_cache
from numbers import Real
from typing import Any, NamedTuple

from lawsmith import _core
from lawsmith.expression.functions import read_functions
from lawsmith.expression.model import Family, Model
from lawsmith.expression.parse import Functions, Hole, parse
from lawsmith.expression.text import text_name
from lawsmith.expression.tree import Constant, Sum
from lawsmith.fit.constraints import NEARLY_ZERO
from lawsmith.fit.likelihood import Likelihood
from lawsmith.fit.steps import step_positions
from lawsmith.search.curves import counted_from, origins_of
from lawsmith.search.families import Standard, in_own_names, standard_families
from lawsmith.search.formulas import UNBOUNDED
from lawsmith.split.rows import Rows
from lawsmith.table.encoding import Encoding

# A global fit of more takes longer than a whole search, and no table fixes them all.
MOST_CONSTANTS = 64
MOST_FACTORS = 300
# What the summary calls a formula that has no name.
FORMULA, GUESS = "formula", "guess"


class Given(NamedTuple):
    """A formula whose free constants all have names."""

    model: Model
    #: For each of its parameters, or for none.
    bounds: tuple[tuple[float, float], ...] = ()
    #: The parameters that the user gave a start.
    started: tuple[int, ...] = ()
    #: The places among its free constants of the shifts of steps, which have no slope.
    steps: tuple[int, ...] = ()

    def optimum(self, rows: Rows, likelihood: Likelihood, started: Iterable[int]) -> Sum | None:
        """The formula near its best constants; None if it is undefined on a row at every start.

        The parameters that are `started` begin from their values alone.
        """
        observed = rows.for_core(likelihood.core)
        return _core.fit_given(observed, self.model.expression, self.bounds, list(started))


def read_written(
    written: Any, names: Sequence[str], functions: Functions, *, exact: bool, hole: Hole | None = None
) -> Model:
    """A formula, a guess or a template, unless it is too long to fit."""
    model = parse(written, names, exact=exact, functions=functions, hole=hole)
    constants, factors = len(model.expression.free_constants()), sum(1 for _ in model.expression.factors())
    if constants > MOST_CONSTANTS or factors > MOST_FACTORS:
        raise ValueError(
            f"The equation {str(written)[:40]!r}... has {constants} constants and {factors} factors, and the "
            f"limits are {MOST_CONSTANTS} and {MOST_FACTORS}. Shorten it."
        )
    return model


def misspelling(model: Model, names: Sequence[str], meant: Collection[str] = ()) -> str:
    """A question about the first constant whose name is nearly a column's; nothing if there is none."""
    read = {names[j] for j in model.expression.columns() if j < len(names)}
    for constant in (one for one in model.parameters if one not in meant):
        for column in names:
            if _is_nearly(constant, column, is_read=column in read):
                return f"{constant!r} is not a column, and would be fitted. Did you mean {column!r}?"
    return ""


def _is_nearly(constant: str, column: str, *, is_read: bool) -> bool:
    """`conc0` names a value of a column, and `Rate` beside a column `rate` that is read is another thing."""
    constant, column = constant.casefold(), column.casefold()
    if abs(len(constant) - len(column)) > 2 or len(column) < 3 or len(constant) < 3:
        return False
    if re.fullmatch(rf"{re.escape(column)}(_\w*|\d+)", constant) or (constant == column and is_read):
        return False
    if re.sub(r"\d", "", constant) == re.sub(r"\d", "", column) and constant != column:
        return False
    return sorted(constant) == sorted(column) or SequenceMatcher(None, constant, column).ratio() >= 0.75


def read_formula(options: Any, encoding: Encoding) -> Given:
    """From a `FormulaRegressor`'s parameters."""
    start, bounds, fixed = (_by_name(options, name) for name in ("start", "bounds", "fixed"))
    if family := _family(options.formula, encoding):
        return _with_values(*family, start, bounds, fixed)
    functions = (options.functions,) if isinstance(options.functions, str) else tuple(options.functions or ())
    key = (
        options.formula,
        tuple(encoding.names),
        functions,
        *(tuple(one.items()) for one in (start, bounds, fixed)),
    )
    try:
        hash(key)
    except TypeError:
        return _read.__wrapped__(*key)
    return _read(*key)


@lru_cache(maxsize=256)
def _read(formula: Any, names: tuple[str, ...], functions: tuple[str, ...], *options: Any) -> Given:
    """One formula is often fitted to many tables, and reading it takes longer than a small fit."""
    meant = [name for option in options for name, _ in option]
    return _with_values(_written(formula, names, functions, meant), {}, *map(dict, options))


def _with_values(model: Model, limits: dict, start: dict, bounds: dict, fixed: dict) -> Given:
    """`limits` are the bounds that a standard curve brings."""
    for option, given in (("start", start), ("bounds", bounds), ("fixed", fixed)):
        for name in (name for name in given if name not in model.parameters):
            raise ValueError(f"{option} names {name!r}, but the constants are {', '.join(model.parameters)}.")
    limits = limits | {name: _bounds(name, ends) for name, ends in bounds.items()}
    for name, value in (start | fixed).items():
        if not (isinstance(value, Real) and math.isfinite(value)):
            raise ValueError(f"The value of {name!r} must be a finite number, not {value!r}.")
        if name in bounds and not limits[name][0] - NEARLY_ZERO <= value <= limits[name][1] + NEARLY_ZERO:
            raise ValueError(f"The value of {name!r}, {value}, lies outside its bounds {bounds[name]}.")
    started = {
        index: float(start[name]) or NEARLY_ZERO
        for index, name in enumerate(model.parameters)
        if name in start
    }
    values: dict[int | None, Constant] = {
        index: Constant(value, True, index) for index, value in started.items()
    }
    values |= {
        i: Constant(float(fixed[name]), False, i) for i, name in enumerate(model.parameters) if name in fixed
    }
    expression = model.expression.map(constant=lambda old: values.get(old.parameter, old))
    steps = tuple(map(expression.free_positions().index, step_positions(expression)))
    ends = tuple(limits.get(name, UNBOUNDED) for name in model.parameters) if limits else ()
    return Given(model.with_expression(expression), ends, tuple(started), steps)


def _written(formula: Any, names: tuple[str, ...], functions: tuple[str, ...], meant: list[str]) -> Model:
    def unknown(name: str, _: list[Sum]) -> Sum:
        raise ValueError(
            f"{name!r} is not a known function. {_family_hint(name)}Define it in functions=, or have the "
            "search fill it in with BeamFeatRegressor(template=...)"
        )

    try:
        model = read_written(formula, names, read_functions(functions), exact=True, hole=unknown)
    except ValueError as error:
        raise ValueError(f"{error} {_family_hint(str(formula))}".rstrip()) from None
    if question := misspelling(model, names, meant):
        raise ValueError(f"{question} If it is a constant, give it a start or bounds, or rename it.")
    if not model.expression.columns():
        listed = ", ".join(map(text_name, names[:8])) + ", ..." * (len(names) > 8)
        hint = _family_hint(str(formula))
        raise ValueError(f"The formula {str(formula)!r} reads none of the columns {listed}. {hint}".rstrip())
    return model._replace(family=Family(FORMULA, str(formula).strip()))


def _by_name(options: Any, option: str) -> dict[str, Any]:
    given = getattr(options, option)
    if given is not None and not isinstance(given, Mapping):
        raise ValueError(f"{option} must map the names of constants to their values, not {given!r}.")
    return dict(given or {})


def _bounds(name: str, ends: Any) -> tuple[float, float]:
    try:
        low, high = (open if end is None else float(end) for end, open in zip(ends, UNBOUNDED, strict=True))
    except (TypeError, ValueError):
        low = high = math.nan
    if not low < high:
        raise ValueError(
            f"The bounds of {name!r} must be (low, high), with None for an open end, not {ends!r}."
        )
    return low or NEARLY_ZERO, high or -NEARLY_ZERO


def _key(name: str) -> str:
    return re.sub(r"[\s_\N{EN DASH}-]+", " ", name).strip().casefold()


@cache
def _families() -> dict[str, Standard]:
    return {_key(one.model.family.name): one for one in standard_families() if one.model.family}


def _family_hint(text: str) -> str:
    close = [_families()[key].model.family for key in get_close_matches(_key(text), _families(), 3, 0.6)]
    return f"Standard curves of a similar name: {', '.join(one.name for one in close if one)}. " * bool(close)


def _family(formula: Any, encoding: Encoding) -> tuple[Model, dict[str, tuple[float, float]]] | None:
    """A standard curve by its name, as in `Hill` or `Hill(dose)`, and the bounds of its constants."""
    found = re.fullmatch(r"([^()*/+^]+?)\s*(?:\((.*)\))?\s*", formula) if isinstance(formula, str) else None
    if found is None or (family := _families().get(_key(found[1]))) is None:
        return None
    names = encoding.names
    numeric = [j for j, column in enumerate(encoding.columns) if column.kind != "indicator"]
    wanted = (found[2] or "").strip().strip("`")
    columns = [j for j in numeric if wanted in ("", names[j], encoding.sources[encoding.columns[j].source])]
    if len(columns) != 1:
        example = f"{found[1]}({names[(numeric or [0])[0]]})"
        raise ValueError(f"Say which numeric column the curve is in, as in {example!r}.")
    (column,), (low, high) = columns, encoding.ranges[columns[0]].tolist()
    origin = origins_of(low, high, 0.0)[family.model.expression.columns()[0]]
    model = counted_from(family.model, column, origin, names)
    positive = in_own_names(family.model._replace(parameters=tuple(family.positive)), {}, names).parameters
    return model, dict.fromkeys(positive, (NEARLY_ZERO, math.inf))


def named(model: Model, taken: Collection[str]) -> Model:
    """The model with a name for each fitted constant, and every term's coefficient fitted."""
    parameters = list(model.parameters)
    unused = (name for name in _letters() if name not in taken and name not in model.parameters)

    def with_name(old: Constant) -> Constant:
        if not old.free or old.parameter is not None:
            return old
        parameters.append(next(unused))
        return old._replace(parameter=len(parameters) - 1)

    expression = model.expression
    if not parameters:
        expression = Sum(
            tuple(
                term._replace(coefficient=Constant(term.coefficient.value, True)) for term in expression.terms
            )
        )
    return model._replace(expression=expression.map(constant=with_name), parameters=tuple(parameters))


def _letters() -> Any:
    return (f"{letter}{number or ''}" for number in range(100) for letter in "abcdfghkmnpqrs")
