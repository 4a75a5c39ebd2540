"""How often an inert whole-plot factor is called active.

python benches/doe_split_plot.py --trials 4000
"""

from __future__ import annotations

import argparse

import numpy as np
import pandas as pd
from doe_rankings import print_table

from lawsmith.doe import Factor, SamsRegressor, SimpleRegressor

FACTORS = [Factor("whole"), Factor("sub")]
# Whole plots, runs left out at random, and the whole plots' variance over the residual variance.
CASES = [(6, 0, 0), (6, 0, 0.25), (6, 0, 1), (6, 0, 10), (8, 5, 1)]


def row(plots: int, lost: int, ratio: float, trials: int) -> list[str]:
    plot = np.repeat(range(plots), 4)
    runs = pd.DataFrame({"plot": plot, "whole": plot % 2 * 2 - 1, "sub": np.tile([-1, 1], 2 * plots)})
    rng, significant, selected = np.random.default_rng(0), [], []
    for trial in range(trials):
        y = runs["sub"] + np.sqrt(ratio) * rng.standard_normal(plots)[plot] + rng.standard_normal(len(plot))
        y[rng.choice(len(y), lost, replace=False)] = np.nan
        significant.append(SimpleRegressor(FACTORS, None, ["plot"]).fit(runs, y).fit_.pvalues[1] < 0.05)
        if trial % 10 == 0:
            selected.append("whole" in SamsRegressor(FACTORS, None, ["plot"]).fit(runs, y).active_effects_)
    return [str(plots), str(lost), f"{ratio:g}", f"{np.mean(significant):.1%}", f"{np.mean(selected):.0%}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--trials", type=int, default=4000, help="SAMS runs on every tenth")
    trials = parser.parse_args().trials
    header = ["whole plots of 4", "runs lost", "variance ratio", "p below 0.05", "in SAMS's best model"]
    print_table(header, (row(*case, trials) for case in CASES))


if __name__ == "__main__":
    main()
