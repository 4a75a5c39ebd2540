"""Types of the Rust extension."""

from typing import Any, final

import numpy as np

from lawsmith.expression.tree import Sum
from lawsmith.search.limits import Limits

__version__: str
MOST_WILDNESS: float
FUNCTIONS: tuple[str, ...]

def evaluate(expression: Sum, matrix: np.ndarray, threads: int) -> np.ndarray: ...
def evaluate_within(
    expression: Sum, matrix: np.ndarray, bounds: list[tuple[float, float]], threads: int
) -> tuple[np.ndarray, bool]: ...
def jacobian(expression: Sum, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]: ...
def fit_constants(
    expression: Sum,
    matrix: np.ndarray,
    target: np.ndarray,
    weights: np.ndarray | None,
    loss: str,
    threads: int,
) -> tuple[Sum, float, np.ndarray]: ...
def fit_noise(
    target: np.ndarray, fitted: np.ndarray, weights: np.ndarray | None
) -> tuple[float, float, list[int]]: ...
def search_equations(
    matrix: np.ndarray, target: np.ndarray, weights: np.ndarray | None, options: dict[str, object]
) -> tuple[list[tuple[Sum, float, float]], list[tuple[Sum, float, float]], bool, bool, float]: ...

_Rows = tuple[np.ndarray, np.ndarray, np.ndarray | None, str]

@final
class Grown:
    def expression(self) -> Sum: ...
    def without(self, term: int, column: int | None) -> Grown: ...
    def refitted(self, rows: _Rows) -> Grown: ...

def grow(
    rows: _Rows,
    ranges: list[list[float]],
    limits: Limits,
    effort: float,
    max_time: float | None,
    threads: int,
) -> list[Grown]: ...
def wildness(expression: Sum, matrix: np.ndarray, target: np.ndarray) -> float: ...
def tidy(expression: Sum) -> Sum: ...
def cost(expression: Sum, width: int) -> float: ...
def judge_limits(limits: Limits, equation: Sum) -> tuple[bool, int | None]: ...
def constant_dimensions(equation: Sum, columns: list[float], target: float) -> list[float]: ...
def search_features(
    table: np.ndarray,
    targets: np.ndarray,
    options: dict[str, Any],
    limits: Limits,
    scorer: object,
    threads: int,
) -> tuple[list[tuple[Sum, float, int]], list[Any], int]: ...
def score_columns(
    table: np.ndarray, targets: np.ndarray, scorer: tuple[str, list[int]], seed: int, threads: int
) -> list[float]: ...
def doe_simulate(
    space: object, gram: object, settings: object
) -> tuple[np.ndarray, np.ndarray, np.ndarray]: ...
def doe_is_within(space: object, size: int, limit: int) -> bool: ...
def doe_submodels(
    space: object, raster: np.ndarray, sizes: list[int], top: int
) -> list[tuple[list[int], int]]: ...
def doe_shares(space: object, size: int, submodels: list[list[int]]) -> list[float] | None: ...
def doe_sample(space: object, sampler: str, size: int, count: int, seed: int) -> np.ndarray: ...
def doe_posterior(
    space: object, gram: object, seeds: list[list[int]], largest: int, threads: int
) -> tuple[np.ndarray, np.ndarray]: ...
def count_exceedances(
    features: np.ndarray, targets: np.ndarray, shuffles: int, seed: int, threads: int
) -> list[int]: ...
