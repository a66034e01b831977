"""`model.ncls`: a whole classifier, as arrays and a description in JSON."""

import json
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from . import features, parts
from .checks import check_type, require
from .container import Arrays, FormatError, read_container, write_container
from .readout import Readout
from .rules import Rules


@dataclass(frozen=True, eq=False)
class Contents:
    rules: Rules
    normalizes: bool
    symbols: parts.Symbols
    network: parts.Network
    ngrams: parts.Ngrams | None
    readout: Readout
    lang: str
    # What `train` recorded of the data and the run.
    history: dict[str, Any]
    # The digest of the pipeline's folder that this was made from, if `train` did it.
    source: str | None = None

    def __post_init__(self) -> None:
        check_type("the tokenizer", self.rules, Rules)
        check_type("normalizes", self.normalizes, bool)
        check_type("the symbols", self.symbols, parts.Symbols)
        check_type("the network", self.network, parts.Network)
        check_type("the n-gram model", self.ngrams, parts.Ngrams, None)
        check_type("the readout", self.readout, Readout)
        check_type("the language", self.lang, str)
        check_type("the history", self.history, dict)
        check_type("the source", self.source, str, None)
        require(self.network.pooling, "a network that pools")
        widths = {self.network.output_width, len(self.readout.labels)}
        widths.update([len(self.ngrams.bias)] if self.ngrams else [])
        require(len(widths) == 1, "an output for each label")


# A file can name no other class.
_PARTS = {
    kind.__name__: kind
    for kind in (
        Contents,
        Readout,
        Rules,
        parts.Convolution,
        parts.Dense,
        parts.Embedding,
        parts.LSTM,
        parts.Matrix,
        parts.Network,
        parts.NgramBlock,
        parts.Ngrams,
        parts.Symbols,
        parts.Vectors,
    )
}


def write_model(file: BinaryIO, contents: Contents) -> None:
    arrays: Arrays = {}
    model = _encode(contents, "model", arrays)
    version = {}
    if contents.readout.none_label is None:
        # Servers that are not yet upgraded can then read it.
        del model["fields"]["readout"]["fields"]["none_label"]
        version = {"version": "1"}
    metadata = {"features": json.dumps(features.SETTINGS), "model": json.dumps(model)}
    write_container(file, arrays, metadata | version)


def read_model(path: Path) -> Contents:
    """Raises `ValueError` unless the file is whole, and of a format that we know."""
    try:
        arrays, metadata = read_container(path)
        require(json.loads(metadata["features"]) == features.SETTINGS, "our features")
        contents = _decode(json.loads(metadata["model"]), arrays)
        check_type("the model", contents, Contents)
    except FormatError as error:
        raise ValueError(f"{path}: {error}") from None
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        OverflowError,
        RecursionError,
    ) as error:
        raise ValueError(
            f"{path}: the model file is damaged or cut short. Copy or export it again."
        ) from error
    return contents


def _encode(value: Any, name: str, arrays: Arrays) -> Any:
    if isinstance(value, np.ndarray):
        arrays[name] = value
        return {"array": name}
    if isinstance(value, dict):
        return {"json": value}
    if isinstance(value, list):
        return [_encode(item, f"{name}.{i}", arrays) for i, item in enumerate(value)]
    if type(value) in _PARTS.values():
        own = {
            field.name: _encode(
                getattr(value, field.name), f"{name}.{field.name}", arrays
            )
            for field in fields(value)
        }
        return {"part": type(value).__name__, "fields": own}
    return value


def _decode(value: Any, arrays: Arrays) -> Any:
    if isinstance(value, list):
        return [_decode(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    if "array" in value:
        return arrays[value["array"]]
    if "json" in value:
        return value["json"]
    own = {name: _decode(field, arrays) for name, field in value["fields"].items()}
    return _PARTS[value["part"]](**own)
