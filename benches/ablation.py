"""What each family of pieces and each move of the equation beam is worth: the laws lost without it.

python benches/ablation.py [component ...]

A search knows which components led to its best equation, so only those laws are run again, the hardest first.
The held-out laws of `unseen` take no part, since the table decides what the search keeps.
"""

from __future__ import annotations

import argparse
import re
import warnings
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import laws

from lawsmith import BeamFeatRegressor, _core

SETS = Path(__file__).parent / "laws"
ROWS, NOISE = 1000, 0.001
VERDICTS: dict[tuple[str, str], bool] = {}


class Run(NamedTuple):
    is_exact: bool
    work: float
    #: For each component, whether it led to the best equation.
    led: dict[str, bool]


def suite() -> dict[str, laws.Law]:
    sets = {name: laws.load(SETS / f"{name}.json") for name in ("feynman", "textbook", "fields")}
    plain = {law.name: law for of_set in sets.values() for law in of_set}
    return plain | {f"{law.name} rescaled": law.rescaled() for law in sets["feynman"]}


def run(name: str, law: laws.Law, disabled: list[str], threads: int) -> Run:
    searches = []

    def search(rows: object, options: dict[str, object]) -> object:
        found, led = _core.search_equations_without(rows, options, disabled)
        searches.append((found[-1], dict(led)))
        return found

    with mock.patch.object(_core, "search_equations", search):
        model = BeamFeatRegressor(n_jobs=threads).fit(*law.draw(ROWS, NOISE))
    # The judge takes longer than most searches, and the same equation comes up again and again.
    key = name, re.sub(r"\d+\.\d+", lambda number: f"{float(number[0]):.3g}", model.equation())
    if key not in VERDICTS:
        VERDICTS[key] = laws.verdict(model.sympy(), law) == "exact"
    return Run(VERDICTS[key], *searches[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("components", nargs="*", help="all of them by default")
    parser.add_argument("--most", type=int, default=16, help="laws to run again for one component")
    parser.add_argument("--enough", type=int, default=3, help="lost laws that end a component's runs")
    parser.add_argument("--threads", type=int, default=-1)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    every = suite()
    full = {name: run(name, law, [], args.threads) for name, law in every.items()}
    found = sorted((name for name in full if full[name].is_exact), key=lambda name: -full[name].work)
    print(f"{len(found)} of {len(every)} with every component. Missed:", *sorted(set(every) - set(found)))
    led = defaultdict(list)
    for name in found:
        for component, used in full[name].led.items():
            led[component] += [name] * used
    print("\n| component | led to | run again | lost without it |\n|---|---|---|---|")
    for component in args.components or led:
        tried, lost = 0, []
        for name in led[component][: args.most]:
            if len(lost) < args.enough:
                tried += 1
                lost += [] if run(name, every[name], [component], args.threads).is_exact else [name]
        print(f"| `{component}` | {len(led[component])} | {tried} | {', '.join(lost)} |", flush=True)


if __name__ == "__main__":
    main()
