"""`Features`: numbers that functions compute from a Doc, beside an encoder."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from spacy.tokens import Doc
from spacy.util import registry
from spacy.vocab import Vocab
from thinc.api import Model
from thinc.types import Floats2d

from ...nn.features import Features
from ...nn.mlp import Activation
from ...trees.shapes import Bounds
from ..bridge.shim import TorchShim, torch_shim
from ..checks import check_choice, check_sizes
from ..normal_docs import source_of
from ..views import Attr
from .extractors import Extractor, create_text_statistics
from .layer import (
    EncoderLayer,
    Encoding,
    encode_subtrees,
    initialize_encoder,
    is_encoder,
)

NAME = "spacy_neuralcls.Features.v1"


class FeatureEncoding(Encoding):
    extractors = Attr[dict[str, Extractor]]({})

    @property
    def beside(self) -> EncoderLayer | None:
        return next(iter(self.model.layers), None)


@registry.architectures(NAME)
def build_features(
    *,
    extractors: dict | None = None,
    beside: Model | None = None,
    depth: int = 0,
    width: int = 64,
    activation: Activation = "relu",
) -> EncoderLayer:
    """Build an encoder that joins the extractors' numbers to `beside`'s vector."""
    check_sizes(NAME, 0, depth=depth)
    check_sizes(NAME, 1, width=width)
    check_choice(NAME, Activation, activation=activation)
    if extractors is None:
        extractors = {"statistics": create_text_statistics()}
    functions = extractors.values() if isinstance(extractors, dict) else []
    if not functions or not all(map(callable, functions)):
        raise ValueError(
            f"{NAME}: extractors must have a named block for each function, such as "
            f"[...encode.extractors.mine] with @misc in it, but is {extractors!r}."
        )
    if beside is not None and not is_encoder(beside):
        raise ValueError(
            f"{NAME}: beside must be one of this package's encoders, such as "
            f"spacy_neuralcls.CNN.v1, but is '{beside.name}'."
        )
    layer: EncoderLayer = Model(
        "spacy_neuralcls.Features",
        _forward,
        layers=[] if beside is None else [beside],
        shims=[TorchShim(Features, width=width, depth=depth, activation=activation)],
        attrs={"dropout_rate": 0.0},
    )
    features = FeatureEncoding(layer)
    features.spans_key = None if beside is None else Encoding(beside).spans_key
    features.reads_embeddings = beside is not None
    # Saving a config may reorder its blocks.
    features.extractors = dict(sorted(extractors.items()))
    features.initialize_encoder = _initialize
    features.encode_subtrees = _encode_subtrees
    return layer


def _initialize(
    model: EncoderLayer, docs: list[Doc] | None, *, input_width: int, per_token: bool
) -> int:
    if per_token:
        raise ValueError(
            f"{NAME} describes whole texts, so it goes in a Classifier, not a Tok2Vec."
        )
    width = 0
    if beside := FeatureEncoding(model).beside:
        width = initialize_encoder(
            beside, docs, input_width=input_width, per_token=False
        )
    # The sample gives only the counts. Training gathers the statistics.
    sample = next((doc for doc in docs or [] if len(doc)), Doc(Vocab(), ["text"]))
    sample = source_of(sample).doc
    counts = {
        name: len(_extract(name, extractor, sample))
        for name, extractor in FeatureEncoding(model).extractors.items()
    }
    shim = torch_shim(model)
    shim.build(input_width=width, counts=counts)
    return shim.module.output_width


def _forward(
    model: EncoderLayer, inputs: tuple[list[Doc], list[Floats2d]], is_train: bool
) -> tuple[Floats2d, Callable]:
    docs, embeddings = inputs
    if beside := FeatureEncoding(model).beside:
        return _join(model, docs, *beside(inputs, is_train), is_train)
    nothing = model.ops.alloc2f(len(docs), 0)
    return _join(model, docs, nothing, lambda _: embeddings, is_train)


def _encode_subtrees(
    model: EncoderLayer,
    docs: list[Doc],
    embeddings: list[Floats2d],
    phrases: list[list[Bounds]],
    is_train: bool,
) -> tuple[Floats2d, Callable]:
    (beside,) = model.layers
    encoded = encode_subtrees(beside, docs, embeddings, phrases, is_train)
    texts = [
        doc if end - start == len(doc) else doc[start:end].as_doc()
        for doc, bounds in zip(docs, phrases, strict=True)
        for start, end in bounds
    ]
    return _join(model, texts, *encoded, is_train)


def _join(
    model: EncoderLayer,
    docs: list[Doc],
    vectors: Floats2d,
    backprop_vectors: Callable,
    is_train: bool,
) -> tuple[Floats2d, Callable]:
    # An extractor never sees an empty text, so it may divide by the length.
    filled = np.flatnonzero([len(doc) for doc in docs])
    # It may read any annotation, so it gets the pipeline's own Doc.
    values = _values(model, [source_of(docs[i]).doc for i in filled])
    rows, backprop_rows = torch_shim(model).run(
        model, vectors, values, filled, is_train=is_train
    )
    return rows, lambda d_rows: backprop_vectors(backprop_rows(d_rows))


def _values(model: EncoderLayer, docs: list[Doc]) -> NDArray[np.float64]:
    """Run the extractors, giving a row of features for each text."""
    extractors = FeatureEncoding(model).extractors
    counts = torch_shim(model).module.counts
    if extractors.keys() != counts.keys():
        raise ValueError(
            f"{NAME} was initialized with the extractors {[*counts]}, but now has "
            f"{[*extractors]}. Restore them, or train again."
        )
    blocks = []
    for name, extractor in extractors.items():
        blocks.append(np.empty((len(docs), counts[name])))
        for row, doc in zip(blocks[-1], docs, strict=True):
            row[:] = _extract(name, extractor, doc, counts[name])
    return np.hstack(blocks)


def _extract(
    name: str, extractor: Extractor, doc: Doc, count: int | None = None
) -> NDArray[np.float64]:
    result = extractor(doc)
    try:
        values = np.asarray(result, dtype=np.float64)
    except (TypeError, ValueError):
        values = np.empty(0)
    fits = values.ndim == 1 and 0 < len(values) == (count or len(values))
    if not fits or not np.isfinite(values).all():
        raise ValueError(
            f"{NAME}: the extractor {name!r} must return a list of "
            f"{count or 'one or more'} finite numbers, but for {doc.text[:40]!r} it "
            f"returned {result!r:.200}."
        )
    return values
