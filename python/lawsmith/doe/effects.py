"""What the columns of a model matrix mean: their names, and which of them form one effect."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lawsmith.doe.factors import Factor, owners
from lawsmith.doe.model import MAX_DEGREE, Monomial, Polynomial, check_columns, nearest_divisors

Y2X = Callable[[np.ndarray], Any]

INTERCEPT = "Intercept"
# Runs on which a custom function is probed: enough to show every factor that a column reads.
PROBED_RUNS = 64


@dataclass(frozen=True)
class Effects:
    """The candidate effects. The columns of one effect enter and leave a model together."""

    #: For each effect: its name, its columns and its parent effects.
    names: tuple[str, ...]
    columns: tuple[tuple[int, ...], ...]
    parents: tuple[tuple[int, ...], ...]
    #: For each column: its name, its effect, and the coded columns whose product it is, if it is one.
    labels: tuple[str, ...]
    owners: tuple[int, ...]
    monomials: tuple[Monomial | None, ...]
    #: The column of ones, and whether it was appended to what `Y2X` gives.
    intercept: int
    appended: bool

    def columns_of(self, effects: Iterable[int]) -> np.ndarray:
        return np.array(
            sorted(column for effect in effects for column in self.columns[effect]), dtype=np.int64
        )

    def effects_of(self, columns: Iterable[int]) -> list[int]:
        return sorted({self.owners[column] for column in columns})

    def names_of(self, columns: Iterable[int]) -> tuple[str, ...]:
        """The effects that the columns belong to, without the intercept."""
        return tuple(self.names[e] for e in self.effects_of(c for c in columns if c != self.intercept))


def product_name(monomial: Monomial, names: Sequence[str], times: str = ":") -> str:
    powers = {i: names[i] if monomial.count(i) == 1 else f"{names[i]}^{monomial.count(i)}" for i in monomial}
    return times.join(powers.values()) or INTERCEPT


def model_matrix(function: Y2X, Y: np.ndarray, append_ones: bool = False) -> np.ndarray:
    X = np.asarray(function(Y), dtype=float)
    if X.ndim != 2 or len(X) != len(Y):
        raise ValueError(f"Y2X must give a matrix with a row for each of {len(Y)} runs, not shape {X.shape}.")
    check_columns(X.shape[1])
    if not np.isfinite(X).all():
        row, column = np.argwhere(~np.isfinite(X))[0]
        raise ValueError(
            f"Y2X gives {X[row, column]} in column {column} for the coded settings {Y[row].tolist()}. "
            "It receives each continuous factor scaled so that its min is -1 and its max is +1."
        )
    return np.column_stack([X, np.ones(len(X))]) if append_ones else X


def find_effects(function: Y2X, factors: Sequence[Factor], Y: np.ndarray) -> Effects:
    """Describe the columns that `function` makes of the coded design `Y`, and an intercept if it has none."""
    factor_of = owners(factors)
    names = [factor.name for factor in factors]
    coded_names = [label for factor in factors for label in factor.labels]
    monomials: list[Monomial | None]
    if isinstance(function, Polynomial):
        monomials = list(function.terms)
        if any(term and term[-1] >= Y.shape[1] for term in function.terms):
            raise ValueError("Y2X was made for other factors. Pass model2Y2X the factors of this regressor.")
    else:
        monomials = _recognize(function, Y)
    reads = _factors_read(function, factor_of, Y) if None in monomials else []
    own_names = list(getattr(function(Y), "columns", ())) if None in monomials else []
    appended = () not in monomials
    monomials += [()] * appended

    effects: dict[Hashable, tuple[str, list[int]]] = {}
    labels = []
    for column, monomial in enumerate(monomials):
        key: Hashable
        if monomial is not None:
            key = tuple(factor_of[coded] for coded in monomial)
            name = product_name(key, names)
            labels.append(name if coded_names == names else product_name(monomial, coded_names))
        else:
            arguments = ", ".join(names[factor] for factor in reads[column])
            name = str(own_names[column]) if own_names else f"f{column}({arguments})"
            labels.append(name)
            wide = any(factor_of.count(factor) > 1 for factor in reads[column])
            key = frozenset(reads[column]) if wide else column
        effects.setdefault(key, (name, []))[1].append(column)

    positions = {key: effect for effect, key in enumerate(effects) if isinstance(key, tuple) and key}
    parents = [
        nearest_divisors(key, positions)
        if isinstance(key, tuple)
        else [positions[(factor,)] for factor in reads[columns[0]] if (factor,) in positions]
        for key, (_, columns) in effects.items()
    ]
    owner = {column: effect for effect, (_, columns) in enumerate(effects.values()) for column in columns}
    return Effects(
        names=tuple(name for name, _ in effects.values()),
        columns=tuple(tuple(columns) for _, columns in effects.values()),
        parents=tuple(map(tuple, parents)),
        labels=tuple(labels),
        owners=tuple(owner[column] for column in range(len(labels))),
        monomials=tuple(monomials),
        intercept=monomials.index(()),
        appended=appended,
    )


def _recognize(function: Y2X, Y: np.ndarray) -> list[Monomial | None]:
    """The columns of a custom function that are plain products: doubling a setting shows its exponent."""
    X = model_matrix(function, Y.copy())
    width = Y.shape[1]
    base = np.linspace(0.31, 0.47, width)
    probe = np.vstack([base, base * (1 + np.eye(width)), -base])
    with np.errstate(all="ignore"):
        try:
            values = np.asarray(function(probe.copy()), dtype=float)
        except (ValueError, LookupError, AssertionError):
            # A function may insist on settings that its design has.
            values = np.full((len(probe), X.shape[1]), np.nan)
        exponents = np.nan_to_num(np.log2(values[1:-1] / values[0]).round()).clip(0, MAX_DEGREE)
    guesses = tuple(tuple(np.repeat(range(width), own).tolist()) for own in exponents.T.astype(int))
    actual, expected = np.vstack([X, values]), Polynomial(guesses)(np.vstack([Y, probe]))
    agrees = (np.isclose(actual, expected, rtol=1e-12, atol=0) | np.isnan(actual)).all(axis=0)
    return [guess if same else None for guess, same in zip(guesses, agrees, strict=True)]


def _factors_read(function: Y2X, factor_of: Sequence[int], Y: np.ndarray) -> list[list[int]]:
    """For each column of a custom function, the factors whose settings change it."""
    random = np.random.default_rng(0)
    runs, donors = random.choice(Y, PROBED_RUNS), random.choice(Y, PROBED_RUNS)
    with np.errstate(all="ignore"):
        before = np.asarray(function(runs.copy()))
        swapped = (
            np.where(np.array(factor_of) == factor, donors, runs) for factor in range(factor_of[-1] + 1)
        )
        changed = np.array([(np.asarray(function(design)) != before).any(axis=0) for design in swapped])
    return [np.flatnonzero(column).tolist() for column in changed.T]
