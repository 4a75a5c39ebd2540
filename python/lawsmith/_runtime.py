"""How work is run: the thread count, the seed, and numpy's warnings."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import cache
from numbers import Integral
from typing import Any, TypeVar

import joblib
import numpy as np
from sklearn.utils import check_random_state

RandomState = int | np.random.RandomState | None

_Function = TypeVar("_Function", bound=Callable[..., Any])

_cores = cache(joblib.cpu_count)


def thread_count(n_jobs: int | None) -> int:
    """Threads for `n_jobs`: None and -1 mean every core, -2 all but one, and so on.

    joblib and Dask share the cores among their workers through `OMP_NUM_THREADS`, so "every core" honours it.
    """
    if n_jobs is None:
        n_jobs = -1
    if not isinstance(n_jobs, int | Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be a non-zero integer or None, not {n_jobs!r}; -1 uses every core.")
    if n_jobs > 0:
        return min(int(n_jobs), _cores())
    cap = os.environ.get("OMP_NUM_THREADS", "")
    cores = min(int(cap), _cores()) if cap.isdecimal() else _cores()
    return max(1, cores + 1 + int(n_jobs))


def seed_from(random_state: RandomState) -> int:
    """One seed from anything that scikit-learn accepts as a `random_state`."""
    if isinstance(random_state, Integral) and 0 <= random_state < 2**32:
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31))


def quietly(function: _Function) -> _Function:
    """For a function whose constants may have run off towards an overflow, which its results then show."""
    return np.errstate(over="ignore", invalid="ignore", divide="ignore")(function)
