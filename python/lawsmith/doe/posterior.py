"""The posterior probabilities of models, with any unknown variance ratios integrated out."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from lawsmith import _core
from lawsmith.doe.gram import Experiment, Gram
from lawsmith.doe.heredity import MAX_SIZE, Space

# The logarithms of the variance ratios that are integrated over. A ratio below these is as good as zero.
LOWEST_LOG_RATIO, HIGHEST_LOG_RATIO = -4.0, 20.0
# The lattice of ratios spreads from each point that is within this many nats of the best.
LATTICE_DEPTH = 4.0
MAX_LATTICE = 120
# A model this many nats behind the best at a point of the lattice is forgotten there.
FORGOTTEN = 16.0
# Weights are rounded so that aliased models tie exactly, and the one with the earlier effects wins.
TIE_DECIMALS = 6


class Posterior(NamedTuple):
    #: A row of flags over the free effects for each model, and the logarithm of its probability.
    members: np.ndarray
    log_probabilities: np.ndarray

    def effect_probabilities(self) -> np.ndarray:
        return np.minimum(np.exp(self.log_probabilities) @ self.members, 1.0)

    def best(self, count: int) -> list[list[int]]:
        weights = self.log_probabilities.round(TIE_DECIMALS)
        rows = np.flatnonzero(weights >= np.sort(weights)[-count:][0])
        ranked = sorted((-weights[row], np.flatnonzero(self.members[row]).tolist()) for row in rows)
        return [model for _, model in ranked[:count]]

    def probabilities_of(self, models: list[list[int]]) -> np.ndarray:
        wanted = np.zeros((len(models), self.members.shape[1]), dtype=bool)
        for row, model in zip(wanted, models, strict=True):
            row[model] = True
        same = _keys(wanted)[:, None] == _keys(self.members)
        return same @ np.exp(self.log_probabilities)


def _keys(members: np.ndarray) -> np.ndarray:
    packed = np.packbits(members, axis=1)
    return packed.view(f"S{packed.shape[1]}")[:, 0]


@dataclass(frozen=True)
class Search:
    space: Space
    #: The most free effects in a model, if the user limits them.
    largest: int | None
    threads: int

    def _weigh(self, gram: Gram, seeds: list[list[int]]) -> tuple[np.ndarray, np.ndarray]:
        flags, weights = _core.doe_posterior(self.space, gram, seeds, self.largest or MAX_SIZE, self.threads)
        members = flags.reshape(len(weights), -1)
        if self.largest is None and members[weights.argmax()].sum() == MAX_SIZE < members.shape[1]:
            raise ValueError(
                f"{MAX_SIZE} or more effects are active, which is the limit. Use PValueDropRegressor."
            )
        return members, weights

    def given(self, gram: Gram, seeds: list[list[int]]) -> Posterior:
        """The posterior for known variance ratios. The search passes through the `seeds`."""
        members, weights = self._weigh(gram, seeds)
        return Posterior(members, weights - np.logaddexp.reduce(weights))

    def integrated(self, experiment: Experiment, groups: np.ndarray) -> Posterior:
        """The posterior summed over a lattice of log ratios, which grows towards its mass."""
        # About two standard errors of a log variance, which is close enough for the trapezoid rule.
        steps = np.clip(2 * np.sqrt(2 / (groups.max(axis=1) + 1)), 0.3, 1.0)
        lowest, highest = np.round(LOWEST_LOG_RATIO / steps), np.round(HIGHEST_LOG_RATIO / steps)
        masses: dict[tuple[int, ...], float] = {}
        found = []

        def visit(point: np.ndarray) -> None:
            if tuple(point) in masses or (point < lowest).any() or (point > highest).any():
                return
            ratios = np.exp(point * steps)
            gram = experiment.gram(ratios)
            members, weights = self._weigh(gram, [])
            # Each ratio of standard deviations is half-Cauchy. The lowest point stands for all below it.
            widths = np.where(point == lowest, 2 + steps / 2, steps)
            weights += gram.log_likelihood + np.log(widths * np.sqrt(ratios) / (1 + ratios)).sum()
            masses[tuple(point)] = logsumexp(weights)
            kept = weights > weights.max() - FORGOTTEN
            found.append((members[kept], weights[kept]))

        # Whole-plot effects and whole-plot variance explain the same thing, so there may be a mode for each.
        for log_ratio in (-2, 0, 3):
            visit(np.round(log_ratio / steps))
        spread: set[tuple[int, ...]] = set()
        while len(masses) < MAX_LATTICE and len(spread) < len(masses):
            point = max((point for point in masses if point not in spread), key=masses.__getitem__)
            if masses[point] < max(masses.values()) - LATTICE_DEPTH:
                break
            spread.add(point)
            for move in np.vstack([np.eye(len(steps)), -np.eye(len(steps))]):
                visit(point + move)

        members, weights = (np.concatenate(parts) for parts in zip(*found, strict=True))
        _, first, same = np.unique(_keys(members), return_index=True, return_inverse=True)
        totals = np.full(len(first), -np.inf)
        np.logaddexp.at(totals, same, weights)
        return Posterior(members[first], totals - logsumexp(totals))
