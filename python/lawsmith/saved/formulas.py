"""The schema of a fitted formula model, and the classes that each part of it is read into."""

from __future__ import annotations

from operator import attrgetter
from types import SimpleNamespace
from typing import Any

import numpy as np

from lawsmith import _core
from lawsmith.estimators.discovery import Design, Discovery
from lawsmith.expression.rescale import Rescaling
from lawsmith.expression.tree import Call, Constant, Factor, Sum, Term
from lawsmith.saved.codec import Codec, converted, deferred, listed, mapping, optional, pair, record
from lawsmith.saved.primitives import (
    COUNT,
    COUNTS,
    FLAG,
    MATRIX,
    NUMBER,
    POSITIONS,
    TEXT,
    TEXTS,
    VECTOR,
    choice,
)
from lawsmith.search.result import DepthRecord, Node, SearchResult
from lawsmith.selection.equation import Equation, Score
from lawsmith.selection.evidence import Evidence
from lawsmith.selection.screen import Verdict
from lawsmith.selection.uncertainty import Estimate, Scatter
from lawsmith.table.columns import Column
from lawsmith.table.encoding import Encoding
from lawsmith.table.unit import Unit
from lawsmith.table.units import Units

_FIXED = converted(NUMBER, attrgetter("value"), Constant)
_FITTED = record(lambda value: Constant(value, True), fitted=("value", NUMBER))
CONSTANT = Codec(
    lambda value, where: (_FITTED if value.free else _FIXED).write(value, where),
    lambda plain, where: (_FITTED if type(plain) is dict else _FIXED).read(plain, where),
)
_CALL = pair(choice(*_core.FUNCTIONS), deferred(lambda: EXPRESSION), Call._make)
_BASE = Codec(
    lambda value, where: (_CALL if isinstance(value, Call) else COUNT).write(value, where),
    lambda plain, where: (_CALL if type(plain) is list else COUNT).read(plain, where),
)
TERM = pair(CONSTANT, listed(pair(_BASE, CONSTANT, Factor._make)), Term._make)
EXPRESSION: Codec = converted(listed(TERM), attrgetter("terms"), Sum)

COLUMN = record(
    Column,
    name=TEXT,
    source=COUNT,
    kind=choice("number", "indicator", "date", "duration"),
    reference=optional(TEXT),
)
TABLE = record(
    Encoding,
    sources=TEXTS,
    named=FLAG,
    levels=listed(TEXTS),
    columns=listed(COLUMN),
    ranges=MATRIX,
    unusable=("idle", COUNTS),
    percent_fractions=FLAG,
)

_POWERS = mapping(TEXT, NUMBER)
UNIT = optional(record(Unit, dimension=_POWERS, size=NUMBER, zero=NUMBER, symbols=_POWERS))
CONVERSION = record(Rescaling, scale=NUMBER, shift=NUMBER)
UNITS = record(
    Units,
    columns=listed(UNIT),
    target=UNIT,
    conversions=("rescalings", listed(CONVERSION)),
    target_conversion=("target_rescaling", CONVERSION),
)

_DEPTH_COUNTS = """depth n_proposed n_kept n_rejected_units n_rejected_numeric n_rejected_redundant
    n_rejected_constraints n_fitted n_magnitude"""
DEPTH = record(DepthRecord, **dict.fromkeys(_DEPTH_COUNTS.split(), COUNT), best_score=NUMBER, elapsed=NUMBER)
FEATURE_SEARCH = record(
    SearchResult,
    features=("nodes", listed(record(Node, expression=EXPRESSION, score=NUMBER, depth=COUNT))),
    columns=TEXTS,
    trace=listed(DEPTH),
    n_rejected_redundant_final=COUNT,
    elapsed=NUMBER,
)


def _equation(expression: Sum, covariance_root: np.ndarray, scatter: dict[str, Any], **rest: Any) -> Equation:
    spread = Scatter(root=covariance_root, **scatter)
    return Equation(expression, spread, columns=tuple(expression.columns()), **rest)


SCORE = record(Score, value=NUMBER, error=NUMBER)
NOISE = record(dict, additive=NUMBER, proportional=NUMBER, freedom=COUNT, quantiles=VECTOR)
EQUATION = record(
    _equation,
    expression=EXPRESSION,
    estimates=listed(record(Estimate, position=COUNT, value=NUMBER, standard_error=NUMBER)),
    freedom=COUNT,
    covariance_root=(attrgetter("scatter.root"), MATRIX),
    noise=("scatter", NOISE),
    training=SCORE,
    held_out=SCORE,
    fitted_range=("span", pair(NUMBER, NUMBER)),
    lowest_decile=("small", NUMBER),
)
VERDICT = record(
    lambda q_value, kept, **evidence: Verdict(Evidence(**evidence), q_value, kept),
    term=(attrgetter("evidence.term"), TERM),
    p_value=(attrgetter("evidence.p_value"), NUMBER),
    columns=(attrgetter("evidence.columns"), mapping(COUNT, NUMBER)),
    q_value=NUMBER,
    kept=FLAG,
)
TEST = record(
    SimpleNamespace,
    level=NUMBER,
    route=choice("held-out", "corrected for the search", "grown", "untested"),
    conditional=FLAG,
    columns_tested=FLAG,
    holdout_requested=FLAG,
    verdicts=listed(VERDICT),
)
ROWS = record(
    Design,
    fitted=("rows", COUNT),
    searched=("search_rows", COUNT),
    tested=("selection_rows", COUNT),
    searched_whole=FLAG,
    dependence=choice("independent", "replicates", "groups", "serial"),
    grown=FLAG,
)
RESULT = record(
    lambda likelihood, test, **rest: Discovery(verdicts=test.verdicts, **rest),
    likelihood=choice("normal", "logistic"),
    front=listed(EQUATION),
    chosen=COUNT,
    in_use=("active", COUNT),
    digits=COUNTS,
    shrunken=FLAG,
    test=TEST,
    rows=("design", ROWS),
    rivals=listed(EXPRESSION),
    outliers=POSITIONS,
    units=optional(UNITS),
    feature_search=("search_result", FEATURE_SEARCH),
    timed_out=FLAG,
    notes=TEXTS,
)


def _results(model: Any) -> list[SimpleNamespace]:
    """Each discovery, with the likelihood and the test that the estimator's parameters imply."""
    logistic = hasattr(model, "classes_") or getattr(model, "problem_type", None) == "classification"
    results = []
    for found in model.discoveries_:
        route = "grown" if found.design.grown else "held-out"
        route = "corrected for the search" if found.design.searched_whole else route
        test = SimpleNamespace(
            level=model.target_fdr,
            route="untested" if model.selector is None else route,
            conditional=model.certify_test == "conditional" and model.parsimony is not None,
            columns_tested=model.input_test,
            holdout_requested=model.selection_holdout is not None,
            verdicts=found.verdicts,
        )
        likelihood = "logistic" if logistic else "normal"
        results.append(SimpleNamespace(**vars(found), likelihood=likelihood, test=test))
    return results


def _attributes(columns_: Encoding, results: tuple[Discovery, ...], **rest: Any) -> dict[str, Any]:
    rest |= {"columns_": columns_, "discoveries_": results, "n_features_in_": len(columns_.sources)}
    return rest | ({"feature_names_in_": np.array(columns_.sources, dtype=object)} if columns_.named else {})


def fit(**more: Any) -> Codec:
    """Writes an estimator, and reads its fitted attributes by name."""
    return record(
        _attributes,
        target=("target_name_", TEXT),
        table=("columns_", TABLE),
        results=(_results, listed(RESULT)),
        **more,
    )
