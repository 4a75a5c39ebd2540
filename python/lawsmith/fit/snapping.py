"""Replace fitted constants by exact ones, such as 1/2 or 1/(4*pi), when the data support it."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Callable, Mapping
from functools import cache
from itertools import product
from typing import Literal, NamedTuple

import numpy as np

from lawsmith.expression.tree import Call, Constant, Sum
from lawsmith.fit.constants import Fit, fit
from lawsmith.fit.constraints import FREE, Constraints
from lawsmith.fit.uncertainty import inverse_root
from lawsmith.split.rows import Rows

Role = Literal["intercept", "coefficient", "inner", "exponent"]

# The likelihood-ratio test at level 0.001.
CRITICAL = 10.83
# Not rejecting a value is no evidence for it: a wide interval holds many simple numbers. So the odds on
# the value, against a number that is nothing special, must be this high too. Laws nearly always have round
# exponents, whereas a wrong inner constant changes the shape of the curve.
ODDS = {"intercept": 50.0, "coefficient": 20.0, "inner": 50.0, "exponent": 1.0}
# A constant that is nothing special is equally likely anywhere in this many e-folds.
E_FOLDS = 6.0
# Fitting does not converge closer than this share of the response, even without noise.
ROUNDING = 1e-12


class Snapped(NamedTuple):
    fit: Fit
    #: The positions in `expression.constants()` of the constants that became exact.
    positions: tuple[int, ...]


def roles(expression: Sum) -> list[Role]:
    """The role of each of `expression.constants()`."""
    found: list[Role] = []
    for term in expression.terms:
        found.append("coefficient" if term.factors else "intercept")
        for base, _ in term.factors:
            if isinstance(base, Call):
                found += ["exponent" if power else "inner" for _, power in base.argument.constants()]
            found.append("exponent")
    return found


def snap(
    fitted: Fit,
    rows: Rows,
    inflation: float = 1.0,
    needed: Mapping[str, float] = ODDS,
    threads: int = 1,
    constraints: Constraints = FREE,
) -> Snapped:
    """Fix the constants of a least-squares fit one at a time, the best supported first, refitting the rest.

    `inflation` is the factor by which dependence among the rows raises the variance of a constant. `needed`
    holds the odds that an exact value needs in each role.
    """
    y, weights = rows.y, rows.weights
    freedom = (len(y) if weights is None else np.count_nonzero(weights)) - len(fitted.information)
    if freedom < 1:
        return Snapped(fitted, ())
    total = np.einsum("i,i", y, y) if weights is None else np.einsum("i,i,i", weights, y, y)
    variance = inflation * max(fitted.loss, ROUNDING**2 * total) / freedom
    return snap_by(
        fitted, variance, lambda trial: fit(trial, rows, threads=threads, constraints=constraints), needed
    )


def snap_by(
    fitted: Fit, variance: float, refit: Callable[[Sum], Fit], needed: Mapping[str, float] = ODDS
) -> Snapped:
    """`snap` for any way to `refit`. A loss divided by `variance` is a deviance."""
    kinds = roles(fitted.expression)
    snapped: list[int] = []
    refused: set[int] = set()
    while len(fitted.information):
        constants = [constant for constant, _ in fitted.expression.constants()]
        free = fitted.expression.free_positions()
        # A named exponent, such as Hill's, is a measurement like any other.
        odds_for = {i: needed[kinds[i] if constants[i].parameter is None else "inner"] for i in free}
        errors = np.hypot.reduce(np.abs(inverse_root(fitted.information)), axis=1) * math.sqrt(variance)
        odds, value, position = max(
            (*_nearest(constants[i].value, error, kinds[i], odds_for[i]), i)
            if i not in refused
            else (0.0, 0.0, i)
            for i, error in zip(free, errors.tolist(), strict=True)
        )
        if odds < 1:
            break
        trial = refit(fitted.expression.with_constants({position: Constant(value)}))
        if trial.loss - fitted.loss <= CRITICAL * variance:
            fitted = trial
            snapped.append(position)
        else:
            refused.add(position)
    return Snapped(fitted, tuple(snapped))


def _nearest(estimate: float, error: float, role: Role, needed: float) -> tuple[float, float]:
    """The best exact value for a constant, after its odds as a multiple of the odds that it needs."""
    size = abs(estimate)
    sizes, priors = _exact_values(role == "exponent")
    reach = math.sqrt(CRITICAL) * error
    best = (0.0, estimate)
    for index in range(bisect_left(sizes, size - reach), bisect_left(sizes, size + reach)):
        density = math.exp(-(((sizes[index] - size) / error) ** 2) / 2) / (error * math.sqrt(2 * math.pi))
        best = max(
            best,
            (priors[index] * density * E_FOLDS * size / needed, math.copysign(sizes[index], estimate)),
        )
    return best


@cache
def _exact_values(exponents: bool) -> tuple[list[float], list[float]]:
    """The positive exact values, ascending, each with the odds that a constant of a law takes it."""
    if exponents:
        # Laws have 3/4 and 5/3, and halves of any size, but 21/4 is more likely a coincidence.
        priors = {p / q: 1 / p ** (q - 1) / q**0.5 for q in (4, 3) for p in range(1, 8 * q)}
        priors |= {p / q: 0.25 / q / math.sqrt(p) for q in (2, 1) for p in range(1, 12 * q + 1)}
    else:
        priors = {}
        for p, q in product(range(1, 33), repeat=2):
            if math.gcd(p, q) > 1 or min(p, q) > 9:
                continue
            plain = 0.25 / (p * q) ** 1.5
            priors[p / q] = plain
            for power in (1, -1, 2, -2) if p * q <= 96 else ():
                # 2*pi and 4*pi are as common as pi itself, and a multiple of pi far less than a plain number.
                turns = math.gcd(p if power > 0 else q, 4)
                priors[p / q * math.pi**power] = plain * turns**1.5 * 0.04 ** abs(power) ** 0.5
            for power in (0, 1, -1) if p * q <= 8 else ():
                priors.setdefault(math.sqrt(p / q * math.pi**power), plain * 0.02)
    sizes = sorted(priors)
    return sizes, [priors[size] for size in sizes]
