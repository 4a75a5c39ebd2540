"""How often each ranking and each sampler names the true model of a screening experiment.

python benches/doe_rankings.py rankings --trials 1000
python benches/doe_rankings.py samplers --trials 1000
python benches/doe_rankings.py designs --trials 500
python benches/doe_rankings.py designs --trials 20 --method pyoptex   # in an environment with pyoptex
python benches/doe_rankings.py probabilities --trials 1000
"""

from __future__ import annotations

import argparse
import warnings
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import screening
from scipy import stats
from screening import Effect

OUTCOMES = ["correct", "underfitted", "overfitted", "wrong"]
Trial = tuple[set[Effect], np.ndarray]


class Study(NamedTuple):
    """A design, and random weak-heredity models whose coefficients are log-uniform, under unit noise."""

    design: pd.DataFrame
    order: str
    most_effects: int
    coefficients: tuple[float, float]

    def draw(self, trial: int, signal: float) -> Trial:
        rng, factors = np.random.default_rng([1, trial]), range(self.design.shape[1])
        size = int(rng.integers(1, self.most_effects + 1))
        mains = rng.choice(factors, rng.integers(1, size + 1), replace=False).tolist()
        allowed = [pair for pair in combinations(factors, 2) if set(pair) & set(mains)]
        allowed += [(main, main) for main in mains if self.order == "quad"]
        effects = [(main,) for main in mains]
        effects += [allowed[i] for i in rng.choice(len(allowed), size - len(mains), replace=False)]
        slopes = np.exp(rng.uniform(*np.log(self.coefficients), size)) * rng.choice([-signal, signal], size)
        y = columns(self.design, effects) @ slopes + rng.standard_normal(len(self.design))
        return set(effects) if signal else set(), y


def paley(prime: int) -> np.ndarray:
    """The circulant of quadratic characters, from which both kinds of design are built."""
    squares = {value**2 % prime for value in range(1, prime)}
    characters = [0, *(1 if value in squares else -1 for value in range(1, prime))]
    return np.array([np.roll(characters, shift) for shift in range(prime)], dtype=float)


def named(runs: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(runs, columns=[chr(ord("A") + j) for j in range(runs.shape[1])])


def plackett_burman(runs: int) -> pd.DataFrame:
    return named(np.vstack([paley(runs - 1) + np.eye(runs - 1), -np.ones(runs - 1)]))


def definitive_screening(factors: int) -> pd.DataFrame:
    ones = np.ones((1, factors - 1))
    conference = np.block([[0, ones], [-ones.T, paley(factors - 1)]])
    return named(np.vstack([conference, -conference, np.zeros(factors)]))


STUDIES = {
    "Plackett-Burman, 20 runs": Study(plackett_burman(20), "tfi", 6, (0.75, 3)),
    "definitive screening, 17 runs": Study(definitive_screening(8), "quad", 5, (1.5, 6)),
    "Plackett-Burman, 12 runs": Study(screening.DESIGN, "tfi", 4, (1, 20)),
}


def columns(design: pd.DataFrame, effects: Iterable[Effect]) -> np.ndarray:
    return np.column_stack([design.to_numpy()[:, effect].prod(axis=1) for effect in effects])


def fit(design: pd.DataFrame, order: str, y: np.ndarray, method: str = "lawsmith", **options: Any) -> Any:
    """A fitted regressor of either library, and the effect of each column."""
    orders = dict.fromkeys(design, order)
    if method == "pyoptex":
        from pyoptex.analysis import SamsRegressor
        from pyoptex.utils import Factor
        from pyoptex.utils import model as doe

        options = {"model_size": len(y) // 3 + 4, "skipn": 2000, "entropy_model_order": orders, "tqdm": False}
    else:
        from lawsmith import doe
        from lawsmith.doe import Factor, SamsRegressor

    factors, model = [Factor(name) for name in design], doe.partial_rsm_names(orders)
    options |= {"dependencies": doe.order_dependencies(model, factors), "forced_model": np.array([0])}
    regressor = SamsRegressor(factors, doe.model2Y2X(model, factors), mode="weak", **options)
    effects = [tuple(np.repeat(range(len(row)), row).tolist()) for row in model.to_numpy(int)]
    return regressor.fit(design.copy(), pd.Series(y)), effects


def sams(
    trial: Trial, design: pd.DataFrame = screening.DESIGN, order: str = "tfi", **options: Any
) -> set[Effect]:
    regressor, effects = fit(design, order, trial[1], **options)
    return {effects[term] for term in regressor.models_[0]} - {()}


def oracle(trial: Trial) -> set[Effect]:
    """The true effects that are significant at 5% when the true model is fitted."""
    effects, y = sorted(trial[0]), trial[1]
    X = columns(screening.DESIGN, [(), *effects])
    slopes, (rss,), *_ = np.linalg.lstsq(X, y, rcond=None)
    df = len(y) - X.shape[1]
    t = np.abs(slopes) / np.sqrt(rss / df * np.linalg.inv(X.T @ X).diagonal())
    return {effect for effect, value in zip(effects, t[1:], strict=True) if value > stats.t.isf(0.025, df)}


def aicc(trial: Trial) -> set[Effect]:
    """The best by AICc of the best-fitting hereditary models of one to seven effects."""
    runs, scores = len(trial[1]), {}
    for size in range(1, 8):
        regressor, effects = fit(screening.DESIGN, "tfi", trial[1], model_size=size + 1, nb_models=5000)
        raster, parameters = regressor.raster_, size + 2
        rss = (1 - raster.adjusted_r2[0]) * (runs - size - 1)
        model = frozenset(effects[1 + position] for position in raster.effects[0])
        scores[model] = runs * np.log(rss) + 2 * parameters * runs / (runs - parameters - 1)
    return set(min(scores, key=scores.__getitem__))


def print_table(header: list[str], rows: Iterable[list[str]]) -> None:
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(row) + " |", flush=True)


def outcomes(methods: dict[str, Callable[[Trial], set[Effect]]], count: int) -> None:
    trials = [screening.draw(trial) for trial in range(count)]

    def row(name: str) -> list[str]:
        found = [(methods[name](trial), trial[0]) for trial in trials]
        tally = Counter(screening.outcome(*pair) for pair in found)
        near = sum(len(chosen ^ truth) <= 1 for chosen, truth in found)
        return [name, *(f"{hits / count:.1%}" for hits in [*(tally[kind] for kind in OUTCOMES), near])]

    print_table(["method", *OUTCOMES, "at most one effect off"], map(row, methods))


def designs(count: int, method: str) -> None:
    rankings = ["posterior", "entropy"] if method == "lawsmith" else ["entropy"]

    def correct(study: Study, ranking: str, signal: float) -> str:
        trials = [study.draw(trial, signal) for trial in range(count)]
        select = partial(sams, design=study.design, order=study.order, method=method, ranking=ranking)
        return f"{np.mean([select(trial) == trial[0] for trial in trials]):.1%}"

    # Entropy never answers that nothing is active, so only the posterior is tried on noise.
    cases = [(ranking, 1.0) for ranking in rankings] + [("posterior", 0.0)] * (method == "lawsmith")
    header = [f"{method}, {ranking}" if signal else "pure noise: names nothing" for ranking, signal in cases]
    rows = ([name, *(correct(study, *case) for case in cases)] for name, study in STUDIES.items())
    print_table(["design", *header], rows)


def probabilities(count: int) -> None:
    """Whether effects given a probability are active that often. One experiment in five is noise."""
    stated, active = [], []
    for trial in range(count):
        signal = float(trial % 5 > 0)
        truth, y = screening.draw(trial, signal=signal)
        regressor, effects = fit(screening.DESIGN, "tfi", y)
        stated += regressor.effect_probabilities_[list(regressor.effects_.names[1:])].tolist()
        active += [signal > 0 and effect in truth for effect in effects[1:]]
    bands = pd.cut(stated, [0, 0.05, 0.25, 0.5, 0.75, 0.95, 1])
    groups = pd.DataFrame({"stated": stated, "active": active}).groupby(bands, observed=True)
    rows = ([str(band), str(len(own)), *(f"{mean:.3f}" for mean in own.mean())] for band, own in groups)
    print_table(["probability", "effects", "mean stated", "share active"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table", choices=["rankings", "samplers", "designs", "probabilities"])
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--method", choices=["lawsmith", "pyoptex"], default="lawsmith")
    args = parser.parse_args()
    warnings.simplefilter("ignore")

    entropy = partial(sams, ranking="entropy")
    if args.table == "rankings":
        outcomes({"oracle": oracle, "AICc": aicc, "entropy": entropy, "posterior": sams}, args.trials)
    elif args.table == "samplers":
        from lawsmith import doe

        names = ["onebyone", "mcmc", "random"]
        samplers = {
            name: partial(sams, entropy_sampler=getattr(doe, f"sample_model_dep_{name}")) for name in names
        }
        outcomes({"exact": entropy, **samplers}, args.trials)
    elif args.table == "designs":
        designs(args.trials, args.method)
    else:
        probabilities(args.trials)


if __name__ == "__main__":
    main()
