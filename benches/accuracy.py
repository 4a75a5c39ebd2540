"""Held-out accuracy and fitting time on real tables, whose last column is the target.

python benches/accuracy.py TABLE.csv ... [--methods lawsmith linear boosting beamfeat]
"""

import argparse
import importlib
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.model_selection import GroupShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

METHODS = ["lawsmith", "linear", "boosting", "beamfeat"]


def estimator(method, classify):
    if method == "linear":
        return make_pipeline(
            StandardScaler(), LogisticRegression() if classify else RidgeCV(np.logspace(-4, 4))
        )
    if method == "boosting":
        return HistGradientBoostingClassifier() if classify else HistGradientBoostingRegressor()
    package = importlib.import_module(method)
    return (package.BeamFeatClassifier if classify else package.BeamFeatRegressor)(n_jobs=-1)


def measure(table, method, splits):
    """A record for each 75/25 split. Duplicate rows stay on one side."""
    X, y = table.iloc[:, :-1], table.iloc[:, -1].to_numpy()
    classify = y.dtype.kind not in "iuf" or len(np.unique(y)) == 2
    if method != "lawsmith":
        X = pd.get_dummies(X, drop_first=True).to_numpy(float)
    groups = pd.util.hash_pandas_object(table, index=False)
    for train, test in GroupShuffleSplit(splits, test_size=0.25, random_state=0).split(X, groups=groups):
        model = estimator(method, classify)
        start = time.perf_counter()
        model.fit(X.take(train, axis=0), y[train] if classify else y[train].astype(float))
        seconds = time.perf_counter() - start
        try:
            score = model.score(X.take(test, axis=0), y[test])
        except ValueError:  # a prediction was not finite
            score = -np.inf
        yield {"task": "accuracy" if classify else "R²", "method": method, "score": score, "seconds": seconds}


def print_row(label, cells, form):
    print(f"| {label} | {' | '.join(format(cell, form) for cell in cells)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, nargs="+")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--splits", type=int, default=5)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    fits = pd.DataFrame(
        record | {"table": path.stem}
        for path in args.tables
        for method in args.methods
        for record in measure(pd.read_csv(path), method, args.splits)
    )
    print_row("table", args.methods, "")
    print("|---" * (len(args.methods) + 1) + "|")
    for task, part in fits.assign(score=fits.score.clip(lower=0)).groupby("task"):
        means = part.pivot_table("score", "table", "method")[args.methods]
        for name, scores in means.iterrows():
            print_row(name, scores, ".3f")
        print_row(f"**mean {task}**", means.mean(), ".3f")
    by_method = (
        fits.assign(blown=fits.score < 0).groupby("method")[["blown", "seconds"]].sum().loc[args.methods]
    )
    print_row("fits below zero", by_method.blown, "d")
    print_row("seconds to fit each table once", by_method.seconds / args.splits, ".1f")


if __name__ == "__main__":
    main()
