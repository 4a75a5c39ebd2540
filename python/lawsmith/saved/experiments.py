"""The schema of a fitted model of `lawsmith.doe`, and the classes that each part of it is read into."""

from __future__ import annotations

from typing import Any

import numpy as np

from lawsmith.doe.effects import Effects
from lawsmith.doe.factors import Factor
from lawsmith.doe.fit import Fit
from lawsmith.doe.fitting import Fitter
from lawsmith.doe.model import Polynomial
from lawsmith.doe.raster import Raster
from lawsmith.saved.codec import Codec, listed, mapping, optional, record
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

_MATRICES = array(NUMBER, "float64", dimensions=3)

EFFECTS = record(
    Effects,
    names=TEXTS,
    columns=listed(COUNTS),
    parents=listed(COUNTS),
    labels=TEXTS,
    effect_of_column=("owners", COUNTS),
    monomials=listed(COUNTS),
    intercept=COUNT,
    intercept_appended=("appended", FLAG),
)
ESTIMATES = record(
    Fit,
    method=choice("least squares", "REML", "Lenth"),
    coefficients=("params", VECTOR),
    residual_variance=("scale", NUMBER),
    group_variances=("vcomp", VECTOR),
    covariance=MATRIX,
    unadjusted_covariance=("plain_covariance", MATRIX),
    derivatives=("slopes", _MATRICES),
    unidentified_derivatives=("hidden_slopes", _MATRICES),
    variance_covariance=MATRIX,
)
RASTER = record(
    Raster,
    names=TEXTS,
    effects=array(COUNT, "uint16", dimensions=2),
    coefficients=array(NUMBER, "float32", dimensions=2),
    adjusted_r2=VECTOR,
    clusters=listed(COUNT, lambda labels: np.array(labels, np.uint8)),
)
#: What `SamsRegressor` adds to `fit`, apart from its transformer.
SELECTION = {
    "metric": ("metric_name_", choice("probability", "entropy")),
    "models": ("models_", listed(POSITIONS, list)),
    "probabilities": ("probabilities_", VECTOR),
    "entropies": ("entropies_", VECTOR),
    "frequencies": ("frequencies_", VECTOR),
    "exact_entropy": ("exact_entropy_", FLAG),
    "effect_probabilities": ("_inclusion", VECTOR),
    "variance_ratios": ("ratios_", VECTOR),
    "raster": ("raster_", RASTER),
}


def _factor(**fields: Any) -> Factor:
    """Without the constructor, whose check of the coding takes time with the cube of the levels."""
    vars(made := object.__new__(Factor)).update(fields)
    return made


def factor(value: Codec) -> Codec:
    """`value` is the codec of a setting, which keeps the type that the user gave it."""
    kind, coding = choice("continuous", "categorical"), optional(listed(listed(NUMBER)))
    return record(
        _factor, name=TEXT, type=kind, min=value, max=value, levels=optional(listed(value)), coords=coding
    )


def _attributes(named: bool, percent_fractions: bool, **read: Any) -> dict[str, Any]:
    effects, estimates = read["effects_"], read["fit_"]
    if named:
        read["feature_names_in_"] = np.array(read["_columns"], dtype=object)
    if "metric_name_" in read:
        read["selection_metrics_"] = read[
            "entropies_" if read["metric_name_"] == "entropy" else "probabilities_"
        ]
    return read | {
        "percent_fractions_": percent_fractions,
        "n_features_in_": len(read["_columns"]),
        "n_runs_": read["Zs_"].shape[1],
        "n_encoded_features_": len(effects.labels),
        "_factors": list(read["factors_"]),
        "_Y2X": Polynomial(effects.monomials[: -1 if effects.appended else None]),
        "fit_fn_": Fitter(read["Zs_"], effects.intercept),
        "coef_": estimates.params,
        "scale_": estimates.scale,
        "vcomp_": estimates.vcomp,
    }


def fit(value: Codec, **more: Any) -> Codec:
    """Writes an estimator, and reads its fitted attributes by name."""
    return record(
        _attributes,
        response=("response_name_", TEXT),
        response_mean=("y_mean_", NUMBER),
        response_scale=("y_std_", NUMBER),
        sources=("_columns", listed(TEXT, list)),
        named=(lambda model: hasattr(model, "feature_names_in_"), FLAG),
        percent_fractions=(lambda model: getattr(model, "percent_fractions_", True), FLAG),
        factors=("factors_", listed(factor(value))),
        random_effects=("_re", listed(TEXT, list)),
        groups=("Zs_", array(COUNT, "int64", dimensions=2)),
        effects=("effects_", EFFECTS),
        terms=("terms_", POSITIONS),
        estimates=("fit_", ESTIMATES),
        aliases=("aliases_", mapping(TEXT, TEXTS)),
        notes=("notes_", listed(TEXT, list)),
        **more,
    )
