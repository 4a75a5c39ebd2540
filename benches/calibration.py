"""Measure how often the default regressor is wrong, and how well its intervals cover.

python benches/calibration.py [--trials 200] [--only serial]
"""

from __future__ import annotations

import argparse
import warnings
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

import numpy as np
from scipy.signal import lfilter

from lawsmith import BeamFeatRegressor

Rng = np.random.Generator
#: Draws a matrix of the given shape, whose columns are independent of one another and have variance one.
Process = Callable[[Rng, tuple[int, int]], np.ndarray]
Trial = Callable[[Rng], bool]
LEVELS = (0.5, 0.8, 0.9, 0.95)


def independent(rng: Rng, shape: tuple[int, int]) -> np.ndarray:
    return rng.standard_normal(shape)


def heavy_tailed(rng: Rng, shape: tuple[int, int]) -> np.ndarray:
    return rng.standard_t(3, shape) / np.sqrt(3)


def skewed(rng: Rng, shape: tuple[int, int]) -> np.ndarray:
    return (rng.lognormal(size=shape) - np.exp(0.5)) / np.sqrt(np.e**2 - np.e)


def clustered(size: int, within: float) -> Process:
    def draw(rng: Rng, shape: tuple[int, int]) -> np.ndarray:
        shared = rng.standard_normal(shape)[np.arange(shape[0]) // size]
        return np.sqrt(1 - within**2) * shared + within * rng.standard_normal(shape)

    return draw


def autocorrelated(rng: Rng, shape: tuple[int, int]) -> np.ndarray:
    burn_in = 100
    shocks = rng.standard_normal((shape[0] + burn_in, shape[1]))
    return lfilter([np.sqrt(1 - 0.9**2)], [1, -0.9], shocks, axis=0)[burn_in:]


def random_walk(rng: Rng, shape: tuple[int, int]) -> np.ndarray:
    walk = rng.standard_normal(shape).cumsum(axis=0)
    return (walk - walk.mean(axis=0)) / walk.std(axis=0)


def inputs(rng: Rng, process: Process, rows: int, columns: int) -> np.ndarray:
    return 3 * np.exp(0.3 * process(rng, (rows, columns)))


def prints_a_term(
    rng: Rng, process: Process, rows: int = 200, of_target: Process | None = None, columns: int = 5
) -> bool:
    y = 5 + (of_target or process)(rng, (rows, 1))[:, 0]
    return bool(BeamFeatRegressor().fit(inputs(rng, process, rows, columns), y).formulas())


def prints_a_term_with_unequal_variances(rng: Rng) -> bool:
    X = inputs(rng, independent, 200, 5)
    return bool(BeamFeatRegressor().fit(X, X[:, 0] ** 3 * rng.standard_normal(200)).formulas())


def prints_a_term_with_groups(rng: Rng) -> bool:
    order = rng.permutation(200)
    table = inputs(rng, clustered(10, 0.3), 200, 6)[order]
    return bool(BeamFeatRegressor().fit(table[:, 1:], table[:, 0], groups=order // 10).formulas())


def reads_a_wrong_column(rng: Rng, process: Process, of_noise: Process | None = None) -> bool:
    X = inputs(rng, process, 200, 12)
    signal = X[:, 0] * X[:, 1]
    y = signal + 0.25 * signal.std() * (of_noise or process)(rng, (200, 1))[:, 0]
    return any(column > 1 for column in BeamFeatRegressor().fit(X, y).expression_.columns())


def is_the_law(X: np.ndarray, y: np.ndarray) -> bool:
    return BeamFeatRegressor().fit(X, y).formulas() == ["x0*x1/x2"]


def ratio_law(rng: Rng, rows: int) -> tuple[np.ndarray, np.ndarray]:
    X = rng.uniform(1, 5, (rows, 5))
    signal = X[:, 0] * X[:, 1] / X[:, 2]
    return X, signal + 0.05 * signal.std() * rng.standard_normal(rows)


def exact_when_sorted(rng: Rng, rows: int, by_target: bool) -> bool:
    X, y = ratio_law(rng, rows)
    order = np.argsort(y if by_target else X[:, 0])
    return is_the_law(X[order], y[order])


def finds_a_trend(rng: Rng, rows: int, noise: float) -> bool:
    x = np.linspace(1, 5, rows)
    return bool(
        BeamFeatRegressor().fit(x[:, None], 3 + x + noise * x.std() * rng.standard_normal(rows)).formulas()
    )


def in_order(rng: Rng, shape: tuple[int, int]) -> np.ndarray:
    return np.linspace(-np.sqrt(3), np.sqrt(3), shape[0])[:, None]


def in_duplicate(rng: Rng, shape: tuple[int, int]) -> np.ndarray:
    return in_order(rng, (shape[0] // 2, 1)).repeat(2, axis=0)


def finds_a_curve(rng: Rng, curve: Callable[[np.ndarray], np.ndarray], rows: int, layout: str) -> bool:
    """The noise is 30% of the curve's own standard deviation."""
    x = np.linspace(0.5, 10, rows // 2).repeat(2) if layout == "in duplicate" else np.linspace(0.5, 10, rows)
    x = rng.permutation(x) if layout == "shuffled" else x
    y = curve(x) + 0.3 * curve(x).std() * rng.standard_normal(rows)
    return bool(BeamFeatRegressor().fit(x[:, None], y).formulas())


def exact_over_decades(rng: Rng) -> bool:
    X = 10 ** rng.uniform(-2, 2, (200, 5))
    return is_the_law(X, X[:, 0] * X[:, 1] / X[:, 2] * (1 + 0.05 * rng.standard_normal(200)))


def exact_with_a_gross_error(rng: Rng) -> bool:
    X, y = ratio_law(rng, 200)
    y[rng.integers(200)] *= 100
    return is_the_law(X, y)


def blows_up(rng: Rng, law: Callable[..., np.ndarray], rows: int) -> bool:
    X = rng.lognormal(size=(rows + 2000, 5))
    signal = law(*X.T)
    y = signal + 0.3 * signal.std() * rng.standard_normal(len(X))
    errors = BeamFeatRegressor().fit(X[:rows], y[:rows]).predict(X[rows:]) - y[rows:]
    return not np.mean(errors**2) < 1.2 * y[rows:].var()


def saturating(a: np.ndarray, b: np.ndarray, c: np.ndarray, *_: np.ndarray) -> np.ndarray:
    return np.minimum(a, 2) * np.log1p(b) + np.tanh(c)


def kinked(a: np.ndarray, b: np.ndarray, c: np.ndarray, *_: np.ndarray) -> np.ndarray:
    return np.sqrt(np.maximum(a, b)) + (c > 1)


TRIPLICATE = clustered(3, 0.0), clustered(3, 0.2)
RATES: dict[str, dict[str, Trial]] = {
    "An unrelated target prints a term": {
        "independent rows": partial(prints_a_term, process=independent),
        "heavy tails": partial(prints_a_term, process=heavy_tailed),
        "skewed": partial(prints_a_term, process=skewed),
        "variance that grows with a column": prints_a_term_with_unequal_variances,
        "triplicates": partial(prints_a_term, process=TRIPLICATE[0], of_target=TRIPLICATE[1]),
        "consecutive triplicates whose inputs differ a little": partial(
            prints_a_term, process=clustered(3, 0.05)
        ),
        "consecutive clusters of 10": partial(prints_a_term, process=clustered(10, 0.3)),
        "consecutive clusters of 25": partial(prints_a_term, process=clustered(25, 0.3)),
        "consecutive clusters of 25 with all but constant inputs": partial(
            prints_a_term, process=clustered(25, 0.02), of_target=clustered(25, 0.3)
        ),
        "shuffled clusters of 10, named by `groups`": prints_a_term_with_groups,
        "autocorrelated at 0.9": partial(prints_a_term, process=autocorrelated),
        "random walks": partial(prints_a_term, process=random_walk),
        "random walks, 60 rows": partial(prints_a_term, process=random_walk, rows=60),
        "random walks, 30 rows": partial(prints_a_term, process=random_walk, rows=30),
        "consecutive clusters of 5, 40 rows": partial(prints_a_term, process=clustered(5, 0.3), rows=40),
        "8 rows": partial(prints_a_term, process=independent, rows=8),
        "15 rows": partial(prints_a_term, process=independent, rows=15),
        "15 rows, skewed": partial(prints_a_term, process=skewed, rows=15),
        "40 rows": partial(prints_a_term, process=independent, rows=40),
        "12 rows of 2 columns": partial(prints_a_term, process=independent, rows=12, columns=2),
    },
    "A target that is unrelated to a table's only column prints a term": {
        f"{name}, {rows} rows": partial(prints_a_term, process=column, of_target=target, rows=rows, columns=1)
        for name, column, target, sizes in [
            ("shuffled", independent, independent, (6, 12, 50)),
            ("sorted", in_order, independent, (6, 12, 50)),
            ("sorted and skewed", in_order, skewed, (12,)),
            ("duplicates that share their error", in_duplicate, clustered(2, 0.3), (12, 24)),
            ("a random walk against time", in_order, random_walk, (12, 30, 200)),
            ("two random walks", random_walk, random_walk, (12, 30, 200)),
        ]
        for rows in sizes
    },
    "`x0*x1` with 25% noise reads one of ten unrelated columns": {
        "independent rows": partial(reads_a_wrong_column, process=independent),
        "triplicates": partial(reads_a_wrong_column, process=TRIPLICATE[0], of_noise=TRIPLICATE[1]),
        "consecutive clusters of 10": partial(reads_a_wrong_column, process=clustered(10, 0.3)),
        "autocorrelated at 0.9": partial(reads_a_wrong_column, process=autocorrelated),
        "random walks": partial(reads_a_wrong_column, process=random_walk),
    },
    "With lognormal columns, new rows are undefined or have an R² below -0.2": {
        "a law that saturates, 60 rows": partial(blows_up, law=saturating, rows=60),
        "a law that saturates": partial(blows_up, law=saturating, rows=200),
        "a law with a kink and a step": partial(blows_up, law=kinked, rows=200),
        "`x0*x1`, 30 rows": partial(blows_up, law=lambda a, b, *_: a * b, rows=30),
    },
    "A straight line in one sorted column prints a term": {
        "8 rows, 10% noise": partial(finds_a_trend, rows=8, noise=0.1),
        "20 rows, 30% noise": partial(finds_a_trend, rows=20, noise=0.3),
        "60 rows, 60% noise": partial(finds_a_trend, rows=60, noise=0.6),
        "200 rows, 150% noise": partial(finds_a_trend, rows=200, noise=1.5),
    },
    "`x0*x1/x2` with 5% noise and two unrelated columns is found exactly": {
        "10 rows": lambda rng: is_the_law(*ratio_law(rng, 10)),
        "20 rows": lambda rng: is_the_law(*ratio_law(rng, 20)),
        "20 rows, sorted by the target": partial(exact_when_sorted, rows=20, by_target=True),
        "sorted by a column": partial(exact_when_sorted, rows=200, by_target=False),
        "sorted by the target": partial(exact_when_sorted, rows=200, by_target=True),
        "inputs over four decades, proportional noise": exact_over_decades,
        "one response a hundred times too large": exact_with_a_gross_error,
    },
}
CURVES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "a line": lambda x: 3 + x,
    "saturation": lambda x: x / (2 + x),
    "a peak": lambda x: np.exp(-((x - 5) ** 2) / 8),
}
POWER_ROWS = (6, 8, 12, 20, 50)
# rows, the noise's process, and whether it grows with the response
COVERAGE: dict[str, tuple[int, Process, bool]] = {
    "normal noise": (200, independent, False),
    "heavy tails": (200, heavy_tailed, False),
    "skewed noise": (200, skewed, False),
    "proportional noise": (200, independent, True),
    "20 rows": (20, independent, False),
    "60 rows": (60, independent, False),
}


def coverage(rng: Rng, rows: int, process: Process, proportional: bool) -> list[float]:
    """The share of new rows inside each interval, then whether the coefficient's 95% interval holds it."""
    coefficient, new = rng.uniform(2, 3), 500
    X = rng.uniform(1, 5, (rows + new, 4))
    signal = coefficient * X[:, 0] * X[:, 1] / X[:, 2]
    y = signal + 0.05 * (signal if proportional else signal.std()) * process(rng, (rows + new, 1))[:, 0]
    model = BeamFeatRegressor().fit(X[:rows], y[:rows])
    bounds = [model.predict_interval(X[rows:], level) for level in LEVELS]
    first = model.summary().constants[0]
    inside = [np.mean((low <= y[rows:]) & (y[rows:] <= high)) for low, high in bounds]
    return [*inside, first.low <= coefficient <= first.high]


def generators(name: str, trials: int) -> Iterator[Rng]:
    return (np.random.default_rng([zlib.crc32(name.encode()), trial]) for trial in range(trials))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--only", default="", help="run the lines whose heading or name contains this")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    for heading, trials in RATES.items():
        if names := [name for name in trials if args.only in f"{heading}: {name}"]:
            print(f"\n| {heading} | share of fits |\n|---|---|")
        for name in names:
            share = np.mean([trials[name](rng) for rng in generators(name, args.trials)])
            print(f"| {name} | {share:.1%} |", flush=True)
    if args.only in "Power":
        print(
            f"\n| Power | {' rows | '.join(map(str, POWER_ROWS))} rows |\n|{'---|' * (len(POWER_ROWS) + 1)}"
        )
        for (name, curve), layout in product(CURVES.items(), ("shuffled", "sorted", "in duplicate")):
            shares = [
                np.mean([finds_a_curve(rng, curve, rows, layout) for rng in generators(name, args.trials)])
                for rows in POWER_ROWS
            ]
            print(f"| {name}, {layout} | {' | '.join(f'{share:.0%}' for share in shares)} |", flush=True)
    if names := [name for name in COVERAGE if args.only in f"Coverage: {name}"]:
        levels = " | ".join(f"{level:.0%}" for level in LEVELS)
        print(f"\n| Coverage | {levels} | coefficient, 95% |\n|{'---|' * (len(LEVELS) + 2)}")
    for name in names:
        shares = np.mean([coverage(rng, *COVERAGE[name]) for rng in generators(name, args.trials)], axis=0)
        print(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)


if __name__ == "__main__":
    main()
