"""Measure the intervals and tests of given formulas, likelihoods and specimens by simulation.

python benches/coverage.py [--trials 400] [--only TEXT]
"""

from __future__ import annotations

import argparse
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from calibration import Rng, generators
from scipy.stats import norm

from lawsmith import BeamFeatRegressor, FormulaRegressor

#: Draws a target around its expected values, given the table's other columns.
Draw = Callable[[Rng, np.ndarray, pd.DataFrame], np.ndarray]
RATE = 0.3


def normal(rng: Rng, mean: np.ndarray, _: pd.DataFrame) -> np.ndarray:
    return mean + rng.normal(0, 1.5, len(mean))


def growing(rng: Rng, mean: np.ndarray, _: pd.DataFrame) -> np.ndarray:
    return mean * rng.normal(1, 0.15, len(mean))


def heavy(rng: Rng, mean: np.ndarray, _: pd.DataFrame) -> np.ndarray:
    return mean + rng.standard_t(2, len(mean))


def overdispersed(rng: Rng, mean: np.ndarray, X: pd.DataFrame) -> np.ndarray:
    return rng.poisson(mean * X["size"] * rng.gamma(3, 1 / 3, len(mean)))


def below_quantile(rng: Rng, mean: np.ndarray, _: pd.DataFrame) -> np.ndarray:
    return mean + (0.5 + 0.1 * mean) * (rng.standard_normal(len(mean)) - norm.ppf(0.9))


# The options, the rows, the curve's height and the noise.
CASES: dict[str, tuple[dict, int, float, Draw]] = {
    "plain least squares, 8 rows": ({"noise": "additive", "errors": "classical"}, 8, 20, normal),
    "defaults, 8 rows": ({}, 8, 20, normal),
    "defaults, 30 rows": ({}, 30, 20, normal),
    "defaults, proportional noise": ({}, 30, 20, growing),
    "defaults, counts": ({}, 30, 8, lambda rng, mean, _: rng.poisson(mean)),
    "`sigma`": ({"sigma": "sd"}, 12, 20, lambda rng, mean, X: rng.normal(mean, X["sd"])),
    "`sigma`, half the truth": ({"sigma": "sd"}, 30, 20, lambda rng, mean, X: rng.normal(mean, 2 * X["sd"])),
    "`exposure`, overdispersed": ({"exposure": "size"}, 60, 2, overdispersed),
    "`trials`": ({"trials": "size"}, 30, 0.8, lambda rng, mean, X: rng.binomial(X["size"], mean)),
    "shares": ({"noise": "shares"}, 30, 0.8, lambda rng, mean, _: rng.beta(20 * mean, 20 * (1 - mean))),
    "heavy tails": ({"noise": "heavy"}, 100, 20, heavy),
    "`quantile=0.9`": ({"quantile": 0.9}, 200, 20, below_quantile),
    "`loss`, absolute": ({"loss": "abs(observed - predicted)"}, 100, 20, heavy),
}


def table(rng: Rng, rows: int) -> pd.DataFrame:
    columns = {"sd": rng.uniform(0.5, 2, rows), "size": rng.integers(5, 30, rows)}
    return pd.DataFrame({"t": rng.permutation(np.linspace(0, 10, rows)), **columns})


def formula_trial(rng: Rng, options: dict, rows: int, height: float, draw: Draw) -> list[float]:
    X, new = table(rng, rows), table(rng, 200)
    y, unseen = (draw(rng, height * np.exp(-RATE * one.t.to_numpy()), one) for one in (X, new))
    model = FormulaRegressor("A*exp(-k*t)", **options).fit(X, y)
    (low, high), area = model.predict_interval(new), model.derive("A/k")
    (least, most), sample = model.intervals()["k"], new.assign(t=3.0)[:1]
    reading = draw(rng, np.array([height * np.exp(-RATE * 3)]), sample)
    solved = model.solve(reading, "t", sample).iloc[0]
    inside = np.mean((low <= unseen) & (unseen <= high))
    return [
        least <= RATE <= most,
        area.low <= height / RATE <= area.high,
        inside,
        solved.low <= 3 <= solved.high,
    ]


def specimen_trial(rng: Rng, count: int) -> list[float]:
    t, heights = np.linspace(0, 10, 8), rng.normal(20, 4, count + 1)
    X = pd.DataFrame({"label": np.arange(count + 1).repeat(len(t)), "t": np.tile(t, count + 1)})
    y, again = heights[X.label] * np.exp(-RATE * X.t.to_numpy()) + rng.normal(0, 1, (2, len(X)))
    seen = (X.label < count).to_numpy()
    model = FormulaRegressor("A*exp(-k*t)", by="label").fit(X[seen], y[seen])
    (low, high), own = model.predict_interval(X), model.intervals(by=0)
    inside = (low <= again) & (again <= high)
    holds = [own[name][0] <= value <= own[name][1] for name, value in (("A", heights[0]), ("k", RATE))]
    return [*holds, inside[seen].mean(), inside[~seen].mean(), model.varying_.varies["k"]]


def unrelated(rng: Rng, options: dict, rows: int, height: float, draw: Draw) -> list[float]:
    X = table(rng, rows)
    columns = ["t", *(options[role] for role in ("sigma", "exposure", "trials") if role in options)]
    X = X.assign(u=rng.uniform(1, 5, rows))
    model = BeamFeatRegressor(**options).fit(X[[*columns, "u"]], draw(rng, np.full(rows, height / 2), X))
    return [bool(model.formulas())]


def unrelated_specimens(rng: Rng, count: int, drifts: bool) -> list[float]:
    X = pd.DataFrame({"label": np.arange(count).repeat(10), "t": np.tile(np.arange(10.0), count)})
    noise = rng.standard_normal((count, 10))
    y = rng.normal(20, 4, (count, 1)) + (noise.cumsum(axis=1) if drifts else noise)
    return [bool(BeamFeatRegressor(by="label").fit(X, y.ravel()).formulas())]


def partials(trial: Callable, cases: dict) -> dict[str, Callable[[Rng], list[float]]]:
    return {name: partial(lambda rng, case: trial(rng, *case), case=case) for name, case in cases.items()}


SEARCHES = {name: case for name, case in CASES.items() if "errors" not in case[0] and case[0]}
DRIFTS = {
    f"{count} specimens{', random walks' * walk}": (count, walk)
    for walk in (False, True)
    for count in (3, 10)
}
TABLES = {
    "95% intervals | `k` | `A/k` | new rows | `solve`": (1, partials(formula_trial, CASES)),
    "Specimens | own `A` | `k` | new rows | unseen specimen | `k` said to vary": (
        1,
        partials(specimen_trial, {f"{count}": (count,) for count in (2, 5, 20)}),
    ),
    "An unrelated target | prints a term": (
        4,
        partials(unrelated, SEARCHES) | partials(unrelated_specimens, DRIFTS),
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=400, help="a search gets a quarter as many")
    parser.add_argument("--only", default="", help="run the lines whose heading or name contains this")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    for heading, (cost, trials) in TABLES.items():
        if names := [name for name in trials if args.only in f"{heading}: {name}"]:
            print(f"\n| {heading} |\n|{'---|' * (heading.count('|') + 1)}")
        for name in names:
            shares = np.mean([trials[name](rng) for rng in generators(name, args.trials // cost)], axis=0)
            print(f"| {name} | {' | '.join(f'{share:.0%}' for share in shares)} |", flush=True)


if __name__ == "__main__":
    main()
