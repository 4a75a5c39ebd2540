"""Run the feature beam of the core on a finite matrix."""

from __future__ import annotations

import json
import time
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from lawsmith import _core
from lawsmith._checks import check_count
from lawsmith.expression.numeric import evaluate
from lawsmith.limits import Limits
from lawsmith.parameters import FeatureSettings
from lawsmith.search.result import DepthRecord, Node, SearchResult
from lawsmith.search.scorers import (
    Bridge,
    CoreScorer,
    CorrelationScorer,
    is_separable,
    make_scorer,
    runs_in_core,
    target_columns,
)

DEFAULT_DEPTH = 2
# A feature this deep can read 256 columns; nobody could read the feature.
MAX_DEPTH = 8
# Telling near copies apart costs the square of the width: seconds for each depth at this one.
MAX_WIDTH = 5000
# Slots of either kind when they are "auto".
AUTO_SLOTS = 10
# The search's rows unless `max_search_rows` says otherwise. They fix a correlation to within 0.007.
DEFAULT_ROWS = 20_000
# Candidates for each depth: every pair of 14,000 columns by matrix products, or those built one at a time.
SCANNED_CEILING = 500_000_000
BUILT_CEILING = 200_000
# Bytes of candidates for a user's scorer: a chunk that stays in cache, and the most that a whole depth takes.
CHUNK_BYTES = 8 << 20
DEPTH_BYTES = 1 << 30
# A feature's values are held once in f64 and up to five times in f32.
BYTES_PER_CELL = 28
MAX_BYTES = 8 << 30


def search_features(
    X: np.ndarray,
    y: np.ndarray,
    names: Sequence[str],
    limits: Limits,
    settings: FeatureSettings,
    *,
    problem_type: str,
    seed: int,
    threads: int,
    default_rows: int = DEFAULT_ROWS,
) -> SearchResult:
    """The features of `X` that best predict `y`, with their constants as fitted. Checks `settings`."""
    started = time.perf_counter()
    most = default_rows if settings.max_search_rows is None else settings.max_search_rows
    sampled = len(y) > check_count("max_search_rows", most, least=10)
    rows = (
        np.sort(np.random.default_rng(seed).choice(len(y), most, replace=False)) if sampled else slice(None)
    )
    sample, target = X[rows], y[rows]
    scorer, ceiling = _scorer(settings, problem_type, target)
    options = _options(settings, problem_type, limits, sample.shape) | {"ceiling": ceiling, "seed": seed}
    targets = target_columns(target, problem_type)
    nodes, trace, redundant = _core.search_features(
        sample, targets, json.dumps(options), limits, scorer, threads
    )
    result = SearchResult(
        tuple(map(Node._make, nodes)),
        tuple(names),
        tuple(DepthRecord(depth, *counts) for depth, counts in enumerate(trace)),
        redundant,
        time.perf_counter() - started,
    )
    if sampled:
        defined = [node for node in result.nodes if not np.isnan(evaluate(node.expression, X, threads)).any()]
        result = replace(result, nodes=tuple(defined), elapsed=time.perf_counter() - started)
    return result


def _scorer(
    settings: FeatureSettings, problem_type: str, y: np.ndarray
) -> tuple[Bridge | tuple[str, list[int]], int]:
    """The scorer as the core takes it, and the most candidates that one depth may propose to it."""
    scorer = make_scorer(settings.scorer, problem_type)
    in_core = runs_in_core(scorer)
    scanned = in_core and isinstance(scorer, CorrelationScorer)
    ceiling = settings.max_candidates_per_depth
    if ceiling is None:
        ceiling = SCANNED_CEILING if scanned else BUILT_CEILING
    ceiling = check_count("max_candidates_per_depth", ceiling, most=2**40 if scanned else 100 * BUILT_CEILING)
    chunk = max(1, CHUNK_BYTES // (8 * len(y))) if settings.chunk_size is None else settings.chunk_size
    chunk = check_count("chunk_size", chunk)
    if in_core and isinstance(scorer, CoreScorer):
        return scorer.statistic(), ceiling
    if is_separable(scorer):
        return Bridge(scorer, y, chunk), ceiling
    return Bridge(scorer, y, 2**31), min(ceiling, DEPTH_BYTES // (8 * len(y)))


def _options(
    settings: FeatureSettings, problem_type: str, limits: Limits, shape: tuple[int, ...]
) -> dict[str, Any]:
    depth = check_count("max_depth", limits.max_depth or DEFAULT_DEPTH, most=MAX_DEPTH)
    width = check_count("beam_width", settings.beam_width, most=MAX_WIDTH)
    most = width if settings.max_features is None else settings.max_features
    threshold = settings.redundancy_threshold
    if not isinstance(threshold, Real) or not 0 < float(threshold) <= 1:
        raise ValueError(f"redundancy_threshold must be above 0 and at most 1, not {threshold!r}.")
    slots = {name: _slots(settings, problem_type, name) for name in ("magnitude_slots", "residual_slots")}
    rows, columns = shape
    needed = BYTES_PER_CELL * rows * (columns + depth * (2 * width + slots["magnitude_slots"]))
    if needed > MAX_BYTES:
        raise ValueError(
            f"Searching {rows:,} rows and {columns:,} columns with beam_width={width} and max_depth={depth} "
            f"needs about {needed >> 30} GB; the limit is {MAX_BYTES >> 30}. Lower those, or max_search_rows."
        )
    return slots | {
        "depth": depth,
        "width": width,
        "max_features": check_count("max_features", most, most=MAX_WIDTH),
        "threshold": float(threshold),
        "include_originals": bool(settings.include_originals),
    }


def _slots(settings: FeatureSettings, problem_type: str, name: str) -> int:
    slots, regression = getattr(settings, name), problem_type != "classification"
    slots = AUTO_SLOTS * regression if slots == "auto" else check_count(name, slots, 0, MAX_WIDTH)
    if slots and not regression:
        raise ValueError(f"{name}={slots} needs a numeric target. For classes leave it at 0 or 'auto'.")
    return slots
