"""The feature beam's memory, and the laws that it finds, on wide tables.

python benches/features.py [memory] [recovery]
"""

import resource
import subprocess
import sys
import warnings

import numpy as np

import lawsmith


def table(law, rows, columns, low=1, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(low, 5, (rows, columns))
    signal = law(X.T)
    return X, signal + 0.1 * signal.std() * rng.standard_normal(rows)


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
        print(f"| `{name}` among {columns:,} | {first}/20 | {printed}/20 |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if sys.argv[1:2] == ["peak"]:
        peak(*map(int, sys.argv[2:]))
    else:
        for part in (memory, recovery):
            if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
                part()
