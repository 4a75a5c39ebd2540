import subprocess
import sys

import pytest

import lawsmith

HEAVY = {"sympy", "pint", "matplotlib", "dask", "python_calamine", "sklearn.metrics", "sklearn.linear_model"}


def test_importing_everything_loads_no_heavy_library():
    script = "import sys, lawsmith.doe; from lawsmith import *; print(*sys.modules)"
    assert not HEAVY.intersection(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_every_listed_name_exists_and_no_other():
    assert {"BeamFeatRegressor", "load", "doe"} <= set(dir(lawsmith))
    assert all(hasattr(lawsmith, name) for name in dir(lawsmith))
    with pytest.raises(AttributeError, match="no attribute 'BeamFeatRegresor'"):
        _ = lawsmith.BeamFeatRegresor
