"""How surprising a submodel's frequency among the good models is."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import rel_entr

from lawsmith import _core
from lawsmith.doe.heredity import Sampler, Space, sample_model_dep_onebyone


@dataclass(frozen=True)
class Chance:
    """How often a submodel occurs among random hereditary models of `size` free effects."""

    space: Space
    size: int
    #: None counts exactly, and falls back on sampling one by one if the space is too irregular.
    sampler: Callable[..., Any] | None
    samples: int
    seed: int

    def frequencies(self, submodels: list[list[int]]) -> tuple[np.ndarray, bool]:
        """The frequencies, and whether they are exact."""
        if (
            self.sampler is None
            and (shares := _core.doe_shares(self.space, self.size, submodels)) is not None
        ):
            return np.array(shares), True
        models = self._draw(self.sampler or sample_model_dep_onebyone)
        counts = [np.count_nonzero(np.isin(models, own).sum(axis=1) == len(own)) for own in submodels]
        # Half a count either way keeps an unseen submodel from seeming impossible.
        sampled = (np.array(counts) + 0.5) / (len(models) + 1)
        return np.where([len(own) > 0 for own in submodels], sampled, 1.0), False

    def _draw(self, sampler: Callable[..., Any]) -> np.ndarray:
        space = self.space
        if isinstance(sampler, Sampler):
            return _core.doe_sample(space, sampler.method, self.size, self.samples, self.seed).reshape(
                -1, self.size
            )
        # A sampler of the user's sees the intercept as term 0, and the free effects after it.
        dependencies = np.zeros((len(space.free) + 1,) * 2, dtype=bool)
        for position, parents in enumerate(space.parents, start=1):
            dependencies[position, [parent + 1 for parent in parents] or 0] = True
        models = np.asarray(sampler(dependencies, self.size + 1, self.samples, np.array([0]), space.mode))
        if models.shape != (shape := (self.samples, self.size + 1)):
            raise ValueError(f"entropy_sampler must give an array of shape {shape}, not {models.shape}.")
        return models - 1


def entropy(observed: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """The divergence in bits of one frequency from the other."""
    expected = np.clip(expected, np.finfo(float).tiny, 1 - np.finfo(float).epsneg)
    bits = (rel_entr(observed, expected) + rel_entr(1 - observed, 1 - expected)) / np.log(2)
    return np.maximum(bits, 0.0)
