from itertools import product

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def screening():
    """A 12-run Plackett-Burman design in which A, C and A:F are active."""
    generator = [1, 1, -1, 1, 1, 1, -1, -1, -1, 1, -1]
    rows = [*(np.roll(generator, shift) for shift in range(11)), [-1] * 11]
    runs = pd.DataFrame(rows, columns=list("ABCDEFGHIJK"))
    noise = np.random.default_rng(0).normal(size=12)
    return runs, 50 + 4 * runs.A - 3 * runs.C + 3 * runs.A * runs.F + 0.5 * noise


@pytest.fixture
def factorial():
    """A full two-level factorial in the given number of factors."""
    return lambda count: pd.DataFrame(product([-1, 1], repeat=count), columns=list("ABCDEFGH"[:count]))


@pytest.fixture
def split_plot():
    """Twelve whole plots in natural units, in which oven, coat and oven:time are active."""
    ovens, settings = ["north", "east", "south"] * 4, product(["wax", "oil"], [10.0, 15.0, 20.0])
    rows = [(plot, oven, *inner) for (plot, oven), inner in product(enumerate(ovens), settings)]
    runs = pd.DataFrame(rows, columns=["plot", "oven", "coat", "time"])
    rng, oven = np.random.default_rng(2), runs.oven.map({"north": -1.0, "east": 0.0, "south": 1.0})
    mean = 100 + 9 * oven + 4 * (runs.coat == "wax") + 0.6 * oven * (runs.time - 15)
    return runs, (mean + 2 * rng.normal(size=12)[runs["plot"]] + rng.normal(size=len(runs))).rename("gloss")


@pytest.fixture
def experiment(shared):
    def read(name):
        table = pd.read_csv(shared / "experiments" / f"{name}.csv")
        return table.drop(columns="y"), table.y

    return read
