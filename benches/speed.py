"""Time everything that users call beside beamfeat and pyoptex, then how a fit scales. Prints Markdown.

    python benches/speed.py [--only TEXT] [--pyoptex PYTHON]

Each time is the fastest of repeated calls on every core. `--only` keeps the rows whose name holds TEXT; the
last two tables are named "doe" and "scaling". PYTHON is that of an environment with pyoptex.
"""

from __future__ import annotations

import argparse
import logging
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
import pandas as pd

import lawsmith

# A call repeats until it has had this many seconds, or runs. The first run may import, and gets more.
BUDGET, MOST_RUNS = 1.0, 20

# Rows, columns, the least input (the greatest is 5), and the law.
TABLES: dict[str, tuple[int, int, float, Callable[[np.ndarray], np.ndarray]]] = {
    "400 x 4": (400, 4, 1, lambda x: x[0] * x[1]),
    "5,000 x 20": (5000, 20, 1, lambda x: x[0] * x[1] / x[2] + np.log(x[3]) / 2),
    "500 x 300": (500, 300, -5, lambda x: x[0] * x[1] * x[2]),
    "600 x 1,000": (600, 1000, -5, lambda x: x[0] * x[1]),
    "200,000 x 10": (200_000, 10, 1, lambda x: x[0] * x[1] / x[2]),
    "2,000 x 8, no short law": (2000, 8, 1, lambda x: np.abs(x[0] - 3) * x[1] + np.floor(x[2]) + x[3] % 2),
}
SMALL, MEDIUM, *_, LAWLESS = TABLES
SCALED = {
    "100,000 x 10": (100_000, 10, *TABLES["200,000 x 10"][2:]),
    "1,000,000 x 10": (1_000_000, 10, *TABLES["200,000 x 10"][2:]),
    "10,000,000 x 10": (10_000_000, 10, *TABLES["200,000 x 10"][2:]),
    "500 x 10,000": (500, 10_000, *TABLES["600 x 1,000"][2:]),
    LAWLESS: TABLES[LAWLESS],
}
# beamfeat has no command line, so it gets the script that does the same.
PEER_SCRIPT = """
import sys, beamfeat, pandas
table = pandas.read_csv(sys.argv[1])
print(beamfeat.BeamFeatRegressor(n_jobs=-1).fit(table.drop(columns="y"), table.y).equation())
"""

#: Given a library, prepares the call that is timed.
Case = Callable[[Any], Callable[[], object]]


@cache
def table(name: str) -> tuple[np.ndarray, np.ndarray]:
    """With noise of a tenth of the signal's standard deviation."""
    rows, columns, least, law = (TABLES | SCALED)[name]
    rng = np.random.default_rng(0)
    X = rng.uniform(least, 5, (rows, columns))
    y = law(X.T)
    y += rng.normal(0, y.std() / 10, rows)
    return X, y


def fastest(call: Callable[[], object]) -> float:
    seconds: list[float] = []
    while len(seconds) < MOST_RUNS and sum(seconds) < BUDGET * (3 if len(seconds) == 1 else 1):
        start = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def searching(name: str, units: Any = None, **options: Any) -> Case:
    return lambda lib: partial(lib.BeamSearch(n_jobs=-1, **options).run, *table(name), units=units)


def fitting(kind: str, name: str, **options: Any) -> Case:
    def prepare(lib: Any) -> Callable[[], object]:
        X, y = table(name)
        y = y > np.median(y) if kind == "Classifier" else y
        return partial(getattr(lib, f"BeamFeat{kind}")(n_jobs=-1, **options).fit, X, y)

    return prepare


def with_text(lib: Any) -> Callable[[], object]:
    """beamfeat takes only numbers, so its time includes making indicators."""
    X, y = table(MEDIUM)
    frame = pd.DataFrame(X[:, :6], columns=list("abcdef")).assign(
        site=np.take(list("pqrs"), X[:, 6].astype(int) - 1)
    )
    encode = (lambda frame: frame) if lib is lawsmith else partial(pd.get_dummies, dtype=float)
    return lambda: lib.BeamFeatRegressor(n_jobs=-1).fit(encode(frame), y + 2 * (frame.site.to_numpy() == "q"))


@cache
def fitted(lib: Any, kind: str = "Regressor") -> Any:
    return getattr(lib, f"BeamFeat{kind}")(n_jobs=-1).fit(*table(SMALL))


@cache
def new_rows(count: int) -> np.ndarray:
    return np.random.default_rng(1).uniform(1, 5, (count, 4))


def applying(kind: str, method: str, rows: int) -> Case:
    return lambda lib: partial(getattr(fitted(lib, kind), method), new_rows(rows))


def calling(ours: str, theirs: str) -> Case:
    return lambda lib: getattr(fitted(lib), ours if lib is lawsmith else theirs)


def selecting(kind: str, name: str) -> Case:
    return lambda lib: partial(getattr(lib, f"{kind}Selector")().select, *table(name))


def screening(name: str) -> Case:
    return lambda lib: partial(lib.screen_equation, "x0*x1 + 0.1*x2*x3", *table(name), input_test=True)


def from_the_shell(folder: Path, lib: Any) -> Callable[[], object]:
    (X, y), path = table(SMALL), str(folder / "table.csv")
    pd.DataFrame(X, columns=list("abcd")).assign(y=y).to_csv(path, index=False)
    arguments = (
        ["-m", "lawsmith", "fit", path, "--target", "y"] if lib is lawsmith else ["-c", PEER_SCRIPT, path]
    )
    return partial(subprocess.run, [sys.executable, *arguments], check=True, capture_output=True)


def cases(folder: Path) -> Iterator[tuple[str, Case]]:
    units = {"x0": "kg", "x1": "m", "x2": "s", "x3": "m"}
    full = {"magnitude_slots": 10, "fitted_ops": ("exp_scaled", "pow", "inv_shift", "log_shift")}
    for name in TABLES:
        yield f"regressor `fit`, {name}", fitting("Regressor", name)
    yield "regressor `fit` with units, 400 x 4", fitting("Regressor", SMALL, units=units)
    yield "regressor `fit` with a text column, 5,000 x 7", with_text
    for kind in "Classifier", "Transformer":
        for name in SMALL, MEDIUM:
            yield f"{kind.lower()} `fit`, {name}", fitting(kind, name)
    for name in list(TABLES)[:4]:
        yield f"`BeamSearch`, {name}", searching(name, **full)
    yield "`BeamSearch` with units, 400 x 4", searching(SMALL, units)
    for name in SMALL, MEDIUM:
        yield f"Spearman scorer, {name}", searching(name, scorer="spearman")
    yield "mutual information scorer, 400 x 4, depth 1", searching(SMALL, scorer="mi", max_depth=1)
    yield "boosting scorer, 400 x 4, depth 1", searching(SMALL, scorer="gb", max_depth=1)
    for name in SMALL, MEDIUM:
        yield f"permutation selector, {name}", selecting("Permutation", name)
        yield f"knockoff selector, {name}", selecting("Knockoff", name)
        yield f"`screen_equation`, {name}", screening(name)
    yield (
        "`stability_report`, 5 refits of 400 x 4",
        lambda lib: partial(lib.stability_report, lib.BeamFeatRegressor(), *table(SMALL), n_splits=5),
    )
    for kind, method in ("Regressor", "predict"), ("Transformer", "transform"):
        yield f"`{method}`, 1 row", applying(kind, method, 1)
        yield f"`{method}`, 10,000,000 rows", applying(kind, method, 10_000_000)
    yield "`sympy` (beamfeat: `to_sympy`)", calling("sympy", "to_sympy")
    yield "`latex`", calling("latex", "latex")
    yield "`equation`", calling("equation", "equation")
    yield "`equations`", calling("equations", "equations")
    yield "`lawsmith fit`, start to exit, mostly imports", partial(from_the_shell, folder)


def head(*columns: str) -> None:
    print(f"\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def row(name: str, theirs: float, ours: float) -> float:
    print(
        f"| {name} | {figure(1e3 * theirs)} | {figure(1e3 * ours)} | {figure(theirs / ours)}x |", flush=True
    )
    return theirs / ours


def beside_beamfeat(only: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        chosen = [(name, case) for name, case in cases(Path(folder)) if only in name]
        if not chosen:
            return
        import beamfeat

        logging.getLogger("beamfeat").setLevel(logging.ERROR)
        head("call", "beamfeat, ms", "lawsmith, ms", "ratio")
        ratios = []
        for name, case in chosen:
            ours = fastest(case(lawsmith))
            ratios.append(row(name, fastest(case(beamfeat)), ours))
    print(f"\nLeast ratio {figure(min(ratios))}x, geometric mean {figure(geometric_mean(ratios))}x.")


def beside_numpy() -> None:
    X = new_rows(10_000_000)
    head("call", "numpy, ms", "lawsmith, ms", "ratio")
    for law in (lambda x: 1.7 * x[0] * x[1], lambda x: 1.7 * x[0] * np.exp(-0.4 * x[1]) / x[2]):
        model = lawsmith.BeamFeatRegressor().fit(X[:500], law(X[:500].T))
        name = f"`predict`, 10,000,000 rows of `{model.equation(2)}`"
        row(name, fastest(partial(law, X.T)), fastest(partial(model.predict, X)))
    print(
        f"\n`summary`, which beamfeat lacks, takes {figure(1e3 * fastest(lambda: str(model.summary())))} ms."
    )


def fit_alone(name: str, threads: int) -> None:
    """In a fresh process, so that the growth of its peak memory is the fit's own."""
    lawsmith.BeamFeatRegressor().fit(*table(SMALL))
    X, y = table(name)
    Path("/proc/self/clear_refs").write_text("5")  # the peak starts again from here
    before = peak_bytes()
    seconds = fastest(partial(lawsmith.BeamFeatRegressor(n_jobs=threads).fit, X, y))
    print(seconds, peak_bytes() - before, X.nbytes)


def peak_bytes() -> int:
    return 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])


def scaling() -> None:
    def measure(name: str, threads: int, **variables: str) -> list[float]:
        command = [sys.executable, __file__, "--alone", name, str(threads)]
        done = subprocess.run(command, env=os.environ | variables, check=True, stdout=subprocess.PIPE)
        return [float(word) for word in done.stdout.split()]

    head("regressor `fit`", "2 threads, ms", "1 thread, ms", "gain", "AVX2, ms", "table, MB", "added, MB")
    for name in SCALED:
        (two, added, size), one, narrow = (
            measure(name, 2),
            measure(name, 1),
            measure(name, 2, LAWSMITH_SIMD="avx2"),
        )
        cells = 1e3 * two, 1e3 * one[0], one[0] / two, 1e3 * narrow[0], size / 1e6, added / 1e6
        print(f"| {name} | {' | '.join(map(figure, cells))} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", default="", metavar="TEXT")
    parser.add_argument("--pyoptex", metavar="PYTHON", help="without it, the doe table is left out")
    parser.add_argument("--alone", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    if arguments.alone:
        fit_alone(arguments.alone[0], int(arguments.alone[1]))
        return
    beside_beamfeat(arguments.only)
    if arguments.only in "`predict` beside numpy":
        beside_numpy()
    if arguments.pyoptex and arguments.only in "doe":
        import doe_speed

        head("call", "pyoptex, ms", "lawsmith, ms", "ratio")
        for timing in doe_speed.timings(arguments.pyoptex):
            row(*timing)
    if arguments.only in "scaling":
        scaling()


if __name__ == "__main__":
    main()
