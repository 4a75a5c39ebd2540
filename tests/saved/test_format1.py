"""Files that lawsmith 0.1.0 wrote, against a record of what it gave from them. Neither is ever rewritten.

Facts must agree, although a later release may add to them. Sentences and exported code may be worded anew,
so they need only keep their numbers, and the exported Python its results.
"""

import copy
import json
import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lawsmith
from lawsmith.saved.estimators import VALUE
from lawsmith.saved.format1 import migrate

FOLDER = Path(__file__).parents[1] / "output/saved/1"
NAMES = sorted(path.stem for path in FOLDER.glob("*.json") if path.stem != "expected")
OF_ROWS = "predict predict_proba decision_function transform predict_interval pred_var"
METHODS = "equation latex sympy formulas get_feature_names_out formula ranked_models"
ATTRIBUTES = """
    n_features_in_ feature_names_in_ n_features_out_ target_name_ coef_ intercept_ classes_ class_prior_
    equations_ rivals_ outliers_ noise_model_ selection_report_ input_report_ search_result_ searched_whole_
    timed_out_ fdr_controlled_ fdr_scope_
    response_name_ n_runs_ n_encoded_features_ factors_ effects_ active_effects_ aliases_ notes_ terms_ scale_
    vcomp_ fit_ fit_fn_ Zs_ y_mean_ y_std_ models_ metric_name_ selection_metrics_ probabilities_ entropies_
    frequencies_ exact_entropy_ effect_probabilities_ raster_ ratios_ transformer_
"""
SENTENCES = ("noise", "guarantee", "notes")


def plain(value):
    if hasattr(value, "get_params"):
        return {type(value).__name__: plain(value.get_params(deep=False))}
    if isinstance(value, np.random.RandomState):
        return {"draws": copy.deepcopy(value).normal(size=3).tolist()}
    if isinstance(value, pd.DataFrame | pd.Series):
        return {"index": plain(value.index.tolist()), "cells": plain(value.to_dict())}
    if isinstance(value, np.ndarray):
        return {"kind": value.dtype.kind, "shape": list(value.shape), "values": plain(value.tolist())}
    if isinstance(value, lawsmith.SearchResult):
        fields = "names scores columns trace n_rejected_redundant_final elapsed"
        depths = [node.depth for node in value.nodes]
        return {name: plain(getattr(value, name)) for name in fields.split()} | {"depths": depths}
    if hasattr(value, "__dataclass_fields__"):
        return {name: plain(getattr(value, name)) for name in value.__dataclass_fields__}
    if hasattr(value, "free_constants"):
        return value.free_constants()
    if hasattr(value, "_asdict"):
        return plain(value._asdict())
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set):
        return [plain(item) for item in (sorted(value) if isinstance(value, set) else value)]
    if isinstance(value, np.generic):
        return value.item()
    return str(value) if hasattr(value, "free_symbols") else value


def facts(model, rows):
    found = {"parameters": model}
    found |= {name: getattr(model, name)(rows) for name in OF_ROWS.split() if hasattr(model, name)}
    found |= {name: getattr(model, name)() for name in METHODS.split() if hasattr(model, name)}
    found |= {name: getattr(model, name) for name in ATTRIBUTES.split() if hasattr(model, name)}
    if hasattr(model, "summary"):
        found["summary"] = {key: item for key, item in plain(model.summary()).items() if key not in SENTENCES}
    if hasattr(model, "select_equation"):
        members = (copy.deepcopy(model).select_equation(i) for i in range(len(model.equations_)))
        found["members"] = [(one.predict_interval(rows, 0.8), one.summary().constants) for one in members]
    return plain(found)


def texts(model):
    found = {name: str(getattr(model, name)()) for name in ("summary", "equations") if hasattr(model, name)}
    if hasattr(model, "export"):
        found |= {language: model.export(language) for language in ("python", "c", "excel", "latex")}
    return found


def assert_holds(actual, recorded, where):
    if isinstance(recorded, dict):
        assert recorded.keys() <= actual.keys(), where
        for key, item in recorded.items():
            assert_holds(actual[key], item, f"{where}.{key}")
    elif isinstance(recorded, list):
        assert len(actual) == len(recorded), where
        for index, item in enumerate(recorded):
            assert_holds(actual[index], item, f"{where}[{index}]")
    elif isinstance(recorded, float):
        assert actual == pytest.approx(recorded, rel=1e-9, abs=0, nan_ok=True), where
    else:
        assert (type(actual), actual) == (type(recorded), recorded), where


def numbers_in(text):
    """Without the smallest whole numbers, which come and go with the wording."""
    return set(map(float, re.findall(r"\d+(?:\.\d+)?(?:e[-+]?\d+)?", text))) - {0, 1, 2}


def run(source, arguments):
    scope = {}
    exec(source, scope)
    results = scope["predict"](*arguments)
    return np.broadcast_arrays(*results) if isinstance(results, tuple) else results


def record_of(name):
    record = json.loads((FOLDER / "records" / f"{name}.json").read_text())
    rows = record["rows"]
    return record | {"rows": pd.DataFrame(rows) if isinstance(rows, dict) else np.array(rows)}


@pytest.fixture(params=["as written", "saved again"])
def model(request, name, tmp_path):
    model = lawsmith.load(FOLDER / f"{name}.json")
    if request.param == "saved again":
        model.save(tmp_path / "model.json")
        return lawsmith.load(tmp_path / "model.json")
    return model


@pytest.mark.parametrize("name", NAMES)
def test_a_file_gives_all_that_it_gave(name, model):
    record = record_of(name)
    assert_holds(facts(model, record["rows"]), record["facts"], name)
    written = texts(model)
    for key, recorded in record["texts"].items():
        assert numbers_in(recorded) <= numbers_in(written[key]), key
    if "python" in written:
        results = [run(source["python"], record["arguments"]) for source in (written, record["texts"])]
        np.testing.assert_allclose(*results, rtol=1e-12)


def stored(name):
    return json.loads((FOLDER / f"{name}.json").read_text())["model"]


@pytest.mark.parametrize("name", NAMES)
def test_the_migration_gives_what_the_writer_would(name):
    migrated = migrate(stored(name))
    written = VALUE.write(VALUE.read(migrated, "model"), "model")
    assert_holds(written, migrated, name)


def test_the_migration_needs_nothing_of_lawsmith(monkeypatch):
    source, expected = migrate.__code__.co_filename, [migrate(stored(name)) for name in NAMES]
    for module in [module for module in sys.modules if module.partition(".")[0] == "lawsmith"]:
        monkeypatch.setitem(sys.modules, module, None)
    alone = runpy.run_path(source)["migrate"]
    assert [alone(stored(name)) for name in NAMES] == expected


@pytest.mark.parametrize(
    ("name", "likelihood", "test"),
    [
        ("weights_groups", "normal", (0.05, "held-out", True, True, True)),
        ("rivals", "normal", (0.1, "corrected for the search", True, True, True)),
        ("no_holdout", "normal", (0.1, "corrected for the search", True, True, False)),
        ("grown", "normal", (0.1, "grown", True, True, True)),
        ("untested", "normal", (0.1, "untested", True, True, True)),
        ("instances", "normal", (0.1, "held-out", False, False, True)),
        ("every_feature", "normal", (0.1, "held-out", False, True, True)),
        ("two_classes_float", "logistic", (0.1, "corrected for the search", True, True, True)),
    ],
)
def test_the_parameters_say_how_a_result_was_tested(name, likelihood, test):
    (estimator,) = migrate(stored(name)).values()
    (result,) = estimator["fit"]["results"]
    fields = ("level", "route", "conditional", "columns_tested", "holdout_requested")
    assert (result["likelihood"], tuple(result["test"][field] for field in fields)) == (likelihood, test)


@pytest.mark.parametrize("path", ["subprocess.Popen", "lawsmith.output.saved.Path", "lawsmith.__main__.X"])
def test_other_classes_are_refused(path):
    with pytest.raises(ValueError, match="not one of lawsmith's classes"):
        migrate(stored("constant") | {"scorer": {"$class": path}})


def test_a_file_cannot_replace_a_method():
    model = VALUE.read(migrate(stored("constant") | {"predict": 1}), "model")
    assert "predict" not in vars(model)


def test_pandas_and_set_parameters_migrate():
    column = {"$array": ["bool", [2], "C", [False, True]]}
    old = [{"$frame": [[["a", column]], [3, 4]]}, {"$frozenset": ["exp"]}, {"$float": "inf"}]
    frame, *others = VALUE.read(migrate(old), "value")
    pd.testing.assert_frame_equal(frame, pd.DataFrame({"a": [False, True]}, [3, 4]))
    assert others == [frozenset(["exp"]), np.inf]
