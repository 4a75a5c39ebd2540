import subprocess
import sys

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

from lawsmith.doe import MultiRegressionMixin, SamsRegressor


def names(labels):
    return [label.get_text() for label in labels]


def test_the_raster_colours_the_active_effects_by_their_sign(screening):
    ax = Figure().add_subplot()
    assert SamsRegressor(nb_models=1000, ncluster=2).fit(*screening).plot_selection(ax=ax) is ax
    means = dict(zip(names(ax.get_xticklabels()), ax.images[0].get_array().mean(axis=0), strict=True))
    assert {name: np.sign(mean) for name, mean in means.items() if abs(mean) > 0.2} == {
        "A": 1,
        "C": -1,
        "A:F": 1,
    }
    assert len(ax.lines) == 1


def test_bars_show_probabilities_and_names_stay_text(screening):
    matplotlib.use("Agg")
    runs, y = screening
    model = SamsRegressor().fit(runs.rename(columns={"A": r"$\cost$"}), y)
    ax = model.plot_effects(4)
    ax.figure.canvas.draw()
    pyplot.close(ax.figure)
    assert r"$\cost$:F" in names(ax.get_yticklabels())
    assert [bar.get_width() for bar in ax.patches] == pytest.approx(model.effect_probabilities_[:4].tolist())
    ranking = MultiRegressionMixin.plot_selection(model, 3, ax=Figure().add_subplot())
    assert [bar.get_width() for bar in ranking.patches] == pytest.approx(model.probabilities_[:3])


def test_matplotlib_is_not_imported_until_something_is_drawn():
    code = "import sys, lawsmith.doe; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
