"""Scorers, selectors and reports beside beamfeat's, and the feature beam's reach on wide tables.

python benches/features.py [speed] [memory] [recovery]
"""

import logging
import resource
import subprocess
import sys
import time
import warnings

import numpy as np

import lawsmith


def table(law, rows, columns, low=1, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(low, 5, (rows, columns))
    signal = law(X.T)
    return X, signal + 0.1 * signal.std() * rng.standard_normal(rows)


def fastest(job, library):
    seconds = []
    while len(seconds) < 5 and sum(seconds) < 1:
        start = time.perf_counter()
        job(library)
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def speed():
    import beamfeat

    logging.getLogger("beamfeat").setLevel(logging.ERROR)
    small, large = (table(lambda x: x[0] * x[1], *shape) for shape in ((400, 4), (10_000, 40)))
    equation, units = (
        "x0*x1 + 0.1*x2*x3",
        dict(zip(["x0", "x1", "x2", "x3"], ["kg", "m", "s", "m"], strict=True)),
    )
    jobs = {
        "Spearman search, 400 x 4": lambda lib: lib.BeamSearch(scorer="spearman", n_jobs=-1).run(*small),
        "mutual information search, depth 1": lambda lib: lib.BeamSearch(scorer="mi", max_depth=1).run(
            *small
        ),
        "boosting search, depth 1": lambda lib: lib.BeamSearch(scorer="gb", max_depth=1).run(*small),
        "search with units, 400 x 4": lambda lib: lib.BeamSearch().run(*small, units=units),
        "transformer, 400 x 4": lambda lib: lib.BeamFeatTransformer(n_jobs=-1).fit_transform(*small),
        "stability_report, 5 refits": lambda lib: lib.stability_report(
            lib.BeamFeatRegressor(), *small, n_splits=5
        ),
    }
    for size, data in (("400 x 4", small), ("10,000 x 40", large)):
        jobs |= {
            f"permutation selector, {size}": lambda lib, data=data: lib.PermutationSelector().select(*data),
            f"knockoff selector, {size}": lambda lib, data=data: lib.KnockoffSelector().select(*data),
            f"screen_equation, {size}": lambda lib, data=data: lib.screen_equation(
                equation, *data, input_test=True
            ),
        }
    print("| call | beamfeat, ms | lawsmith, ms | ratio |\n|---|---|---|---|")
    for name, job in jobs.items():
        ours, peer = fastest(job, lawsmith), fastest(job, beamfeat)
        print(f"| {name} | {1e3 * peer:,.1f} | {1e3 * ours:,.1f} | {peer / ours:,.1f} |", flush=True)


def memory():
    print("| search | added to the peak, MB | seconds |\n|---|---|---|", flush=True)
    for shape in (("600", "1000"), ("500", "10000")):
        subprocess.run([sys.executable, __file__, "peak", *shape], check=True)


def peak(rows, columns):
    search, (X, y) = (
        lawsmith.BeamSearch(fitted_ops=None, magnitude_slots=10),
        table(lambda x: x[0] * x[1], rows, columns),
    )
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    seconds = search.run(X, y).elapsed
    added = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024
    print(f"| {rows} rows, {columns:,} positive columns | {added:.0f} | {seconds:.2f} |")


def recovery():
    print("| centred law, 10% noise | best feature of 330 rows | printed from 500 rows |\n|---|---|---|")
    for terms, law, columns in (
        (["x0*x1*x2"], lambda x: x[0] * x[1] * x[2], 300),
        (["x0*x1"], lambda x: x[0] * x[1], 1000),
        (["x0*x1", "x2"], lambda x: x[0] * x[1] + x[2], 300),
    ):
        name, search = " + ".join(terms), lawsmith.BeamSearch(fitted_ops=None, magnitude_slots=10)
        tables = [table(law, 500, columns, -5, seed) for seed in range(20)]
        first = sum(search.run(X[:330], y[:330]).names[0] == name for X, y in tables)
        printed = sum(lawsmith.BeamFeatRegressor().fit(*one).formulas() in (terms, [name]) for one in tables)
        print(f"| {name} among {columns:,} | {first}/20 | {printed}/20 |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if sys.argv[1:2] == ["peak"]:
        peak(*map(int, sys.argv[2:]))
    else:
        for part in (speed, memory, recovery):
            if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
                part()
