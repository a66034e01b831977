from collections.abc import Callable

import numpy as np
from spacy.attrs import ORTH
from spacy.tokens import Doc
from spacy.util import registry
from spacy.vectors import BaseVectors
from thinc.api import Model
from thinc.types import Floats2d

from ..nn.embed import Embed
from ..nn.ragged import Indices
from .bridge import TorchShim, torch_shim
from .checks import check_flags, check_fractions, check_sizes
from .encoder import split_by_doc
from .word_features import (
    hashed_features,
    hashed_pairs,
    pretrained_vectors,
    vector_attrs,
)

NAME = "spacy_neuralcls.Embed.v1"

# Beside pretrained vectors, fast rows memorise the training set before the
# network has learned to use the vectors.
SCALE_WITH_VECTORS = 0.3
SCALE_WITHOUT_VECTORS = 1.0


@registry.architectures(NAME)
def build_embed(
    *,
    width: int | None = None,
    learned_width: int = 96,
    rows: int = 50000,
    ngram_sizes: list[int] = [3, 4],  # noqa: B006 (copied below)
    word_pairs: bool = False,
    include_static_vectors: bool = True,
    word_dropout: float = 0.25,
    learn_rate_scale: float | None = None,
) -> Model[list[Doc], list[Floats2d]]:
    """Learned word and subword features beside the pipeline's vectors, if any."""
    check_sizes(NAME, 1, learned_width=learned_width, rows=rows)
    for size in ngram_sizes:
        check_sizes(NAME, 1, ngram_sizes=size)
    if width is not None:
        check_sizes(NAME, 1, width=width)
    check_flags(
        NAME, word_pairs=word_pairs, include_static_vectors=include_static_vectors
    )
    check_fractions(NAME, word_dropout=word_dropout)
    if learn_rate_scale is not None and not learn_rate_scale >= 0:
        raise ValueError(
            f"{NAME}: learn_rate_scale must be at least 0, but is {learn_rate_scale}."
        )
    shim = TorchShim(
        Embed,
        width=width,
        learned_width=learned_width,
        rows=rows,
        word_dropout=word_dropout,
    )
    return Model(
        "spacy_neuralcls.Embed",
        _forward,
        init=_init,
        dims={"nO": width},
        shims=[shim],
        attrs={
            "ngram_sizes": [*ngram_sizes],
            "word_pairs": word_pairs,
            "include_static_vectors": include_static_vectors,
            "learn_rate_scale": learn_rate_scale,
        },
    )


def build_no_embed() -> Model[list[Doc], list[Floats2d]]:
    """Embeddings of width 0, for a layer that can do without any."""
    return Model("spacy_neuralcls.NoEmbed", _forward_nothing, dims={"nO": 0})


def initialize_embed(embed: Model, docs: list[Doc] | None) -> int:
    """Create the weights of any tok2vec layer. Returns its width."""
    embed.initialize(X=docs)
    width = embed.maybe_get_dim("nO")
    # Some layers, such as a transformer's listener, declare no width.
    return embed.predict(docs)[0].shape[1] if width is None else width


def _init(model: Model, X: list[Doc] | None = None, Y: object = None) -> None:
    use_vectors = X and model.attrs["include_static_vectors"]
    vector_width = _vector_width(X[0].vocab.vectors) if X and use_vectors else 0
    scale = model.attrs["learn_rate_scale"]
    if scale is None:
        scale = SCALE_WITH_VECTORS if vector_width else SCALE_WITHOUT_VECTORS
    shim = torch_shim(model)
    shim.build(vector_width=vector_width, learn_rate_scale=scale)
    model.set_dim("nO", shim.module.output_width, force=True)


def _vector_width(vectors: BaseVectors) -> int:
    return vectors.shape[1] if len(vectors) else 0


def _forward(
    model: Model, docs: list[Doc], is_train: bool
) -> tuple[list[Floats2d], Callable]:
    shim = torch_shim(model)
    if not any(len(doc) for doc in docs):
        return [model.ops.alloc2f(0, shim.module.output_width) for _ in docs], _nothing
    vocab = docs[0].vocab
    attrs = [ORTH, *vector_attrs(vocab.vectors)]
    keys = np.concatenate([doc.to_array(attrs) for doc in docs])
    # One spelling can have two norms, and so two vectors: tell those apart.
    identity = keys[:, 0] * np.uint64(3) ^ keys[:, 1] * np.uint64(2)
    _, first, words = np.unique(identity, return_index=True, return_inverse=True)
    vectors, rows, bag_sizes = word_inputs(
        model, vocab.vectors, keys[first], vocab.strings.__getitem__
    )
    pairs = rows[:0]
    if model.attrs["word_pairs"]:
        lengths = np.array([len(doc) for doc in docs])
        pairs = hashed_pairs(keys[:, 2], lengths, shim.cfg["rows"])
    x, backprop_x = shim.run(
        model, vectors, rows, bag_sizes, words, pairs, is_train=is_train
    )

    def backprop(d_embeddings: list[Floats2d]) -> list[Doc]:
        backprop_x(model.ops.xp.concatenate(d_embeddings))
        return []

    return split_by_doc(x, docs), backprop


def word_inputs(
    model: Model, vectors: BaseVectors, keys: np.ndarray, spell: Callable[[int], str]
) -> tuple[Floats2d, Indices, Indices]:
    """The words' vectors and bags. `keys` has each one's ORTH and `vector_attrs`."""
    settings = torch_shim(model).cfg
    words = [*map(spell, keys[:, 0].tolist())]
    bags = hashed_features(words, model.attrs["ngram_sizes"], settings["rows"])
    if not (expected := settings["vector_width"]):
        return model.ops.alloc2f(len(keys), 0), *bags
    if (actual := _vector_width(vectors)) != expected:
        raise ValueError(
            f"{NAME} was trained with vectors of width {expected}, but the vocab of "
            f"these Docs has {f'vectors of width {actual}' if actual else 'none'}. "
            "Give the pipeline the same vectors, with [initialize] vectors."
        )
    return pretrained_vectors(model.ops, vectors, keys[:, 1:], spell), *bags


def _forward_nothing(
    model: Model, docs: list[Doc], is_train: bool
) -> tuple[list[Floats2d], Callable]:
    return [model.ops.alloc2f(len(doc), 0) for doc in docs], _nothing


def _nothing(d_embeddings: list[Floats2d]) -> list[Doc]:
    return []
