import numpy as np
import pandas as pd
import pytest

from lawsmith.cli.main import main


@pytest.fixture
def lawsmith(tmp_path, monkeypatch, capsys):
    """Run a command in a scratch folder, for its exit code, its output and its messages."""

    def run(*arguments):
        try:
            code = main(list(map(str, arguments)))
        except SystemExit as stop:
            code = stop.code
        return code, *capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    return run


@pytest.fixture
def runs(tmp_path):
    """The table in runs.csv, where energy = 0.7*mass*speed^2."""
    rng = np.random.default_rng(0)
    mass, speed, height = rng.uniform(1, 5, (3, 120))
    energy = 0.7 * mass * speed**2 * rng.normal(1, 0.002, 120)
    frame = pd.DataFrame(
        {"mass [kg]": mass, "speed [m/s]": speed, "height [m]": height, "energy [J]": energy}
    )
    frame.to_csv(tmp_path / "runs.csv", index=False)
    return frame
