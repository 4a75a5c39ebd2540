"""The space of hereditary models, and random draws from it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from numbers import Integral
from typing import Any

import numpy as np

from lawsmith import _core
from lawsmith._runtime import RandomState, seed_from
from lawsmith.doe.effects import Effects
from lawsmith.doe.model import check_columns

# A hundred times the usual number of simulated or sampled models.
MAX_MODELS = 1_000_000
# Effects in one model, beyond the forced ones. Screening designs support a few dozen.
MAX_SIZE = 100


@dataclass(frozen=True)
class Space:
    """The effects that a model is free to hold, numbered for the core so that parents come first."""

    #: The effects that every model holds, and the others in the core's order.
    forced: list[int]
    free: list[int]
    #: For each free effect, the positions in `free` of the parents that it may need.
    parents: list[list[int]]
    mode: str | None

    def effects(self, positions: Iterable[int]) -> list[int]:
        """The whole model that holds the free effects at `positions`."""
        return sorted([*self.forced, *(self.free[position] for position in positions)])


def check_count(name: str, value: Any, least: int, most: int) -> int:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise ValueError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}.")
    return int(value)


def check_mode(mode: str | None) -> None:
    if mode not in (None, "weak", "strong"):
        raise ValueError(f"mode must be 'weak', 'strong' or None for no heredity, not {mode!r}.")


def parents_of(effects: Effects, dependencies: Any) -> list[list[int]]:
    """Each effect's parents, from a matrix over the columns or else from the effects themselves."""
    if dependencies is None:
        return [list(parents) for parents in effects.parents]
    matrix, width = np.asarray(dependencies, dtype=bool), len(effects.labels) - effects.appended
    if matrix.shape != (width, width):
        raise ValueError(
            f"dependencies has shape {matrix.shape}, but Y2X gives {width} columns. "
            "Make both from the same model and factors, or leave dependencies out."
        )
    parents: list[set[int]] = [set() for _ in effects.names]
    for child, parent in np.argwhere(matrix).tolist():
        parents[effects.owners[child]].add(effects.owners[parent])
    intercept = effects.owners[effects.intercept]
    return [sorted(own - {effect, intercept}) for effect, own in enumerate(parents)]


def space_of(parents: Sequence[Sequence[int]], forced: Iterable[int], mode: str | None) -> Space:
    check_mode(mode)
    held = set(forced)
    needs = {
        effect: [] if mode == "weak" and held.intersection(own) else [p for p in own if p not in held]
        for effect, own in enumerate(parents)
        if effect not in held
    }
    free = list(needs)
    if any(parent >= effect for effect, own in needs.items() for parent in own):
        try:
            free = list(TopologicalSorter(needs).static_order())
        except CycleError as error:
            raise ValueError(f"The dependencies go round in a circle: effects {error.args[1]}.") from None
    position = {effect: index for index, effect in enumerate(free)}
    return Space(sorted(held), free, [sorted(position[p] for p in needs[effect]) for effect in free], mode)


@dataclass(frozen=True)
class Sampler:
    """Draws random hereditary models, as an array of `n_samples` rows of `size` terms in rising order.

    `dep[i, j]` says that term i depends on term j, `forced` lists the terms that every model holds and
    that count towards `size`, and `mode` is "weak", "strong" or None.
    """

    #: "onebyone" adds a random term from those that may enter, until the model is full.
    #: "mcmc" swaps terms in a Markov chain, which makes every hereditary model equally likely.
    #: "random" picks any term, and adds the parents that it lacks.
    method: str

    def __call__(
        self,
        dep: Any,
        size: int,
        n_samples: int = 1,
        forced: Any = None,
        mode: str | None = None,
        random_state: RandomState = None,
    ) -> np.ndarray:
        matrix = np.asarray(dep, dtype=bool)
        if matrix.ndim != 2 or len(matrix) != matrix.shape[1]:
            raise ValueError(f"dep must be a square matrix, not one of shape {matrix.shape}.")
        check_columns(len(matrix))
        held = [
            check_count("A forced term", t, 0, len(matrix) - 1) for t in (() if forced is None else forced)
        ]
        space = space_of([np.flatnonzero(row).tolist() for row in matrix], held, mode)
        least = len(space.forced)
        free = check_count("size", size, least, min(len(matrix), least + MAX_SIZE)) - least
        count = check_count("n_samples", n_samples, 1, MAX_MODELS)
        drawn = _core.doe_sample(space, self.method, free, count, seed_from(random_state)).reshape(
            count, free
        )
        models = np.hstack([np.tile(space.forced, (count, 1)), np.array(space.free)[drawn]])
        return np.sort(models.astype(np.int64), axis=1)


sample_model_dep_onebyone = Sampler("onebyone")
sample_model_dep_mcmc = Sampler("mcmc")
sample_model_dep_random = Sampler("random")
