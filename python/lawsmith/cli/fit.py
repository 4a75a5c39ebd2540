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
from lawsmith.files.atomic import write_whole
from lawsmith.table.spellings import meanings, unclear_unit


def run(arguments: Namespace) -> Exit:
    check_outputs([arguments.save, arguments.report, *arguments.export], [arguments.table])
    if len(arguments.group) > 1:
        raise ValueError("fit takes one --group. Where groups are nested, name the outermost.")
    table = Table(arguments)
    roles = table.roles(arguments, arguments.weight)
    model = _estimator(arguments, table, roles)
    with warnings.catch_warnings():
        for told in (lawsmith.NoDiscoveriesWarning, lawsmith.OutlierWarning, lawsmith.TimeLimitWarning):
            warnings.simplefilter("ignore", told)  # the summary says the same
        groups = roles.groups.iloc[:, 0] if arguments.group else None
        model.fit(roles.X, roles.y, sample_weight=roles.weights, groups=groups)
    summary = _summary(model, table, roles)
    found = bool(model.formulas())
    _write_files(arguments, model, summary, table, roles)
    if arguments.json:
        print_json(_document(model, summary, roles))
    else:
        print(summary)
        if found:
            _print_front(model)
    return Exit.OK if found else Exit.NOTHING_FOUND


def _estimator(arguments: Namespace, table: Table, roles: Roles) -> Any:
    units = {name: unit for name, unit in table.units.items() if name in roles.X}
    for name, values in (*roles.X.items(), (roles.y.name, roles.y)):
        if values.dtype.kind in "iuf" and (choices := meanings(table.units.get(name, ""), name))[1:]:
            raise ValueError(
                f"{unclear_unit(table.units[name], name)} Write the one that is meant in the header, or "
                f"as in --unit {shlex.quote(f'{name}={choices[-1]}')}."
            )
    options = {
        "units": units or None,
        "guesses": arguments.guess,
        "effort": arguments.effort,
        "max_time": arguments.max_time,
        "max_inputs": arguments.max_inputs,
        "unary_ops": arguments.functions,
        "binary_ops": arguments.operators,
        "fit_intercept": {"yes": True, "no": False}.get(arguments.intercept, "auto"),
        "rows": arguments.rows,
        "target_fdr": arguments.fdr,
        "random_state": arguments.seed,
        "n_jobs": arguments.jobs,
    }
    labels = roles.y.dtype.kind in "Ob" or set(roles.y.dropna().unique()) == {0, 1}
    if arguments.task == "classification" or (labels and arguments.task is None):
        return lawsmith.BeamFeatClassifier(**options)
    return lawsmith.BeamFeatRegressor(target_unit=table.units.get(str(roles.y.name)), **options)


def _summary(model: Any, table: Table, roles: Roles) -> Any:
    """The model's summary, with gross errors named by their rows in the file, and a note on percentages."""
    from lawsmith.output.sentences import outlier_note

    summary = model.summary()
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
        "fdr_scope": model.fdr_scope_,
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
