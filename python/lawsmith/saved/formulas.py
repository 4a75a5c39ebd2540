"""The schema of a fitted formula model, and the classes that each part of it is read into."""

from __future__ import annotations

from operator import attrgetter
from typing import Any

import numpy as np

from lawsmith import _core
from lawsmith.equation import Design, Equation, Testing, class_labels
from lawsmith.expression.model import Family, Model
from lawsmith.expression.rescale import Rescaling
from lawsmith.expression.tree import Call, Constant, Factor, Sum, Term
from lawsmith.fit.final import FittedModel
from lawsmith.fit.likelihood import LIKELIHOODS, Accuracy
from lawsmith.fit.specimens import Specimens
from lawsmith.fit.stated import STATED, Stated
from lawsmith.fit.uncertainty import Alternative, Estimate, Spread
from lawsmith.saved.codec import Codec, converted, deferred, listed, mapping, optional, pair, record, unless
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
    array,
    choice,
)
from lawsmith.search.result import DepthRecord, Node, SearchResult
from lawsmith.selection.adequacy import ChiSquared
from lawsmith.selection.choice import Failure
from lawsmith.selection.evidence import Evidence
from lawsmith.selection.front import Rival
from lawsmith.selection.screen import Verdict
from lawsmith.table.columns import Column
from lawsmith.table.encoding import Encoding
from lawsmith.table.unit import Unit
from lawsmith.table.units import Units

_FIXED = converted(NUMBER, attrgetter("value"), Constant)
_FITTED = record(lambda value: Constant(value, True), fitted=("value", NUMBER))
_NAMED = record(Constant, parameter=COUNT, value=NUMBER, free=FLAG)
CONSTANT = Codec(
    lambda one, where: (_NAMED if one.parameter is not None else _FITTED if one.free else _FIXED).write(
        one, where
    ),
    lambda plain, where: (
        _FIXED if type(plain) is not dict else _NAMED if plain and "fitted" not in plain else _FITTED
    ).read(plain, where),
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


def _fitted(
    expression: Sum,
    parameters: tuple[str, ...],
    family: Family | None,
    prior: float | None,
    covariance_root: np.ndarray,
    **rest: Any,
) -> FittedModel:
    rest["spread"] = Spread(root=covariance_root, **rest["spread"])
    return FittedModel(Model(expression, parameters, prior, family), **rest)


ACCURACY = record(Accuracy, value=NUMBER, error=NUMBER)
ALTERNATIVES = listed(record(Alternative, value=NUMBER, standard_error=NUMBER, logarithmic=FLAG))
ESTIMATE = record(
    Estimate,
    position=COUNT,
    value=NUMBER,
    standard_error=NUMBER,
    alternatives=ALTERNATIVES,
    profile=unless((), listed(pair(NUMBER, NUMBER))),
)
SPECIMENS = record(
    Specimens,
    column=TEXT,
    labels=TEXTS,
    constants=("values", MATRIX),
    covariances=array(NUMBER, "float64", dimensions=3),
    varies=listed(FLAG),
    p_values=listed(NUMBER),
)
EQUATION = record(
    _fitted,
    expression=EXPRESSION,
    parameters=(attrgetter("model.parameters"), TEXTS),
    family=(attrgetter("model.family"), optional(record(Family, name=TEXT, formula=TEXT))),
    prior=(attrgetter("model.prior"), unless(None, NUMBER)),
    estimates=listed(ESTIMATE),
    freedom=COUNT,
    covariance_root=(attrgetter("spread.root"), MATRIX),
    noise=("spread", record(dict, additive=NUMBER, proportional=NUMBER, freedom=COUNT, quantiles=VECTOR)),
    training=ACCURACY,
    held_out=ACCURACY,
    fitted_range=("span", pair(NUMBER, NUMBER)),
    lowest_decile=("small", NUMBER),
    specimens=unless(None, SPECIMENS),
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
    Testing,
    level=NUMBER,
    route=choice("held-out", "corrected for the search", "grown", "untested", "given"),
    conditional=FLAG,
    columns_tested=FLAG,
    holdout_requested=FLAG,
    verdicts=listed(VERDICT),
    failure=optional(record(Failure, expression=EXPRESSION, p_value=NUMBER)),
    exempt=unless(False, FLAG),
)
ROWS = record(
    Design,
    fitted=("rows", COUNT),
    searched=("search_rows", COUNT),
    tested=("selection_rows", COUNT),
    searched_whole=FLAG,
    dependence=choice("independent", "replicates", "groups", "serial", "specimens"),
    grown=FLAG,
)
_PLAIN = converted(choice(*LIKELIHOODS), attrgetter("name"), LIKELIHOODS.get)
_STATED = record(
    lambda name, **given: STATED[name](**{key: value for key, value in given.items() if value is not None}),
    name=choice(*STATED),
    **{
        key: (lambda one, key=key: getattr(one, key, None), unless(None, codec))
        for key, codec in (
            ("column", TEXT),
            ("variance", NUMBER),
            ("level", NUMBER),
            ("formula", TEXT),
            ("reaches_ends", FLAG),
        )
    },
)
LIKELIHOOD = Codec(
    lambda one, where: (_STATED if isinstance(one, Stated) else _PLAIN).write(one, where),
    lambda plain, where: (_STATED if type(plain) is dict else _PLAIN).read(plain, where),
)
RESULT = record(
    dict,
    likelihood=LIKELIHOOD,
    front=listed(EQUATION),
    chosen=COUNT,
    in_use=COUNT,
    digits=COUNTS,
    shrunken=FLAG,
    leaves_a_pattern=FLAG,
    test=("testing", TEST),
    rows=("design", ROWS),
    rivals=listed(record(Rival, expression=EXPRESSION, error=NUMBER, family=optional(TEXT))),
    outliers=POSITIONS,
    units=optional(UNITS),
    feature_search=("search_result", FEATURE_SEARCH),
    timed_out=FLAG,
    notes=TEXTS,
    chi_squared=unless(None, record(ChiSquared, statistic=NUMBER, freedom=COUNT, p_value=NUMBER)),
    inseparable=unless((), TEXTS),
    search_note=unless("", TEXT),
)


def _attributes(
    columns_: Encoding, results_: tuple[dict[str, Any], ...], targets: tuple[str, ...] = (), **rest: Any
) -> dict[str, Any]:
    labels = (
        class_labels(rest["classes_"])
        if "classes_" in rest
        else targets or [rest["target_name_"]] * len(results_)
    )
    results = tuple(Equation(label, columns_, **one) for label, one in zip(labels, results_, strict=True))
    rest |= {"columns_": columns_, "results_": results, "n_features_in_": len(columns_.sources)}
    return rest | ({"feature_names_in_": np.array(columns_.sources, dtype=object)} if columns_.named else {})


def fit(**more: Any) -> Codec:
    """Writes an estimator, and reads its fitted attributes by name."""
    return record(
        _attributes,
        target=("target_name_", TEXT),
        table=("columns_", TABLE),
        results=("results_", listed(RESULT)),
        **more,
    )
