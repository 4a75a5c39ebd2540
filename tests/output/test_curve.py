import numpy as np
import pytest
from matplotlib.figure import Figure

from lawsmith import BeamFeatRegressor

NOISE = np.random.default_rng(0).standard_normal(12)


def plotted(x, y):
    model = BeamFeatRegressor().fit(x[:, None], y)
    return model, model.plot_curve(x[:, None], y, Figure().subplots())


def test_the_points_the_curve_its_band_and_the_rivals_are_drawn():
    x = np.repeat([1.0, 2, 4, 7, 11, 16], 2)
    y = 83 * x / (3.1 + x) + 3 * NOISE
    model, ax = plotted(x, y)
    (curve, *rivals), (band, points) = ax.lines, ax.collections
    assert curve.get_label() == "Michaelis-Menten"
    np.testing.assert_allclose(curve.get_ydata(), model.predict(curve.get_xdata()[:, None]))
    assert sorted(points.get_offsets().tolist()) == sorted(np.column_stack([x, y]).tolist())
    assert band.get_paths()[0].contains_point((7, 83 * 7 / 10.1))
    assert len(rivals) == min(len(model.rivals_), 3) > 0
    assert (ax.get_xscale(), ax.get_yscale()) == ("linear", "linear")


def test_data_that_span_decades_get_log_axes():
    x = np.geomspace(0.01, 1e4, 12)
    ax = plotted(x, 9 * x**0.73 * np.exp(NOISE / 10))[1]
    assert (ax.get_xscale(), ax.get_yscale()) == ("log", "log")


def test_a_model_of_several_columns_is_refused(awkward):
    model, X, y = awkward
    with pytest.raises(ValueError, match="plot_effects"):
        model.plot_curve(X, y, Figure().subplots())
