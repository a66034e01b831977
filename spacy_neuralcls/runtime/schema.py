"""The schema of `model.ncls`, and the conversion of a model to and from its JSON.

`docs/engine.md` says what each field means. Any change to `SCHEMA` needs a new step in
`migrations.py`, which raises the version.
"""

import dataclasses
import math
from typing import Any

import numpy as np

from . import parts
from .checks import check_type, require
from .container import Arrays
from .contents import Contents
from .early_exit import EarlyExit
from .feature_columns import Column
from .readout import Readout
from .rules import Rules
from .topics import Topics

# Each kind of object: its class, and the name and type of each field in the file.
# They follow the order of the class's fields, whose own names the file does not use.
SCHEMA: dict[str, tuple[type, dict[str, str]]] = {
    "Model": (
        Contents,
        {
            "rules": "Rules",
            "normalizes": "boolean",
            "symbols": "Symbols",
            "network": "Network",
            "ngrams": "Ngrams or null",
            "readout": "Readout",
            "lang": "string",
            "history": "object",
            "source": "string or null",
            "early_exit": "EarlyExit or null",
        },
    ),
    "EarlyExit": (
        EarlyExit,
        {
            "glance_weight": "number",
            "ngram_weight": "number",
            "bias": "array",
            "ngram_share": "number",
            "margin": "number",
        },
    ),
    "Rules": (
        Rules,
        {
            "patterns": "object",
            "specials": "object",
            "faster_heuristics": "boolean",
            "form": "integer",
        },
    ),
    "Symbols": (parts.Symbols, {"hashes": "array", "numbers": "array"}),
    "Network": (
        parts.Network,
        {
            "embedding": "Embedding",
            "layers": "list of Convolution or LSTM",
            "pooling": "string",
            "head": "list of Dense",
        },
    ),
    "Embedding": (
        parts.Embedding,
        {
            "bias": "array",
            "table": "array",
            "bag_weights": "array",
            "ngram_sizes": "list of integer",
            "has_pairs": "boolean",
            "vectors": "Vectors or null",
        },
    ),
    "Vectors": (
        parts.Vectors,
        {
            "keys": "array",
            "rows": "array",
            "table": "array",
            "scale": "number",
            "is_normalized": "boolean",
            "by_lower": "boolean",
        },
    ),
    "Matrix": (
        parts.Matrix,
        {"weights": "array", "scales": "array or null", "bias": "array"},
    ),
    "Convolution": (
        parts.Convolution,
        {
            "input": "Matrix",
            "sizes": "list of integer",
            "counts": "list of integer",
            "bias": "array",
            "activation": "string",
            "is_residual": "boolean",
        },
    ),
    "LSTM": (parts.LSTM, {"input": "Matrix", "recurrent": "list of Matrix"}),
    "Dense": (parts.Dense, {"matrix": "Matrix", "activation": "string"}),
    "Ngrams": (
        parts.Ngrams,
        {
            "words": "NgramBlock",
            "chars": "NgramBlock",
            "bias": "array",
            "by_word": "boolean",
            "vectors": "VectorBlock or null",
        },
    ),
    "NgramBlock": (
        parts.NgramBlock,
        {
            "keys": "array",
            "idf": "array",
            "weights": "array or SparseWeights",
            "scales": "array",
        },
    ),
    "SparseWeights": (
        parts.SparseWeights,
        {"sizes": "array", "labels": "array", "values": "array"},
    ),
    "VectorBlock": (
        parts.VectorBlock,
        {"vectors": "Vectors", "idf": "array", "weights": "array"},
    ),
    "Readout": (
        Readout,
        {
            "task": "string",
            "labels": "list of string",
            "blend": "list of number",
            "means": "list of number",
            "deviations": "list of number",
            "thresholds": "list of number",
            "precision": "number or null",
            "scores_empty_texts": "boolean",
            "none_label": "string or null",
            "columns": "list of Column",
            "topics": "Topics or null",
        },
    ),
    "Topics": (
        Topics,
        {
            "axes": "array",
            "centres": "array",
            "reaches": "array",
            "power": "number",
            "always_apply": "boolean",
        },
    ),
    "Column": (
        Column,
        {
            "name": "string",
            "is_numeric": "boolean",
            "values": "list of string",
            "knots": "list of number",
            "weights": "array",
        },
    ),
}

# A file may leave these fields out, and the class's defaults then hold.
OPTIONAL = {"always_apply", "columns", "topics", "early_exit"}

_KINDS = {part: kind for kind, (part, _) in SCHEMA.items()}
# The types of the schema that each type of JSON's can stand for.
_JSON_TYPES = {
    type(None): {"null"},
    bool: {"boolean"},
    int: {"integer", "number"},
    float: {"number"},
    str: {"string"},
    dict: {"object"},
}


def encode(contents: Contents) -> tuple[dict[str, Any], Arrays]:
    """Convert a model to JSON's types, and to the arrays that those name.

    An array that two parts share is stored once.
    """
    named: dict[int, tuple[str, np.ndarray]] = {}

    def convert(value: Any, place: str) -> Any:
        if isinstance(value, np.ndarray):
            return named.setdefault(id(value), (place, value))[0]
        if isinstance(value, list):
            return [convert(item, f"{place}.{i}") for i, item in enumerate(value)]
        if (kind := _KINDS.get(type(value))) is None:
            return value
        fields = zip(SCHEMA[kind][1], dataclasses.fields(value), strict=True)
        return {"type": kind} | {
            name: convert(getattr(value, field.name), f"{place}.{name}")
            for name, field in fields
        }

    return convert(contents, "model"), dict(named.values())


def decode(value: Any, arrays: Arrays, expected: str = "Model") -> Any:
    """Build what some JSON describes, and check that it has the `expected` type."""
    if expected.startswith("list of "):
        check_type("a list", value, list)
        item_type = expected.removeprefix("list of ")
        return [decode(item, arrays, item_type) for item in value]
    allowed = set(expected.split(" or "))
    if "array" in allowed and isinstance(value, str):
        return arrays[value]
    if allowed & _JSON_TYPES.get(type(value), set()):
        require("number" not in allowed or math.isfinite(value or 0), "a finite number")
        return value
    require(isinstance(value, dict) and value["type"] in allowed, expected)
    part, fields = SCHEMA[value["type"]]
    is_whole = fields.keys() - OPTIONAL <= value.keys() <= {"type", *fields}
    require(is_whole, f"the fields of {value['type']}")
    pairs = zip(fields, dataclasses.fields(part), strict=True)
    return part(
        **{
            field.name: decode(value[name], arrays, fields[name])
            for name, field in pairs
            if name in value
        }
    )
