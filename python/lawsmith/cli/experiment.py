"""`lawsmith experiment`: which effects of a designed experiment are real."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

from lawsmith.cli.arguments import Exit
from lawsmith.cli.results import check_outputs, plain, print_json
from lawsmith.cli.table import Table, in_seconds

# The printed list of effects stops here; the JSON has them all.
LEAST_PROBABILITY = 0.05
MAX_PRINTED_EFFECTS = 15


def run(arguments: Namespace) -> Exit:
    check_outputs([arguments.save], [arguments.table])
    if len(arguments.target) > 1:
        raise ValueError("experiment takes one --target.")
    table = Table(arguments)
    roles = table.roles(arguments)
    from lawsmith.doe import SamsRegressor

    # Factors keep their whole headers, because nothing else records the units of their settings.
    model = SamsRegressor(
        random_effects=[table.headers[name] for name in roles.groups],
        mode=None if arguments.heredity == "none" else arguments.heredity,
        random_state=arguments.seed,
        n_jobs=arguments.jobs,
    ).fit(roles.X.apply(in_seconds).join(roles.groups).rename(columns=table.headers), roles.y)
    if arguments.save:
        model.save(arguments.save)
    if arguments.json:
        print_json(_document(model))
    else:
        _print(model)
    return Exit.OK if model.active_effects_ else Exit.NOTHING_FOUND


def _document(model: Any) -> dict[str, Any]:
    return {
        "active_effects": model.active_effects_,
        "effect_probabilities": model.effect_probabilities_.to_dict(),
        **plain(model.summary()),
    }


def _print(model: Any) -> None:
    active, chances = model.active_effects_, model.effect_probabilities_
    print(f"Active effects: {', '.join(active)}" if active else "No effect appears to be active.")
    print(f"\n{model.summary()}")
    likely = chances[chances >= LEAST_PROBABILITY].head(MAX_PRINTED_EFFECTS)
    if len(likely):
        print(
            f"\nThe probability that each effect is active:\n{likely.to_string(float_format='{:.2f}'.format)}"
        )
