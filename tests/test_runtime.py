import multiprocessing
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from joblib import Parallel, cpu_count, delayed

from lawsmith import BeamFeatRegressor
from lawsmith._runtime import thread_count

X = np.random.default_rng(0).uniform(1, 5, (300, 3))
LAWS = {"x0*x1": X[:, 0] * X[:, 1], "x0/x2": X[:, 0] / X[:, 2], "x1*sin(x2)": X[:, 1] * np.sin(X[:, 2])}


def found(law):
    return BeamFeatRegressor(n_jobs=2).fit(X, LAWS[law]).equation()


def test_fits_from_several_threads_at_once_are_right():
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(found, [*LAWS] * 4)) == [f"y = {law}" for law in LAWS] * 4


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_can_fit_after_its_parent():
    assert found("x0*x1") == "y = x0*x1"
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(found, ["x0/x2"]).get(timeout=60) == "y = x0/x2"


def test_ctrl_c_stops_a_long_fit_and_the_next_is_right(ctrl_c):
    model = BeamFeatRegressor(effort=1000)
    ctrl_c()
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, X[:, 0] % 1 + X[:, 1] % 1)
    assert model.set_params(effort=1).fit(X, LAWS["x0*x1"]).equation() == "y = x0*x1"


def test_joblib_workers_share_the_cores(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)  # a local Dask cluster leaves it set
    threads = Parallel(n_jobs=-1)(delayed(thread_count)(None) for _ in range(2))
    assert threads == [1, 1]
    assert thread_count(None) == cpu_count()


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory and time with setrlimit")
def test_input_past_each_limit_is_refused_under_a_cap_on_memory_and_time():
    program = """
import resource
import numpy as np
from lawsmith import BeamFeatRegressor, BeamSearch
from lawsmith.doe import SamsRegressor

resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
rng = np.random.default_rng(0)
X, y = rng.uniform(1, 5, (30, 3)), rng.normal(size=30)
for attempt in (
    lambda: BeamFeatRegressor().fit(np.broadcast_to(X[:, :1], (30, 10**8)), y),
    lambda: BeamFeatRegressor(max_depth=10**6).fit(X, y),
    lambda: BeamFeatRegressor(beam_width=10**9).fit(X, y),
    lambda: BeamFeatRegressor(guesses=["sin(" * 10**5 + "x0" + ")" * 10**5]).fit(X, y),
    lambda: BeamSearch(max_depth=99).run(X, y),
    lambda: SamsRegressor(nb_models=10**12).fit(X, y),
    lambda: SamsRegressor().fit(rng.choice([-1, 1], (30, 5000)), y),
):
    try:
        attempt()
    except ValueError as error:
        print(error)
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    messages = run.stdout.splitlines()
    assert len(messages) == 7, messages
    assert all(len(message) < 400 and any(map(str.isdigit, message)) for message in messages), messages
