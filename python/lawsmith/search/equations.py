"""The equation beam: the search for a whole law, with its constants."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import starmap
from typing import NamedTuple

import numpy as np

from lawsmith import _core
from lawsmith.expression.numeric import as_vector
from lawsmith.expression.tree import Sum
from lawsmith.search.limits import Limits


class Found(NamedTuple):
    expression: Sum
    #: The nats that its parts take to describe.
    cost: float
    #: Its description length in nats, less that of the best constant: negative is better than nothing.
    length: float


class EquationSearch(NamedTuple):
    #: By rising cost, each better than all before it.
    front: list[Found]
    #: The best equation and its closest rivals.
    ranked: list[Found]
    timed_out: bool
    #: Whether the best equation is short or precise enough that a longer approximation is not worth trying.
    lawlike: bool
    #: The work done, in expansions of an equation of middling size.
    work: float


def search_equations(
    X: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray | None = None,
    *,
    limits: Limits,
    pieces: Sequence[Sum] = (),
    guesses: Sequence[Sum] = (),
    intercept: bool | None = None,
    effort: float = 1.0,
    max_time: float | None = None,
    seed: int = 0,
    threads: int = 1,
    progress: Callable[[Sum], None] | None = None,
) -> EquationSearch:
    """Search finite rows for the equation of the shortest description length.

    `pieces` are the feature beam's survivors, best first. `intercept=False` bars an intercept, and
    otherwise one is kept when it pays. `progress` hears the best equation so far, many times a second.
    """
    options: dict[str, object] = {
        "limits": limits,
        "pieces": list(pieces),
        "guesses": list(guesses),
        "intercept": intercept,
        "effort": effort,
        "max_time": max_time,
        "seed": seed,
        "threads": threads,
        "progress": progress,
    }
    weights = None if weights is None else as_vector(weights)
    front, ranked, timed_out, lawlike, work = _core.search_equations(X, as_vector(y), weights, options)
    return EquationSearch(list(starmap(Found, front)), list(starmap(Found, ranked)), timed_out, lawlike, work)
