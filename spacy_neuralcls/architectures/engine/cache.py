"""The engine for a model's weights as they are now, and how Docs are given to it."""

from typing import Any

import numpy as np
from spacy.tokens import Doc
from spacy.vocab import Vocab
from thinc.api import Model

from ...runtime import parts
from ...runtime.engine import Engine
from ...runtime.forms import normalize
from ...runtime.reference import Outputs
from ..bridge.shim import TorchShim
from ..bridge.updates import DIVERGED
from ..embed.own_vectors import reads_vocab_vectors
from ..normal_docs import normal_doc
from .compiling import compile_network, missing_part, vocab_vectors
from .text_reader import text_of
from .token_rules import symbols


class EngineCache:
    """An attribute of the model. thinc cannot save it, and a copy of it is empty."""

    def __init__(self) -> None:
        # Each is a stamp with its value, so that threads see both change at once.
        self._engine: tuple[Any, Any] = None, None
        self._vectors: tuple[Any, parts.Vectors | None] = None, None

    def find(self, model: Model, vocab: Vocab, on_cpu: bool) -> Engine:
        vectors: Any = vocab.vectors
        data = getattr(vectors, "data", None)
        of_vectors = id(vectors), id(data), getattr(vectors, "n_keys", 0)
        of_weights = [
            (shim.id, shim.revision)
            for layer in model.layers
            for shim in layer.shims
            if isinstance(shim, TorchShim)
        ]
        attrs = model.attrs.get("ngrams"), model.attrs.get("reader")
        stamp = of_vectors, of_weights, attrs, on_cpu
        known, engine = self._engine
        if known != stamp:
            engine = self._build(model, vectors, of_vectors, on_cpu)
            self._engine = stamp, engine
        return engine

    def _build(self, model: Model, vectors: Any, stamp: tuple, on_cpu: bool) -> Engine:
        reader, network = model.attrs.get("reader"), None
        if on_cpu and not missing_part(model, vectors):
            table = None
            if reads_vocab_vectors(embed := model.layers[0]):
                if self._vectors[0] != stamp:
                    self._vectors = stamp, vocab_vectors(embed, vectors)
                table = self._vectors[1]
            int8 = reader is not None and not reads_vocab_vectors(embed)
            network = compile_network(model, table, int8=int8)
        ngrams = model.attrs.get("ngrams")
        if ngrams is not None:
            ngrams = ngrams.compile(model.get_dim("nO"), int8=reader is not None)
        rules = reader and reader.rules
        return Engine(rules, symbols(), network, ngrams, normalizes=bool(rules))

    def __reduce__(self) -> tuple:
        return EngineCache, ()


def find_engine(model: Model, vocab: Vocab, *, on_cpu: bool = False) -> Engine:
    """It has no `network` if there is a `missing_part` or, unless `on_cpu`, a GPU."""
    on_cpu = on_cpu or model.ops.device_type == "cpu"
    return model.attrs["engine"].find(model, vocab, on_cpu)


def run_engine(model: Model, docs: list[Doc]) -> Outputs:
    """The network's and the n-gram model's outputs. `None` leaves one to the caller."""
    if not docs:
        return None, None
    engine = find_engine(model, docs[0].vocab)
    if not (engine.network or engine.ngrams):
        return None, None
    if engine.rules:
        outputs, scores = engine.run_texts([*map(text_of, docs)])
    else:
        outputs, scores = engine.run_words([words_of(model, doc) for doc in docs])
    if outputs is not None and not np.isfinite(outputs).all():
        raise ValueError(DIVERGED.format(what=f"output of {model.name}"))
    return outputs, scores


def words_of(model: Model, doc: Doc) -> list[str]:
    """The words that the model's network and n-grams see."""
    if reader := model.attrs.get("reader"):
        return reader.words(doc)
    if model.attrs.get("normalize"):
        return [token.text for token in normal_doc(doc)]
    if model.layers[0].attrs.get("normalizes"):
        return [normalize(token.text) or token.text for token in doc]
    return [token.text for token in doc]
