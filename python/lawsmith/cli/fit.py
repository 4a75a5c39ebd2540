"""`lawsmith fit`: a table in, a tested equation out."""

from __future__ import annotations

import shlex
import warnings
from argparse import Namespace
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

import lawsmith
from lawsmith.cli.arguments import EXPORTS, Exit
from lawsmith.cli.results import check_outputs, plain, print_json
from lawsmith.cli.table import PERCENT, Roles, Table
from lawsmith.exceptions import (
    IdentifiabilityWarning,
    NoDiscoveriesWarning,
    OutlierWarning,
    TimeLimitWarning,
    UnderstatedNoiseWarning,
)
from lawsmith.files.atomic import write_whole
from lawsmith.output.summary import Summaries
from lawsmith.table.spellings import meanings, unclear_unit

_ASIDE = ("by", "sigma", "exposure", "trials")
_FORMULA_ONLY = ("start", "bounds", "fix", "errors", "no_search")
_SEARCH_ONLY = ("guess", "template", "require", "max_inputs", "functions", "operators")
# The summary says the same as these.
_TOLD = (
    IdentifiabilityWarning,
    NoDiscoveriesWarning,
    OutlierWarning,
    TimeLimitWarning,
    UnderstatedNoiseWarning,
)


def run(arguments: Namespace) -> Exit:
    check_outputs([arguments.save, arguments.report, *arguments.export], [arguments.table])
    if len(arguments.group) > 1:
        raise ValueError("fit takes one --group. Where groups are nested, name the outermost.")
    table = Table(arguments)
    aside = {role: table.find(name) for role in _ASIDE if (name := getattr(arguments, role)) is not None}
    roles = table.roles(arguments, arguments.weight, list(aside.values()))
    model = _estimator(arguments, table, roles, aside)
    with warnings.catch_warnings():
        for told in _TOLD:
            warnings.simplefilter("ignore", told)
        groups = roles.groups.iloc[:, 0] if arguments.group else None
        model.fit(roles.X, roles.y, sample_weight=roles.weights, groups=groups)
    several = isinstance(roles.y, pd.DataFrame)
    each = {name: model.for_target(name) for name in roles.y} if several else {model.target_name_: model}
    summaries = Summaries({name: _summary(one, arguments, table, roles) for name, one in each.items()})
    summary = summaries if several else summaries[model.target_name_]
    found = arguments.formula is not None or bool(model.formulas())
    _write_files(arguments, model, summary, table, roles)
    if arguments.json:
        documents = [_document(each[name], own, roles) for name, own in summaries.items()]
        print_json({"targets": documents} if several else documents[0])
    else:
        print(summary)
        if found:
            _print_front(model)
    return Exit.OK if found else Exit.NOTHING_FOUND


def _estimator(arguments: Namespace, table: Table, roles: Roles, aside: dict[str, str]) -> Any:
    targets = pd.DataFrame(roles.y)
    units = {
        name: unit for name, unit in table.units.items() if name in roles.X and name not in aside.values()
    }
    for name, values in (*roles.X.items(), *targets.items()):
        if values.dtype.kind in "iuf" and (choices := meanings(table.units.get(name, ""), name))[1:]:
            raise ValueError(
                f"{unclear_unit(table.units[name], name)} Write the one that is meant in the header, or "
                f"as in --unit {shlex.quote(f'{name}={choices[-1]}')}."
            )
    target_units = {name: table.units.get(name) for name in targets}
    shared: dict[str, Any] = {"units": units or None, "rows": arguments.rows, "n_jobs": arguments.jobs}
    regression: dict[str, Any] = aside | {
        "noise": arguments.noise,
        "loss": arguments.loss,
        "quantile": arguments.quantile,
        "vary": "all" if arguments.vary == ["all"] else arguments.vary,
        "constraints": arguments.constraint,
        "constraint_range": {table.find(name): ends for name, ends in arguments.range} or None,
        "functions": arguments.define or None,
    }
    target_unit = target_units if len(target_units) > 1 else target_units[targets.columns[0]]
    if arguments.formula is not None:
        _refuse(arguments, _SEARCH_ONLY, "is for the search, and --formula gives the whole equation")
        return lawsmith.FormulaRegressor(
            arguments.formula,
            start=dict(arguments.start),
            bounds=dict(arguments.bounds),
            fixed=dict(arguments.fix),
            errors=arguments.errors or "robust",
            search=not arguments.no_search,
            target_unit=target_unit,
            **shared | regression,
        )
    _refuse(arguments, _FORMULA_ONLY, "needs --formula")
    search: dict[str, Any] = shared | {
        "guesses": arguments.guess,
        "effort": arguments.effort,
        "max_time": arguments.max_time,
        "max_inputs": arguments.max_inputs,
        "unary_ops": arguments.functions,
        "binary_ops": arguments.operators,
        "fit_intercept": {"yes": True, "no": False}.get(arguments.intercept, "auto"),
        "target_fdr": arguments.fdr,
        "random_state": arguments.seed,
    }
    regression |= {
        "template": arguments.template,
        "require": arguments.require and list(map(table.find, arguments.require)),
    }
    is_plain = (
        all(value in (None, "auto") for value in regression.values())
        and len(target_units) == 1
        and not arguments.derive
    )
    if arguments.task == "classification" and not is_plain:
        raise ValueError(
            "Likelihoods, specimens, constraints, templates and several targets are for regression."
        )
    if is_plain and arguments.task != "regression":
        labels = roles.y.dtype.kind in "Ob" or set(roles.y.dropna().unique()) == {0, 1}
        if labels or arguments.task == "classification":
            return lawsmith.BeamFeatClassifier(**search)
    return lawsmith.BeamFeatRegressor(target_unit=target_unit, **search | regression)


def _refuse(arguments: Namespace, options: tuple[str, ...], why: str) -> None:
    for option in (option for option in options if getattr(arguments, option)):
        raise ValueError(f"--{option.replace('_', '-')} {why}.")


def _summary(model: Any, arguments: Namespace, table: Table, roles: Roles) -> Any:
    """The model's summary, with gross errors named by their rows in the file, and a note on percentages."""
    from lawsmith.output.sentences import outlier_note

    derived = {
        name.strip() or formula: formula
        for name, _, formula in (one.rpartition("=") for one in arguments.derive)
    }
    summary = model.summary(derived=derived) if derived else model.summary()
    notes = list(summary.notes)
    if len(outliers := getattr(model, "outliers_", np.empty(0))):
        notes[notes.index(outlier_note(outliers))] = outlier_note(roles.X.index[outliers], "of the file")
    fractions = [
        repr(name)
        for name in _numeric(table, roles.X.join(roles.y))
        if table.units.get(name) not in PERCENT and table.file.unit(table.headers[name]) == "%"
    ]
    if fractions:
        notes.append(f"The percentages in {', '.join(fractions)} are fractions in the equation: 28% is 0.28.")
    return replace(summary, notes=tuple(notes))


def _numeric(table: Table, frame: pd.DataFrame) -> list[str]:
    return [name for name in frame.select_dtypes("floating") if name in table.headers]


def _print_front(model: Any) -> None:
    from lawsmith.output.fitted import front_cells
    from lawsmith.output.summary import table

    header, rows = front_cells(model.results_[0])
    if len(model.results_) == 1 and len(rows) > 1:
        print(f"\nSimpler and longer equations (* is the fitted model):\n{table(header, rows)}")


def _document(model: Any, summary: Any, roles: Roles) -> dict[str, Any]:
    front = getattr(model, "equations_", [])
    return plain(summary) | {
        "target": model.target_name_,
        "latex": model.latex(),
        "fdr_scope": getattr(model, "fdr_scope_", None),
        "outlier_rows": roles.X.index[getattr(model, "outliers_", [])].tolist(),
        "front": [{key: value for key, value in one.items() if key != "expression"} for one in front],
    }


def _write_files(arguments: Namespace, model: Any, summary: Any, table: Table, roles: Roles) -> None:
    if arguments.save:
        model.save(arguments.save)
    if not (arguments.export or arguments.report):
        return
    from lawsmith.output.export import cell_name

    places, first_row = table.file.positions, max(table.file.cells.index[0], 2)
    cells = {name: cell_name(places[header], first_row) for name, header in table.headers.items()}
    cells |= {name: table.in_formula(name, cells[name]) for name in _numeric(table, roles.X)}
    for path in arguments.export:
        write_whole(path, model.export(EXPORTS[path.suffix], cells).encode())
    if arguments.report:
        from lawsmith.output.report import page

        write_whole(arguments.report, page(model, roles.X, roles.y, summary, cells).encode())
