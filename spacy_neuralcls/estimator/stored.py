"""What a saved model records of its estimator, and what stands in where it has none."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ..data.arrays import LabelCodec, distinct_names
from ..data.options import ReadOptions
from ..models.pipeline import PipelineModel
from ..models.saving import relative_path
from ..training.earlier_model import nearest_arch

# In the history. It is a string of JSON, since spaCy's would change a float's digits.
RECORD_KEY = "estimator"
RECORD_VERSION = 1
FLAGS = {"false": False, "true": True}
CONTAINERS = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}

Record = dict[str, Any]


def write_record(model: PipelineModel, params: Record, state: Record) -> None:
    """Put an estimator's parameters and fitted state in its model's history."""
    for name in ("base", "vectors"):
        if isinstance(value := params[name], str | os.PathLike):
            is_absolute = os.path.isabs(value)
            params[name] = str(relative_path(Path(value)) if is_absolute else value)
    record = {"version": RECORD_VERSION, "params": params} | state
    model.history[RECORD_KEY] = json.dumps(record, default=_plain)


def read_record(model: PipelineModel) -> Record:
    """Read that record or, if there is none, work one out from the pipeline."""
    if RECORD_KEY not in model.history:
        return _infer_record(model)
    record = json.loads(model.history[RECORD_KEY])
    if record["version"] > RECORD_VERSION:
        raise ValueError(f"{model.location.name} needs a later spacy_neuralcls.")
    return record


def describe_codec(codec: LabelCodec) -> Record:
    return {
        "classes": codec.classes.tolist(),
        "classes_dtype": codec.classes.dtype.str,
        "form": getattr(codec.form, "__name__", codec.form),
        "dtype": None if codec.dtype is None else codec.dtype.str,
    }


def make_codec(record: Record) -> LabelCodec:
    classes, form = np.array(record["classes"], record["classes_dtype"]), record["form"]
    if form not in ("single", "indicators", "sparse"):
        form = CONTAINERS.get(form, list)
    return LabelCodec(classes, form, record["dtype"] and np.dtype(record["dtype"]))


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _infer_record(model: PipelineModel) -> Record:
    options, names = ReadOptions.of_model(model), [*model.pipe.label_data]
    titles = [*(options.text_columns or ["text"]), *options.feature_columns]
    is_named = titles != distinct_names((), len(titles), "text")
    record = {
        "params": _infer_params(model),
        "columns": len(titles),
        "titles": titles if is_named else None,
    }
    if model.task == "regression":
        given = [*options.label_columns]
        names = given if sorted(given) == sorted(names) else names
        return record | {"names": names, "shape": [len(names)] if names[1:] else []}
    codec = _infer_codec(names, is_single=model.task == "textcat")
    counts, rows = model.history.get("label_counts"), model.history.get("rows")
    priors = [
        counts.get(x, 0) / rows if counts else 1 / len(names) for x in codec.names
    ]
    return record | describe_codec(codec) | {"names": codec.names, "priors": priors}


def _infer_params(model: PipelineModel) -> Record:
    config = model.nlp.config.interpolate()
    component = config["components"][model.pipe.name]
    params = {
        "base": "base" in config["paths"],
        "vectors": config["paths"].get("vectors"),
        "feature_columns": [*model.feature_columns] or None,
        "lang": model.lang,
        "random_state": config["system"].get("seed", 0),
        "balance": component.get("class_weights") == "balanced",
        "none_label": model.none_label,
    }
    if "encode" in (network := component["model"]):
        return params | {"arch": nearest_arch(network)}
    is_perceptron = "Perceptron" in network["@architectures"]
    return params | ({"arch": "perceptron"} if is_perceptron else {})


def _infer_codec(names: list[str], *, is_single: bool) -> LabelCodec:
    """Take the labels for numbers or booleans, if all are spelt as those are."""
    form = "single" if is_single else list
    with suppress(ValueError):
        classes = np.unique([FLAGS[x] if x in FLAGS else int(x) for x in names])
        is_plain = classes.dtype.kind in "bi"
        if is_plain and sorted(LabelCodec(classes, form).names) == sorted(names):
            if is_single or classes.tolist() != [*range(len(names))]:
                return LabelCodec(classes, form)
            return LabelCodec(classes, "indicators", np.dtype(int))
    return LabelCodec(np.array(sorted(names), object), form)
