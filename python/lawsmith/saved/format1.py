"""The migration from format 1, which stored class paths and attributes, to format 2.

It turns plain data into plain data. Every name here is that of a file, and stays when the classes change.
"""

from __future__ import annotations

from typing import Any

_KINDS = {
    "lawsmith.estimators.regressor.BeamFeatRegressor": "regressor",
    "lawsmith.estimators.classifier.BeamFeatClassifier": "classifier",
    "lawsmith.estimators.transformer.BeamFeatTransformer": "transformer",
    "lawsmith.doe.regressors.SimpleRegressor": "simple_regressor",
    "lawsmith.doe.regressors.PValueDropRegressor": "p_value_drop_regressor",
    "lawsmith.doe.sams.SamsRegressor": "sams_regressor",
    "lawsmith.search.scorers.CorrelationScorer": "correlation_scorer",
    "lawsmith.search.scorers.SpearmanScorer": "spearman_scorer",
    "lawsmith.search.scorers.MutualInformationScorer": "mutual_information_scorer",
    "lawsmith.search.scorers.GradientBoostingScorer": "gradient_boosting_scorer",
    "lawsmith.selection.selectors.permutation.PermutationSelector": "permutation_selector",
    "lawsmith.selection.selectors.knockoffs.KnockoffSelector": "knockoff_selector",
    "lawsmith.doe.factors.Factor": "factor",
    "lawsmith.doe.model.Polynomial": "polynomial",
    "lawsmith.doe.heredity.Sampler": "sampler",
}
_PARAMETERS = """
    units target_unit fit_intercept guesses effort max_time unary_ops binary_ops fitted_ops max_depth
    max_inputs scorer beam_width max_features redundancy_threshold include_originals magnitude_slots
    residual_slots max_candidates_per_depth max_search_rows chunk_size selector target_fdr
    selection_correction selection_holdout certify_test input_test parsimony parsimony_tol parsimony_alpha
    parsimony_holdout on_no_discoveries random_state n_jobs verbose problem_type
    factors Y2X random_effects threshold dependencies mode forced_model candidates ranking model_size
    nb_models skipn est_ratios allow_duplicate_sample ncluster max_cluster topn_bnb nterms_bnb
    entropy_sampler entropy_sampling_N entropy_model_order
"""
# The fields that format 2 renames, as old:new, by the name of their class.
_RENAMED = {
    "Encoding": "idle:unusable",
    "Units": "rescalings:conversions target_rescaling:target_conversion",
    "Discovery": "active:in_use design:rows search_result:feature_search",
    "Design": "rows:fitted search_rows:searched selection_rows:tested",
    "Equation": "scatter:noise span:fitted_range small:lowest_decile",
    "SearchResult": "nodes:features",
    "Effects": "owners:effect_of_column appended:intercept_appended",
    "Fit": """params:coefficients scale:residual_variance vcomp:group_variances slopes:derivatives
        plain_covariance:unadjusted_covariance hidden_slopes:unidentified_derivatives""",
}
# The fitted attributes that format 2 keeps, likewise.
_EXPERIMENT = """response_name_:response y_mean_:response_mean y_std_:response_scale _columns:sources
    _re:random_effects Zs_:groups effects_:effects terms_:terms fit_:estimates aliases_:aliases
    notes_:notes"""
_SELECTION = """metric_name_:metric models_:models probabilities_:probabilities entropies_:entropies
    frequencies_:frequencies exact_entropy_:exact_entropy _inclusion:effect_probabilities
    ratios_:variance_ratios raster_:raster"""


def migrate(old: Any) -> Any:
    """A model, or the value of a parameter, as format 2 spells it."""
    if not isinstance(old, dict):
        return list(map(migrate, old)) if isinstance(old, list) else old
    match _tagged(old):
        case "$class", path:
            return _instance(path, {name: item for name, item in old.items() if name != "$class"})
        case "$float", text:
            return {"number": text}
        case "$tuple" | "$set" | "$frozenset" as tag, items:
            return {tag[1:]: migrate(items)}
        case "$dict", pairs:
            return {"mapping": migrate(pairs)}
        case "$array", [kind, shape, order, values]:
            return {"array": {"type": kind, "shape": shape, "order": order, "values": migrate(values)}}
        case "$series", [cells, index]:
            return {"series": {"data": migrate(cells)["array"], "index": migrate(index)}}
        case "$frame", [columns, index]:
            data = [[migrate(name), migrate(cells)["array"]] for name, cells in columns]
            return {"frame": {"data": data, "index": migrate(index)}}
        case "$random_state", state:
            _, words, position, has_spare, spare = _data(state)
            return {
                "random_state": {"words": words, "position": position, "spare": spare if has_spare else None}
            }
    raise ValueError(f"{_tagged(old)[0]!r:.40} is not a kind of value")


def _tagged(old: dict[str, Any]) -> tuple[str, Any]:
    tag = next((key for key in old if key.startswith("$")), None)
    return ("$dict", list(map(list, old.items()))) if tag is None else (tag, old[tag])


def _instance(path: str, old: dict[str, Any]) -> dict[str, Any]:
    if path not in _KINDS:
        raise ValueError(f"{path!r:.80} is not one of lawsmith's classes")
    kind = _KINDS[path]
    if kind.endswith(("scorer", "selector")):
        return {kind: {name: migrate(item) for name, item in old.items()}}
    if kind == "factor" and old["levels"] is not None:
        levels = migrate(old.pop("levels"))["tuple"]
        return {kind: {name: _data(item) for name, item in old.items()} | {"levels": levels}}
    if kind in ("factor", "polynomial", "sampler"):
        return {kind: {name: _data(item) for name, item in old.items()}}
    parameters = {name: migrate(old[name]) for name in _PARAMETERS.split() if name in old}
    fit = (
        _formulas(kind, old)
        if "discoveries_" in old
        else _experiment(kind, old)
        if "aliases_" in old
        else None
    )
    output = old.get("_sklearn_output_config", {}).get("transform")
    return {kind: {"parameters": parameters, "transform_output": output, "fit": fit}}


def _data(old: Any) -> Any:
    """A fitted attribute, whose type the schema of format 2 knows from its place."""
    if not isinstance(old, dict):
        return list(map(_data, old)) if isinstance(old, list) else old
    match _tagged(old):
        case "$class", path:
            return _record(path.rpartition(".")[2], {k: _data(v) for k, v in old.items() if k != "$class"})
        case "$float" | "$tuple" | "$dict", content:
            return _data(content)
        case "$array", [_, [_], _, values]:
            return _data(values)
        case "$array", [kind, shape, order, values]:
            return {"type": kind, "shape": shape, "order": order, "values": _data(values)}
        case "$expression", terms:
            return _expression(terms)
    raise ValueError(f"{_tagged(old)[0]!r:.40} is not a kind of value")


def _names(pairs: str) -> dict[str, str]:
    return dict(pair.split(":") for pair in pairs.split())


def _record(name: str, fields: dict[str, Any]) -> Any:
    match name:
        case "Constant":
            return _constant(fields["value"], fields["free"])
        case "Factor":
            return [fields["base"], fields["exponent"]]
        case "Call":
            return [fields["function"], fields["argument"]]
        case "Term":
            return [fields["coefficient"], fields["factors"]]
        case "Verdict":
            fields |= fields.pop("evidence")
        case "Equation":
            del fields["columns"]
            fields["covariance_root"] = fields["scatter"].pop("root")
            fields |= {"parameters": [], "family": None}
        case "Estimate":
            fields["alternatives"] = []
        case "Discovery":
            fields["rivals"] = [
                {"expression": one, "error": "nan", "family": None} for one in fields["rivals"]
            ]
            fields["leaves_a_pattern"] = False
    names = _names(_RENAMED.get(name, ""))
    return {names.get(key, key): item for key, item in fields.items()}


def _constant(value: Any, fitted: bool) -> Any:
    return {"fitted": _data(value)} if fitted else _data(value)


def _expression(terms: list[Any]) -> list[Any]:
    def factor(base: Any, exponent: Any, fitted: bool) -> list[Any]:
        return [
            base if isinstance(base, int) else [base[0], _expression(base[1])],
            _constant(exponent, fitted),
        ]

    return [
        [_constant(value, fitted), [factor(*one) for one in factors]] for value, fitted, *factors in terms
    ]


def _formulas(kind: str, old: dict[str, Any]) -> dict[str, Any]:
    results = _data(old["discoveries_"])
    for result in results:
        route = "grown" if result["rows"]["grown"] else "held-out"
        route = "corrected for the search" if result["rows"]["searched_whole"] else route
        logistic = kind == "classifier" or old.get("problem_type") == "classification"
        result["likelihood"] = "logistic" if logistic else "normal"
        result["test"] = {
            "level": old["target_fdr"],
            "route": "untested" if old["selector"] is None else route,
            "conditional": old["certify_test"] == "conditional" and old["parsimony"] is not None,
            "columns_tested": bool(old["input_test"]),
            "holdout_requested": old["selection_holdout"] is not None,
            "verdicts": result.pop("verdicts"),
            "failure": None,
        }
    table = _data(old["columns_"]) | {"percent_fractions": False}
    fit = {"target": old["target_name_"], "table": table, "results": results}
    if kind == "classifier":
        fit |= {"classes": migrate(old["classes_"])["array"], "class_shares": _data(old["class_prior_"])}
    return fit


def _experiment(kind: str, old: dict[str, Any]) -> dict[str, Any]:
    fit = {
        "named": "feature_names_in_" in old,
        "percent_fractions": False,
        "factors": [one["factor"] for one in migrate(old["_factors"])],
    }
    names = _names(_EXPERIMENT)
    if kind == "sams_regressor":
        fit["transformer"] = migrate(old["transformer_"])
        names |= _names(_SELECTION)
    return fit | {new: _data(old[name]) for name, new in names.items()}
