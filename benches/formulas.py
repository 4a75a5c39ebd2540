"""Time FormulaRegressor beside scipy's curve_fit and lmfit, in one run.

python benches/formulas.py NIST_FOLDER [--only nist million curves]

The folder holds NIST's nonlinear regression problems: a CSV file for each, and an index.json with the
formulas, starts and certified values. Each peer gets a ready numpy function and arrays, and NIST's far
start. lawsmith gets the formula as text and the same arrays. All return constants and standard errors.
"""

from __future__ import annotations

import argparse
import json
import re
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import lmfit
import numpy as np
import pandas as pd
import sympy as sp
from scipy.optimize import curve_fit
from scipy.stats import gmean

from lawsmith import FormulaRegressor

PLAIN = {"noise": "additive", "errors": "classical"}


def seconds(call: Callable[[], object], repeats: int = 41) -> float:
    def once() -> float:
        start = time.perf_counter()
        call()
        return time.perf_counter() - start

    return float(np.median([once() for _ in range(repeats)]))


def ours(formula: str, X: object, y: np.ndarray, **options: object) -> tuple[dict, dict]:
    model = FormulaRegressor(formula, **PLAIN | options).fit(X, y)
    return model.constants_, model.standard_errors_


def nist_problem(folder: Path, entry: dict) -> list[float]:
    table = pd.read_csv(folder / f"{entry['name']}.csv").astype(float)
    X, y = table.iloc[:, :-1].to_numpy(), table.iloc[:, -1].to_numpy()
    y, names = np.log(y) if entry["log_target"] else y, list(entry["constants"])
    start = {name: one["far_start"] for name, one in entry["constants"].items()}
    symbols = sp.symbols(list(table)[:-1])
    function = sp.lambdify([symbols, *sp.symbols(names)], entry["formula"])
    formula = entry["formula"]
    for index, symbol in enumerate(symbols):
        formula = re.sub(rf"\b{symbol}\b", f"x{index}", formula)
    columns, parameters = X.T.copy(), lmfit.create_params(**start)

    def with_lmfit() -> object:
        residual = lambda p: function(columns, *p.valuesdict().values()) - y  # noqa: E731
        return lmfit.minimize(residual, parameters, nan_policy="propagate")

    calls = (
        lambda: ours(formula, X, y, start=start),
        lambda: ours(formula, X, y),
        lambda: curve_fit(function, columns, y, list(start.values()), maxfev=20_000),
        with_lmfit,
    )
    return [seconds(call) for call in calls]


def nist(folder: Path) -> None:
    entries = json.loads((folder / "index.json").read_text())
    times = np.array([nist_problem(folder, entry) for entry in entries])
    for entry, row in zip(entries, 1000 * times, strict=True):
        print(f"{entry['name']:10}", *(f"{one:8.2f}" for one in row))
    started, alone, scipy, other = times.T
    print(f"with starts: {gmean(scipy / started):.1f}x curve_fit, {gmean(other / started):.1f}x lmfit")
    print(
        f"without: median {1000 * np.median(alone):.2f} ms; curve_fit with: {1000 * np.median(scipy):.2f} ms"
    )


def decay(x: np.ndarray, A: float, k: float, c: float) -> np.ndarray:
    return A * np.exp(-k * x) + c


def million(_: Path) -> None:
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, 1_000_000)
    y, start = decay(x, 5, 0.4, 1) + rng.normal(0, 0.1, len(x)), {"A": 1, "k": 1, "c": 0}
    theirs = seconds(lambda: curve_fit(decay, x, y, list(start.values())), 5)
    for name, options in (
        ("plain", {"start": start}),
        ("no starts", {}),
        ("defaults", {"noise": "auto", "errors": "robust"}),
    ):
        own = seconds(lambda options=options: ours("A*exp(-k*x0) + c", x[:, None], y, **options), 5)
        print(
            f"a million rows, {name}: {1000 * own:.0f} ms against {1000 * theirs:.0f} ms, {theirs / own:.1f}x"
        )


def curves(_: Path) -> None:
    rng, count, x = np.random.default_rng(0), 10_000, np.linspace(0, 10, 12)
    truth = rng.lognormal(np.log([5, 0.4, 1]), 0.3, (count, 3))
    y = np.array([decay(x, *one) for one in truth]) + rng.normal(0, 0.1, (count, len(x)))
    table = pd.DataFrame({"curve": np.arange(count).repeat(len(x)), "x": np.tile(x, count)})
    theirs = seconds(lambda: [curve_fit(decay, x, one, [5, 0.4, 1]) for one in y], 1)
    for name, options in (("plain", PLAIN | {"vary": "all"}), ("defaults", {})):
        model = FormulaRegressor("A*exp(-k*x) + c", by="curve", **options)
        own = seconds(lambda model=model: model.fit(table, y.ravel()).specimens_, 5)
        print(
            f"10,000 curves, {name}: {1000 * own:.0f} ms against {1000 * theirs:.0f} ms, {theirs / own:.1f}x"
        )


def main() -> None:
    parts = {"nist": nist, "million": million, "curves": curves}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in args.only:
        parts[name](args.folder)


if __name__ == "__main__":
    main()
