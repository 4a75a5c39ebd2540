"""`lawsmith predict`: a table's rows, as they were written, with a saved model's predictions beside them."""

from __future__ import annotations

import sys
from argparse import Namespace
from typing import Any

import numpy as np
import pandas as pd

import lawsmith
from lawsmith.cli.arguments import Exit
from lawsmith.cli.inputs import model_inputs, model_target
from lawsmith.cli.results import check_outputs, print_json
from lawsmith.cli.table import Table
from lawsmith.files.atomic import write_whole
from lawsmith.files.write import with_columns
from lawsmith.output.fitted import with_unit


def run(arguments: Namespace) -> Exit:
    check_outputs([arguments.output], [arguments.table, arguments.model])
    if arguments.json and arguments.output:
        raise ValueError("--json prints its result. Leave out --output, or redirect what is printed.")
    table = Table(arguments)
    model = lawsmith.load(arguments.model)
    if not hasattr(model, "predict"):
        raise ValueError(f"{arguments.model} holds a {type(model).__name__}, which makes no predictions.")
    X = model_inputs(model, table, arguments.solve)
    if arguments.solve is not None:
        added = {with_unit(model, arguments.solve): _solutions(model, X, table, arguments)}
    elif hasattr(model, "for_target") and len(model.results_) > 1:
        alone = (model.for_target(one.label) for one in model.results_)
        added = {_target(one): _predictions(one, X, arguments.interval) for one in alone}
    else:
        added = {_target(model): _predictions(model, X, arguments.interval)}
    if arguments.json:
        print_json(
            {"row": table.file.cells.index.tolist(), **(added if len(added) > 1 else added.popitem()[1])}
        )
        return Exit.OK
    columns = {f"{key} {name}": values for name, own in added.items() for key, values in own.items()}
    content = with_columns(table.file, columns, arguments.output.suffix if arguments.output else None)
    if arguments.output:
        write_whole(arguments.output, content)
    else:
        sys.stdout.buffer.write(content)
    return Exit.OK


def _target(model: Any) -> str:
    return model.response_name_ if hasattr(model, "factors_") else with_unit(model, model.target_name_)


def _classes(model: Any, X: pd.DataFrame) -> dict[str, np.ndarray]:
    """Rows with gaps stay empty: the model gives them its commonest class, which is no finding."""
    from lawsmith.equation import class_names

    unknown = np.isnan(model.decision_function(X).reshape(len(X), -1)).any(axis=1)
    chances = np.where(unknown, np.nan, model.predict_proba(X).T)
    labels = np.array(class_names(model.classes_), dtype=object)
    predicted = np.where(unknown, np.array(None), labels[chances.argmax(axis=0)])
    return {"predicted": predicted} | {f"P({label})": row for label, row in zip(labels, chances, strict=True)}


def _predictions(model: Any, X: pd.DataFrame, level: float | None) -> dict[str, np.ndarray]:
    added = _classes(model, X) if hasattr(model, "predict_proba") else {"predicted": model.predict(X)}
    if level is not None:
        if not hasattr(model, "predict_interval"):
            raise ValueError(f"A {type(model).__name__} has no prediction intervals. Leave out --interval.")
        added["lower"], added["upper"] = model.predict_interval(X, level)
    return added


def _solutions(model: Any, X: pd.DataFrame, table: Table, arguments: Namespace) -> dict[str, np.ndarray]:
    if not hasattr(model, "solve"):
        raise ValueError(f"A {type(model).__name__} cannot be solved for a column. Leave out --solve.")
    options = {
        "level": arguments.interval or 0.95,
        "replicates": arguments.replicates,
        "within": arguments.within,
    }
    found = model.solve(model_target(model, table), arguments.solve, X, **options)
    return dict(
        zip(
            ("solved", "lower", "upper", "status of"),
            (one.to_numpy() for _, one in found.items()),
            strict=True,
        )
    )
