"""Time each regressor of `lawsmith.doe` beside pyoptex's, on the same data and through the same calls.

    python benches/doe_speed.py --peer PYTHON

pyoptex pins an older pandas, so PYTHON is the interpreter of an environment of its own.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from statistics import median
from typing import Any

import numpy as np
import pandas as pd
import screening

# A case repeats until it has had this many seconds, or runs.
BUDGET, MOST_RUNS = 1.0, 25


def cases(method: str) -> Iterator[tuple[str, Callable[[], object]]]:
    if method == "pyoptex":
        from pyoptex import analysis as regressors
        from pyoptex.utils import Factor
        from pyoptex.utils import model as doe
    else:
        from lawsmith import doe
        from lawsmith import doe as regressors
        from lawsmith.doe import Factor

    def experiment(kind: str, runs: int, width: int, plots: int = 0, **options: Any) -> tuple[Any, ...]:
        """An unfitted response surface, and runs in which three of its effects are active."""
        rng, names = np.random.default_rng(0), [f"x{j}" for j in range(width)]
        X = pd.DataFrame(rng.choice([-1.0, 0.0, 1.0], (runs, width)), columns=names)
        y = pd.Series(rng.standard_normal(runs))
        if plots:
            X["plot"] = np.arange(runs) % plots
            X["x0"] = X["plot"] % 3 - 1.0
            y += rng.standard_normal(plots)[X["plot"]]
        y += 3 * X.x0 + 2 * X.x1 + 2 * X.x0 * X.x2
        factors, model = [Factor(name) for name in names], doe.partial_rsm_names(dict.fromkeys(names, "quad"))
        if kind != "SimpleRegressor":
            options |= {"mode": "weak", "dependencies": doe.order_dependencies(model, factors)}
        groups = ["plot"] if plots else []
        return getattr(regressors, kind)(factors, doe.model2Y2X(model, factors), groups, **options), X, y

    def fitting(regressor: Any, X: pd.DataFrame, y: pd.Series) -> Callable[[], object]:
        return lambda: regressor.fit(X.copy(), y)

    for kind in "SimpleRegressor", "PValueDropRegressor":
        for runs, width, plots in (30, 4, 0), (5000, 10, 0), (48, 4, 12), (600, 5, 60):
            shape = f"{runs:,} runs, {width} factors" + (f", {plots} whole plots" if plots else "")
            yield f"`{kind}.fit`, {shape}", fitting(*experiment(kind, runs, width, plots))

    response = screening.draw(0)[1]
    yield "`SamsRegressor.fit`, 12 runs, 66 effects", lambda: screening.select(method, response)
    # pyoptex cannot run at its defaults.
    options = {"forced_model": np.array([0])}
    options |= {"model_size": 8, "skipn": 2000, "tqdm": False} if method == "pyoptex" else {}
    sams = experiment("SamsRegressor", 48, 10, 12, **options)
    yield "`SamsRegressor.fit`, 48 runs, 65 effects, 12 whole plots", fitting(*sams)

    regressor, X, y = experiment("PValueDropRegressor", 200, 6)
    regressor.fit(X.copy(), y)
    for rows in 1, 1_000_000:
        new = X.sample(rows, replace=True, random_state=0, ignore_index=True)
        yield (
            f"`doe` `predict`, {rows:,} row{'s' * (rows > 1)}",
            lambda new=new: regressor.predict(new.copy()),
        )
    yield "`doe` `summary`", lambda: str(regressor.summary())


def measure(method: str) -> dict[str, float]:
    """The median seconds of each case, after one run that compiles and imports what it needs."""
    seconds = {}
    with warnings.catch_warnings(action="ignore"):
        for name, run in cases(method):
            run()
            times: list[float] = []
            while sum(times) < BUDGET and len(times) < MOST_RUNS:
                start = time.perf_counter()
                run()
                times.append(time.perf_counter() - start)
            seconds[name] = median(times)
    return seconds


def timings(peer: str) -> list[tuple[str, float, float]]:
    """A row for each case: its name, pyoptex's seconds and lawsmith's. `peer` is a Python with pyoptex."""
    output = subprocess.run([peer, __file__, "--measure", "pyoptex"], check=True, capture_output=True).stdout
    theirs, ours = json.loads(output.splitlines()[-1]), measure("lawsmith")
    return [(name, theirs[name], ours[name]) for name in ours]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--peer", default=sys.executable, help="a Python that has pyoptex")
    parser.add_argument("--measure", choices=["lawsmith", "pyoptex"], help="time one library, and print JSON")
    args = parser.parse_args()
    if args.measure:
        print(json.dumps(measure(args.measure)))
        return
    print("| call | pyoptex | lawsmith | ratio |\n|---|---|---|---|")
    for name, theirs, ours in timings(args.peer):
        print(f"| {name} | {theirs * 1e3:,.1f} ms | {ours * 1e3:,.1f} ms | {theirs / ours:,.1f}x |")


if __name__ == "__main__":
    main()
