import matplotlib
import numpy as np
import pandas as pd
import pytest

from lawsmith import BeamFeatRegressor

matplotlib.use("Agg")


@pytest.fixture(scope="session")
def awkward():
    """A model and its table, whose names would break whatever took them for markup."""
    rng = np.random.default_rng(0)
    cost, rate = rng.uniform(1, 5, (2, 150))
    site = rng.choice(["north", '</td>"$'], 150)
    X = pd.DataFrame(
        {"$a_$ 質量": cost, "<script>alert(1)</script>": rate, "site": site, "idle": rng.random(150)}
    )
    y = pd.Series(2.7 * cost * rate + 9.3 * (site == "north") + rng.normal(0, 0.1, 150), name="<b>y</b> & co")
    return BeamFeatRegressor().fit(X, y), X, y
