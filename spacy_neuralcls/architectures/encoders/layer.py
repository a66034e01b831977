"""Wraps any `nn.Encoder` as a thinc layer, for `Classifier` and `Tok2Vec`.

A layer that wraps another encoder has its own `initialize_encoder` and
`encode_subtrees`, as attributes of those names.
"""

import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
from spacy.tokens import Doc
from thinc.api import Model
from thinc.types import Floats2d

from ...nn.encoder import Encoder
from ...nn.ragged import Indices, starts
from ...trees.binarize import find_subtrees, node_depths
from ...trees.shapes import Bounds
from ...trees.spans import read_bounds
from ..bridge.shim import TorchShim, torch_shim
from ..caller import is_debugging
from ..normal_docs import source_of
from .attention import AttentionWriter

EncoderLayer = Model[tuple[list[Doc], list[Floats2d]], Floats2d]


class ShapeSamples(weakref.WeakSet[Doc]):
    """The Docs that thinc runs to infer shapes, before any component gives them trees.

    thinc does not save this attribute, and a copy of it is empty.
    """

    def __reduce__(self) -> tuple:
        return ShapeSamples, ()


def encoder_layer(
    module_class: type[Encoder], *, spans_key: str | None = None, **settings: Any
) -> EncoderLayer:
    """With a `spans_key`, the module is also given the trees in that span group."""
    attrs: dict[str, Any] = {"dropout_rate": 0.0, "spans_key": spans_key}
    if settings.get("pooling") == "attention":
        attrs["attention"] = AttentionWriter()
    return Model(
        f"spacy_neuralcls.{module_class.__name__}",
        _forward,
        init=_init,
        dims={"nO": None},
        shims=[TorchShim(module_class, **settings)],
        attrs=attrs,
    )


def is_encoder(model: Model) -> bool:
    return any(
        isinstance(shim, TorchShim) and issubclass(shim.module_class, Encoder)
        for shim in model.shims
    )


def needs_docs(model: EncoderLayer) -> bool:
    """Whether the encoder reads more of a Doc than its words, or writes to it."""
    wraps_another = "initialize_encoder" in model.attrs
    has_attention = "attention" in model.attrs
    return wraps_another or has_attention or model.attrs["spans_key"] is not None


def initialize_encoder(
    model: EncoderLayer, docs: list[Doc] | None, *, input_width: int, per_token: bool
) -> int:
    """Build the module, for tokens or for texts. Returns its output width."""
    if own := model.attrs.get("initialize_encoder"):
        return own(model, docs, input_width=input_width, per_token=per_token)
    shim = torch_shim(model)
    shim.build(input_width=input_width, per_token=per_token)
    if per_token and model.attrs["spans_key"] is not None:
        model.attrs["shape_samples"] = ShapeSamples(docs)
    return shim.module.output_width


def _init(model: EncoderLayer, X: list[Floats2d] | None = None, Y: Any = None) -> None:
    """Only another package's layer calls this, such as `spacy.Tok2Vec.v2`."""
    if model.attrs["spans_key"] is not None or not X:
        raise ValueError(
            f"{model.name} cannot be the encode of this layer. Use "
            "spacy_neuralcls.Tok2Vec.v1, which takes any tok2vec layer as its embed."
        )
    width = initialize_encoder(model, None, input_width=X[0].shape[1], per_token=True)
    model.set_dim("nO", width, force=True)


def _forward(model: EncoderLayer, inputs: Any, is_train: bool) -> tuple[Any, Callable]:
    """Another package's layer passes no Docs, and takes an array for each text."""
    if isinstance(inputs, tuple):
        docs, embeddings = inputs
        return _encode(model, docs, embeddings, is_train)
    rows, backprop = _encode(model, inputs, inputs, is_train)
    join = model.ops.xp.concatenate
    return split_by_doc(rows, inputs), lambda d_states: backprop(join(d_states))


def _encode(
    model: EncoderLayer, docs: list[Doc], embeddings: list[Floats2d], is_train: bool
) -> tuple[Floats2d, Callable]:
    ops, shim = model.ops, torch_shim(model)
    lengths = np.array([len(doc) for doc in docs], dtype=np.int64)
    # Modules never see an empty text. Its vector is zeros.
    filled = np.flatnonzero(lengths)
    per_token, width = shim.module.per_token, shim.module.output_width
    if not len(filled):
        zeros = ops.alloc2f(0 if per_token else len(docs), width)
        return zeros, lambda _: embeddings

    x = ops.xp.concatenate([embeddings[i] for i in filled])
    indices = [lengths[filled]]
    if model.attrs["spans_key"] is not None:
        trees = [tree_depths(model, docs[i], is_train) for i in filled]
        indices.append(np.concatenate(trees))
    rows, backprop_rows = _run(model, docs, x, *indices, is_train=is_train)
    has_gaps = not per_token and len(filled) < len(docs)
    if has_gaps:
        rows, present = ops.alloc2f(len(docs), width), rows
        rows[ops.xp.asarray(filled)] = present

    def backprop(d_rows: Floats2d) -> list[Floats2d]:
        d_x = backprop_rows(d_rows[ops.xp.asarray(filled)] if has_gaps else d_rows)
        return split_by_doc(d_x, docs)

    return rows, backprop


def encode_subtrees(
    model: EncoderLayer,
    docs: list[Doc],
    embeddings: list[Floats2d],
    phrases: list[list[Bounds]],
    is_train: bool,
) -> tuple[Floats2d, Callable]:
    """A vector for each phrase, in one pass. Each must be a node of its Doc's tree."""
    if own := model.attrs.get("encode_subtrees"):
        return own(model, docs, embeddings, phrases, is_train)
    lengths = np.array([len(doc) for doc in docs], dtype=np.int64)
    trees = [tree_depths(model, doc, is_train) for doc in docs]
    offsets = starts(2 * lengths - 1)
    subtrees = np.concatenate(
        [
            find_subtrees(depths, bounds) + offset
            for depths, bounds, offset in zip(trees, phrases, offsets, strict=True)
        ]
    )
    x = model.ops.xp.concatenate(embeddings)
    rows, backprop = _run(
        model, docs, x, lengths, np.concatenate(trees), subtrees, is_train=is_train
    )
    return rows, lambda d_rows: split_by_doc(backprop(d_rows), docs)


def _run(
    model: EncoderLayer, docs: list[Doc], x: Floats2d, *indices: Indices, is_train: bool
) -> tuple[Floats2d, Callable]:
    shim, writer = torch_shim(model), model.attrs.get("attention")
    # Loaded weights bring their own pooling, whatever the config says.
    pools_by_attention = shim.cfg.get("pooling") == "attention"
    if is_train or shim.module.per_token or not (writer and pools_by_attention):
        return shim.run(model, x, *indices, is_train=is_train)
    with writer.writing(model, docs):
        return shim.run(model, x, *indices, is_train=False)


def tree_depths(model: EncoderLayer, doc: Doc, is_train: bool) -> Indices:
    key, samples = model.attrs["spans_key"], model.attrs.get("shape_samples", ())
    if key not in doc.spans:
        is_sample = not is_train and source_of(doc).doc in samples
        # `spacy debug model` runs no component before the one that it checks.
        if is_sample or is_debugging("model"):
            return node_depths(len(doc), [])
    return node_depths(len(doc), read_bounds(doc, key))


def split_by_doc(rows: Floats2d, docs: list[Doc]) -> list[Floats2d]:
    """A row for each token -> an array for each Doc, without copying."""
    arrays, start = [], 0
    for doc in docs:
        arrays.append(rows[start : start + len(doc)])
        start += len(doc)
    return arrays
