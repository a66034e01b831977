"""Wraps any `nn.Encoder` as a thinc layer, for `Classifier` and `Tok2Vec`."""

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
from ...trees.spans import NO_TREES, read_bounds
from ..bridge.shim import TorchShim, torch_shim
from ..normal_docs import source_of
from ..views import Attr, View
from .attention import AttentionWriter

EncoderLayer = Model[tuple[list[Doc], list[Floats2d]], Floats2d]


class TrialDocs(weakref.WeakSet[Doc]):
    """Docs that may do without trees, because nothing is learned from them.

    thinc runs a few to infer shapes, and `spacy debug model` to try the model, before
    any component has given them trees. The set is not saved, and a copy of it is empty.
    """

    def __reduce__(self) -> tuple:
        return TrialDocs, ()


class Encoding(View):
    """The settings and helpers of an encoder's layer."""

    # The span group of the trees that it reads, if it reads any.
    spans_key = Attr[str | None](None)
    trial_docs = Attr[TrialDocs | None](None)
    attention = Attr[AttentionWriter | None](None)
    reads_embeddings = Attr(True)
    # Whether the engine multiplies by a TreeLSTM's cell in int8.
    int8 = Attr(False)
    # A layer that wraps another encoder replaces the two functions of these names.
    initialize_encoder = Attr[Callable | None](None)
    encode_subtrees = Attr[Callable | None](None)

    @property
    def needs_docs(self) -> bool:
        """Whether it reads more of a Doc than its words, or writes to it."""
        reads_trees = self.spans_key is not None
        return reads_trees or bool(self.attention or self.initialize_encoder)


def encoder_layer(
    module_class: type[Encoder], *, spans_key: str | None = None, **settings: Any
) -> EncoderLayer:
    """Wrap a module. With a `spans_key`, it is also given that span group's trees."""
    layer: EncoderLayer = Model(
        f"spacy_neuralcls.{module_class.__name__}",
        _forward,
        init=_init,
        dims={"nO": None},
        shims=[TorchShim(module_class, **settings)],
        attrs={"dropout_rate": 0.0},
    )
    encoding = Encoding(layer)
    encoding.spans_key = spans_key
    if spans_key is not None:
        encoding.trial_docs = TrialDocs()
    if settings.get("pooling") == "attention":
        encoding.attention = AttentionWriter()
    return layer


def is_encoder(model: Model) -> bool:
    return any(
        isinstance(shim, TorchShim) and issubclass(shim.module_class, Encoder)
        for shim in model.shims
    )


def initialize_encoder(
    model: EncoderLayer, docs: list[Doc] | None, *, input_width: int, per_token: bool
) -> int:
    """Build the module, for tokens or for texts. Returns its output width."""
    encoding = Encoding(model)
    if own := encoding.initialize_encoder:
        return own(model, docs, input_width=input_width, per_token=per_token)
    shim = torch_shim(model)
    shim.build(input_width=input_width, per_token=per_token)
    if per_token and encoding.spans_key is not None:
        encoding.trial_docs = TrialDocs(docs)
    return shim.module.output_width


def _init(model: EncoderLayer, X: list[Floats2d] | None = None, Y: Any = None) -> None:
    """Initialise it as the encoder of another package's layer, such as spaCy's."""
    if Encoding(model).spans_key is not None or not X:
        raise ValueError(
            f"{model.name} cannot be the encode of this layer. Use "
            "spacy_neuralcls.Tok2Vec.v1, which takes any tok2vec layer as its embed."
        )
    width = initialize_encoder(model, None, input_width=X[0].shape[1], per_token=True)
    model.set_dim("nO", width, force=True)


def _forward(model: EncoderLayer, inputs: Any, is_train: bool) -> tuple[Any, Callable]:
    """Encode Docs with their embeddings or, for another package, embeddings alone."""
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
    if Encoding(model).spans_key is not None:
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
    """Encode each phrase, in one pass. Each must be a node of its Doc's tree."""
    if own := Encoding(model).encode_subtrees:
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
    shim, writer = torch_shim(model), Encoding(model).attention
    # Loaded weights bring their own pooling, whatever the config says.
    pools_by_attention = shim.cfg.get("pooling") == "attention"
    if is_train or shim.module.per_token or not (writer and pools_by_attention):
        return shim.run(model, x, *indices, is_train=is_train)
    with writer.writing(docs):
        return shim.run(model, x, *indices, is_train=False)


def tree_depths(model: EncoderLayer, doc: Doc, is_train: bool) -> Indices:
    """Find the depth of each node of the Doc's binary tree."""
    encoding = Encoding(model)
    key, trials = encoding.spans_key, encoding.trial_docs
    assert key is not None
    assert trials is not None
    if key not in doc.spans:
        if is_train:
            # A trial looks like training until the update, so that is what fails.
            torch_shim(model).refusal = NO_TREES.format(key=key)
            trials.add(source_of(doc).doc)
        if source_of(doc).doc in trials:
            return node_depths(len(doc), [])
    return node_depths(len(doc), read_bounds(doc, key))


def split_by_doc(rows: Floats2d, docs: list[Doc]) -> list[Floats2d]:
    """Split the tokens' rows into an array for each Doc, without copying."""
    arrays, start = [], 0
    for doc in docs:
        arrays.append(rows[start : start + len(doc)])
        start += len(doc)
    return arrays
