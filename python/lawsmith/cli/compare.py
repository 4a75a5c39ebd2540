"""`lawsmith compare`: saved models side by side on one table."""

from __future__ import annotations

from argparse import Namespace

import lawsmith
from lawsmith.cli.arguments import Exit
from lawsmith.cli.inputs import model_inputs, model_target
from lawsmith.cli.results import print_json
from lawsmith.cli.table import Table
from lawsmith.output.sentences import number
from lawsmith.output.summary import p_text, table


def run(arguments: Namespace) -> Exit:
    rows = Table(arguments)
    models = {str(path): lawsmith.load(path) for path in arguments.models}
    if not all(hasattr(model, "solve") for model in models.values()):
        raise ValueError("compare takes regressors that 'lawsmith fit' saved.")
    if len({model.target_name_ for model in models.values()}) > 1:
        raise ValueError("The models must explain the same target.")
    tables = [model_inputs(model, rows).dropna(axis=1, how="all") for model in models.values()]
    X = tables[0].assign(**{name: values for one in tables[1:] for name, values in one.items()})
    result = lawsmith.compare(models, X, model_target(next(iter(models.values())), rows))
    if arguments.json:
        print_json({"models": result})
        return Exit.OK
    cells = [
        [name, str(count), number(error), f"{score:.1f}", f"{weight:.3f}", p_text(p) * (p >= 0), equation]
        for name, count, error, score, weight, p, equation in result.itertuples()
    ]
    print(table(["model", "constants", "RMSE", "score", "weight", "lack of fit", "equation"], cells))
    return Exit.OK
