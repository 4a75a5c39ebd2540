"""How many known laws each method recovers exactly, and how fast, side by side in one run.

python benches/recovery.py feynman --noise 0.001 --methods lawsmith beamfeat operon

`feynman` holds the laws of Udrescu and Tegmark (2020), and `srsd` the same laws in SI ranges, after
Matsubara and others (2022).
"""

from __future__ import annotations

import argparse
import json
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import laws
import numpy as np
import sympy as sp

Fitted = Callable[[], sp.Expr]
SETS = Path(__file__).parent / "laws"


def lawsmith(X: np.ndarray, y: np.ndarray, **options: object) -> Fitted:
    from lawsmith import BeamFeatRegressor

    return BeamFeatRegressor(**options).fit(X, y).sympy


def beamfeat(X: np.ndarray, y: np.ndarray, **_: object) -> Fitted:
    from beamfeat import BeamFeatRegressor

    model = BeamFeatRegressor(n_jobs=-1).fit(X, y)

    def equation() -> sp.Expr:
        if model.model_ is None:
            return sp.Float(model.intercept_)
        slopes = model.coef_ / model.scaler_.scale_
        offset = model.intercept_ - slopes @ model.scaler_.mean_
        return sp.Add(offset, *(s * f for s, f in zip(slopes, model.to_sympy(), strict=True)))

    return equation


def operon(X: np.ndarray, y: np.ndarray, **_: object) -> Fitted:
    from pyoperon.sklearn import SymbolicRegressor

    model = SymbolicRegressor(
        allowed_symbols="add,sub,mul,div,constant,variable,square,sqrt,exp,log,sin,cos",
        objectives=["r2", "length"],
        optimizer_iterations=10,
        max_length=30,
        model_selection_criterion="bayesian_information_criterion",
        n_threads=2,
        random_state=0,
    ).fit(np.asfortranarray(X), y)
    names = [f"x{i}" for i in range(X.shape[1])]
    return lambda: sp.sympify(model.get_model_string(model.model_, 12, names))


METHODS = {"lawsmith": lawsmith, "beamfeat": beamfeat, "operon": operon}


def units_of(law: laws.Law) -> dict[str, object]:
    units = {f"x{i}": variable["unit"] for i, variable in enumerate(law.variables)}
    return {"units": units, "target_unit": law.target_unit}


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("laws", choices=sorted(path.stem for path in SETS.glob("*.json")))
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=["lawsmith"])
    parser.add_argument("--options", type=json.loads, default={}, help="lawsmith's arguments, as JSON")
    parser.add_argument("--rows", type=int, default=1000)
    parser.add_argument("--noise", type=float, default=0.001)
    parser.add_argument("--relative", action="store_true", help="noise in proportion to each y")
    parser.add_argument("--distractors", type=int, default=0, help="unrelated columns to append")
    parser.add_argument("--rescale", action="store_true", help="put every column and y in another unit")
    parser.add_argument("--units", action="store_true", help="give lawsmith the units (Feynman only)")
    parser.add_argument("--every", type=int, default=1, help="take every n-th law")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if args.units and args.rescale:
        parser.error("--rescale leaves the columns in no named unit, so it excludes --units")
    return args


def main() -> None:
    args = arguments()
    warnings.simplefilter("ignore")
    for method in args.methods:
        exact, seconds = 0, []
        for law in laws.load(SETS / f"{args.laws}.json")[:: args.every]:
            law = law.rescaled(args.seed) if args.rescale else law
            X, y = law.draw(args.rows, args.noise, args.seed, args.relative)
            X = np.hstack([X, np.random.default_rng(args.seed).uniform(1, 5, (args.rows, args.distractors))])
            options = args.options | (units_of(law) if args.units else {})
            start = time.perf_counter()
            equation = METHODS[method](X, y, **options)
            seconds.append(time.perf_counter() - start)
            verdict = laws.verdict(equation(), law)
            exact += verdict == "exact"
            if verdict != "exact" and method == "lawsmith":
                print(f"  {law.name:24} {verdict:18} {str(sp.N(equation(), 4))[:110]}", flush=True)
        times = (
            f"median {np.median(seconds):.3f} s, mean {np.mean(seconds):.3f} s, longest {max(seconds):.2f} s"
        )
        print(f"{method}: exact {exact}/{len(seconds)}, {times}", flush=True)


if __name__ == "__main__":
    main()
