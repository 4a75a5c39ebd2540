"""Types of the Rust extension."""

from collections.abc import Callable, Sequence
from typing import Any, final

import numpy as np

from lawsmith.expression.tree import Sum
from lawsmith.limits import Limits

__version__: str
FUNCTIONS: tuple[str, ...]

def evaluate(expression: Sum, matrix: np.ndarray, threads: int) -> np.ndarray: ...
def evaluate_within(
    expression: Sum, matrix: np.ndarray, bounds: list[tuple[float, float]], threads: int
) -> tuple[np.ndarray, bool]: ...
def jacobian(expression: Sum, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]: ...

_Rows = tuple[np.ndarray, np.ndarray, np.ndarray | None, Any]
_Constraints = tuple[Any, Any]

def fit_constants(
    expression: Sum, rows: _Rows, constraints: _Constraints, threads: int
) -> tuple[Sum, float, np.ndarray]: ...
def inverse_root(information: np.ndarray) -> np.ndarray: ...
def breaches(expression: Sum, constraints: _Constraints) -> list[tuple[bool, float]]: ...
def scatter(
    likelihood: Any, values: np.ndarray, target: np.ndarray, root_weights: np.ndarray
) -> tuple[float, tuple[float, float, bool], np.ndarray, np.ndarray | None]: ...
def fit_given(
    rows: _Rows, formula: Sum, bounds: Sequence[tuple[float, float]], started: list[int]
) -> Sum | None: ...
def fit_specimens(
    model: tuple[Sum, tuple[bool, ...], _Constraints],
    rows: _Rows,
    edges: list[int],
    values: np.ndarray,
    restart: bool,
    threads: int,
) -> tuple[np.ndarray, np.ndarray]: ...
def evaluate_specimens(
    expression: Sum, matrix: np.ndarray, edges: list[int], values: np.ndarray, with_slopes: bool, threads: int
) -> tuple[np.ndarray, np.ndarray]: ...
def linearise(
    likelihood: Any, values: np.ndarray, target: np.ndarray, root_weights: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]: ...
def fit_noise(
    target: np.ndarray, fitted: np.ndarray, weights: np.ndarray | None
) -> tuple[float, float, list[int]]: ...
def minimise(
    expression: Sum,
    function: Callable[[Sum], tuple[float, list[float], list[float]]],
    steps: int,
    tolerance: float,
) -> Sum: ...
def spelling_cost(expression: Sum, width: int) -> float: ...
def form_cost(expression: Sum, prior: float | None, width: int, limits: Limits) -> float | None: ...
def scores(
    rows: _Rows, equations: list[tuple[Sum, float]], limits: Limits, trusts: bool, threads: int
) -> list[list[float] | None]: ...
def fit_formulas(
    rows: _Rows,
    formulas: list[tuple[Sum, list[tuple[float, float]], float, bool]],
    limits: Limits,
    threads: int,
) -> list[tuple[int, Sum]]: ...
def search_equations(rows: _Rows, options: dict[str, object]) -> tuple[list[Sum], bool, bool, float]: ...
def search_equations_without(
    rows: _Rows, options: dict[str, object], disabled: list[str]
) -> tuple[tuple[list[Sum], bool, bool, float], list[tuple[str, bool]]]: ...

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
def tidy(expression: Sum) -> Sum: ...
def constant_dimensions(equation: Sum, columns: list[float], target: float) -> list[float]: ...
def search_features(
    table: np.ndarray,
    targets: np.ndarray,
    settings: str,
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
