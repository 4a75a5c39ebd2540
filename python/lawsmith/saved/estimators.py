"""The schema of an estimator and its parameters. `KINDS` names each kind of value that a file can hold."""

from __future__ import annotations

import inspect
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

import lawsmith
from lawsmith import doe
from lawsmith.doe.heredity import Sampler
from lawsmith.doe.model import Polynomial
from lawsmith.saved import experiments, formulas
from lawsmith.saved.codec import (
    Codec,
    converted,
    expect,
    expect_fields,
    listed,
    mapping,
    optional,
    record,
    unless,
)
from lawsmith.saved.primitives import COUNT, COUNTS, NUMBER, TEXTS, VECTOR, array, choice

_TYPES = ["bool", "str", "object", "float16", "float32", "float64"]
_TYPES += [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
_TWISTER_WORDS = 624


def _write_value(value: Any, where: str) -> Any:
    if isinstance(value, np.generic) and value.dtype.kind in "biufU":
        value = value.item()
    kind = type(value)
    if value is None or kind in (bool, int, str) or (kind is float and math.isfinite(value)):
        return value
    if kind is list:
        return _LIST.write(value, where)
    if kind.__module__.partition(".")[0] in ("pint", "sympy"):  # units and guesses mean the same as text
        return str(value)
    if isinstance(value, pd.Index | np.ndarray):
        kind, value = np.ndarray, np.asarray(value)
    kind = dict if isinstance(value, Mapping) else tuple if kind is range else kind
    for name, (known, codec) in KINDS.items():
        if kind is known:
            return {name: codec.write(value, where)}
    raise TypeError(
        f"Cannot save {where}, a {kind.__name__}: a saved model holds no code. Use pickle for a model "
        "with a function or class of your own."
    )


def _read_value(plain: Any, where: str) -> Any:
    if type(plain) is not dict:
        return _LIST.read(plain, where) if type(plain) is list else plain
    expect_fields(plain, where, KINDS, ())
    expect(len(plain) == 1, where, "an object with one field", plain)
    ((name, content),) = plain.items()
    return KINDS[name][1].read(content, f"{where}.{name}")


def _parameters(kind: type) -> tuple[type, Codec]:
    """The arguments of a public constructor, by name. One that a file lacks takes its default."""
    names = inspect.signature(kind).parameters

    def write(value: Any, where: str) -> dict[str, Any]:
        return {name: VALUE.write(getattr(value, name), f"{where}.{name}") for name in names}

    def read(plain: Any, where: str) -> Any:
        expect_fields(plain, where, names, ())
        return kind(**{name: VALUE.read(item, f"{where}.{name}") for name, item in plain.items()})

    return kind, Codec(write, read)


def _estimator(kind: type, fit: Codec) -> tuple[type, Codec]:
    def build(parameters: Any, transform_output: str | None, fit: dict[str, Any] | None) -> Any:
        vars(parameters).update(fit or {})
        return parameters if transform_output is None else parameters.set_output(transform=transform_output)

    own = _parameters(kind)[1]
    # An error names a parameter as the user knows it, directly on the estimator.
    direct = own._replace(write=lambda model, where: own.write(model, where.removesuffix(".parameters")))
    return kind, record(
        build,
        parameters=(lambda model: model, direct),
        transform_output=(
            lambda model: getattr(model, "_sklearn_output_config", {}).get("transform"),
            optional(choice("default", "pandas", "polars")),
        ),
        fit=(lambda model: model if model.__sklearn_is_fitted__() else None, optional(fit)),
    )


def _random_state(words: tuple[int, ...], position: int, spare: float | None) -> np.random.RandomState:
    if not position <= len(words) == _TWISTER_WORDS:  # numpy reads from this position without checking it
        raise ValueError("the state of its random generator is not valid")
    generator = np.random.RandomState()
    generator.set_state(("MT19937", np.array(words, np.uint32), position, spare is not None, spare or 0.0))
    return generator


VALUE = Codec(_write_value, _read_value)
_LIST = listed(VALUE, list)
_CELLS = converted(array(VALUE, *_TYPES, dimensions=1), np.asarray, np.asarray)
_RANDOM_STATE = record(
    _random_state,
    words=(lambda generator: generator.get_state()[1], COUNTS),
    position=(lambda generator: generator.get_state()[2], COUNT),
    spare=(lambda generator: state[4] if (state := generator.get_state())[3] else None, optional(NUMBER)),
)
_CLASSES = {"classes": ("classes_", _CELLS), "class_shares": ("class_prior_", VECTOR)}
_TARGETS = (
    lambda model: tuple(one.label for one in model.results_) * (len(model.results_) > 1),
    unless((), TEXTS),
)
_SAMS = experiments.fit(VALUE, transformer=("transformer_", VALUE), **experiments.SELECTION)

KINDS: dict[str, tuple[type, Codec]] = {
    "regressor": _estimator(lawsmith.BeamFeatRegressor, formulas.fit(targets=_TARGETS)),
    "formula_regressor": _estimator(lawsmith.FormulaRegressor, formulas.fit(targets=_TARGETS)),
    "classifier": _estimator(lawsmith.BeamFeatClassifier, formulas.fit(**_CLASSES)),
    "transformer": _estimator(lawsmith.BeamFeatTransformer, formulas.fit()),
    "simple_regressor": _estimator(doe.SimpleRegressor, experiments.fit(VALUE)),
    "p_value_drop_regressor": _estimator(doe.PValueDropRegressor, experiments.fit(VALUE)),
    "sams_regressor": _estimator(doe.SamsRegressor, _SAMS),
    "correlation_scorer": _parameters(lawsmith.CorrelationScorer),
    "spearman_scorer": _parameters(lawsmith.SpearmanScorer),
    "mutual_information_scorer": _parameters(lawsmith.MutualInformationScorer),
    "gradient_boosting_scorer": _parameters(lawsmith.GradientBoostingScorer),
    "permutation_selector": _parameters(lawsmith.PermutationSelector),
    "knockoff_selector": _parameters(lawsmith.KnockoffSelector),
    "factor": (doe.Factor, experiments.factor(VALUE)),
    "polynomial": (Polynomial, record(Polynomial, terms=listed(COUNTS))),
    "sampler": (Sampler, record(Sampler, method=choice("onebyone", "mcmc", "random"))),
    "random_state": (np.random.RandomState, _RANDOM_STATE),
    "number": (float, NUMBER),
    "tuple": (tuple, listed(VALUE)),
    "set": (set, converted(_LIST, lambda items: sorted(items, key=repr), set)),
    "frozenset": (frozenset, converted(_LIST, lambda items: sorted(items, key=repr), frozenset)),
    "mapping": (dict, mapping(VALUE, VALUE)),
    "array": (np.ndarray, array(VALUE, *_TYPES)),
    "series": (pd.Series, record(pd.Series, data=(lambda series: series, _CELLS), index=_LIST)),
    "frame": (
        pd.DataFrame,
        record(pd.DataFrame, data=(lambda frame: frame, mapping(VALUE, _CELLS)), index=_LIST),
    ),
}
