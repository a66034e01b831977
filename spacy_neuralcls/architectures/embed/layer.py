"""`Embed`: a vector for each token, from its spelling and its pretrained vector."""

import functools
from collections.abc import Callable

import numpy as np
from spacy.attrs import LOWER, ORTH
from spacy.strings import get_string_id
from spacy.tokens import Doc
from spacy.vectors import BaseVectors
from thinc.api import Model
from thinc.types import Floats2d

from ...nn.embed import Embed
from ...runtime.features import word_shape
from ...runtime.forms import normalize
from ..base.starting import choose_base, copy_weights
from ..base.stored import NGRAM_SIZES, Base, load_base
from ..bridge.shim import TorchShim, torch_shim
from ..checks import Fraction
from ..encoders.layer import split_by_doc
from ..versions import Architecture, register
from .own_vectors import copy_vectors, first_rows, is_plain_table, look_up, needed_keys
from .state import LAYER_NAME, Embedding
from .word_features import (
    hashed_features,
    hashed_pairs,
    pretrained_vectors,
    vector_attrs,
)

# `pca_start` finds the main components of this many of the commonest vectors.
COMMON_VECTORS = 2000

# The rows' learning rate, as a multiple of the optimizer's. Adam's momentum moves a
# dense weight for many steps after one gradient, but a row moves only when it is used.
# With more labels each has fewer examples, and the rows must learn more from each.
TOKEN_RATE, RATE_PER_ROOT_LABEL, MAX_RATE = 30.0, 12.0, 120.0
# Beside pretrained vectors, fast rows memorise the training set before the
# network has learned to use the vectors.
SHARE_WITH_VECTORS = 0.5
# Rows that start from a base already know much.
BASE_RATE = 1.0


def build_embed(
    name: str,
    *,
    width: int | None,
    learned_width: int,
    rows: int,
    ngram_sizes: list[int] = [3, 4],  # noqa: B006 (`register` copies it)
    word_pairs: bool = False,
    include_static_vectors: bool = True,
    max_vectors: int | None = 60_000,
    word_dropout: Fraction = 0.25,
    vector_dropout: Fraction = 0.0,
    pca_start: bool = False,
    learn_rate_scale: float | None = None,
    base: str | bool | None = None,
    base_learn_rate_scale: float | None = None,
    normalizes: bool,
    copies_vectors: bool,
    scale_with_vectors: float | None,
) -> Model[list[Doc], list[Floats2d]]:
    """Build learned word and subword features, beside any pretrained vectors.

    The vectors are the pipeline's or, if it has none, the lexicon of a base.
    """
    for rate in (learn_rate_scale or 0, base_learn_rate_scale or 0):
        if not rate >= 0:
            raise ValueError(
                f"{name}: learn_rate_scale must be at least 0, but is {rate}."
            )
    shim = TorchShim(
        Embed,
        width=width,
        learned_width=learned_width,
        rows=rows,
        word_dropout=word_dropout,
        vector_dropout=vector_dropout,
    )
    init = functools.partial(_init, base)
    model: Model = Model(
        LAYER_NAME, _forward, init=init, dims={"nO": width}, shims=[shim]
    )
    embedding = Embedding(model)
    embedding.ngram_sizes = ngram_sizes
    embedding.word_pairs = word_pairs
    embedding.include_static_vectors = include_static_vectors
    embedding.normalizes = normalizes
    embedding.copies_vectors = copies_vectors
    embedding.max_vectors = max_vectors
    embedding.own_vectors = None
    embedding.pca_start = pca_start
    embedding.learn_rate_scale = learn_rate_scale
    embedding.scale_with_vectors = scale_with_vectors
    embedding.scale_from_base = base_learn_rate_scale
    return model


NO_BASE = {"base": False, "base_learn_rate_scale": None}
NORMAL_WORDS = {"normalizes": True, "copies_vectors": True, "scale_with_vectors": None}
embed_v1: Architecture = register(
    "Embed.v1",
    build_embed,
    width=None,
    learned_width=96,
    rows=50000,
    fixed={
        "normalizes": False,
        "copies_vectors": False,
        "scale_with_vectors": 0.3,
        "max_vectors": None,
        "vector_dropout": 0.0,
        "pca_start": False,
        **NO_BASE,
    },
)
embed_v2: Architecture = register(
    "Embed.v2",
    build_embed,
    width=64,
    learned_width=64,
    rows=32768,
    fixed={**NORMAL_WORDS, **NO_BASE},
)
embed_v3: Architecture = register(
    "Embed.v3",
    build_embed,
    width=64,
    learned_width=64,
    rows=32768,
    fixed=NORMAL_WORDS,
)


def build_no_embed() -> Model[list[Doc], list[Floats2d]]:
    """Build embeddings of width 0, for a layer that can do without any."""
    return Model("spacy_neuralcls.NoEmbed", _forward_nothing, dims={"nO": 0})


def initialize_embed(embed: Model, docs: list[Doc] | None) -> int:
    """Create the weights of any tok2vec layer. Returns its width."""
    embed.initialize(X=docs)
    width = embed.maybe_get_dim("nO")
    # Some layers, such as a transformer's listener, declare no width.
    return embed.predict(docs)[0].shape[1] if width is None else width


def _init(
    source: str | bool | None,
    model: Model,
    X: list[Doc] | None = None,
    Y: object = None,
) -> None:
    embedding, shim, vector_width = Embedding(model), torch_shim(model), 0
    embedding.own_vectors = embedding.base = path = None
    if X and embedding.include_static_vectors:
        vectors = X[0].vocab.vectors
        vector_width = _vector_width(vectors)
        if vector_width and embedding.copies_vectors and is_plain_table(vectors):
            _copy_vectors(embedding, X)
        elif not vector_width:
            path = choose_base(source, X[0].vocab.lang, X)
    if path is not None:
        base = load_base(path)
        embedding.own_vectors = first_rows(base.vectors, embedding.max_vectors)
        vector_width = base.lexicon.shape[1]
    shim.cfg["vector_width"] = vector_width
    shim.cfg["learn_rate_scale"] = 1.0
    reset_weights(model)
    # With another table, or no projection, a layer has only the base's lexicon.
    if path and _has_pieces_of(model, base) and copy_weights(shim.module, base.embed):
        embedding.base = path
    _set_row_rate(model, TOKEN_RATE)
    model.set_dim("nO", shim.module.output_width, force=True)


def _has_pieces_of(model: Model, base: Base) -> bool:
    """Say whether the layer finds the same rows for a word as the base does."""
    is_as_large = torch_shim(model).module.table.shape == base.embed["table"].shape
    return is_as_large and tuple(Embedding(model).ngram_sizes) == NGRAM_SIZES


def suit_rows_to_labels(embed: Model, labels: int) -> None:
    """Set the default learning rate of each `Embed` under a classifier."""
    for node in embed.walk():
        if node.name == LAYER_NAME:
            _set_row_rate(node, min(RATE_PER_ROOT_LABEL * labels**0.5, MAX_RATE))


def _set_row_rate(model: Model, without_vectors: float) -> None:
    shim, rate = torch_shim(model), _row_rate(model, without_vectors)
    shim.cfg["learn_rate_scale"] = shim.module.learn_rate_scales["table"] = rate


def _row_rate(model: Model, without_vectors: float) -> float:
    embedding, has_vectors = Embedding(model), torch_shim(model).cfg["vector_width"]
    if has_vectors and embedding.scale_from_base is not None:
        return embedding.scale_from_base
    if embedding.learn_rate_scale is not None:
        return embedding.learn_rate_scale
    if embedding.base is not None:
        return BASE_RATE
    if not has_vectors:
        return without_vectors
    return embedding.scale_with_vectors or SHARE_WITH_VECTORS * without_vectors


def reset_weights(layer: Model) -> None:
    """Give any layer's own torch module new weights. An `Embed` keeps its vectors."""
    embedding = Embedding(layer)
    for shim in layer.shims:
        if not isinstance(shim, TorchShim):
            continue
        shim.build()
        if embedding.pca_start and (own := embedding.own_vectors):
            common = own["codes"][:COMMON_VECTORS]
            shim.module.start_projection(shim.module.table.new_tensor(common))


def _copy_vectors(embedding: Embedding, docs: list[Doc]) -> None:
    if (vectors := docs[0].vocab.vectors).n_keys:
        needed = needed_keys(docs)
        embedding.own_vectors = copy_vectors(vectors, embedding.max_vectors, needed)


def _vector_width(vectors: BaseVectors) -> int:
    return vectors.shape[1] if len(vectors) else 0


def _forward(
    model: Model, docs: list[Doc], is_train: bool
) -> tuple[list[Floats2d], Callable]:
    embedding, shim = Embedding(model), torch_shim(model)
    if not any(len(doc) for doc in docs):
        return [
            model.ops.alloc2f(0, shim.module.output_width) for _ in docs
        ], lambda _: []
    vocab = docs[0].vocab
    attrs = [ORTH, *vector_attrs(vocab.vectors)]
    keys = np.concatenate([doc.to_array(attrs) for doc in docs])
    # One spelling can have two norms, and so two vectors: tell those apart.
    identity = keys[:, 0] * np.uint64(3) ^ keys[:, 1] * np.uint64(2)
    _, first, index = np.unique(identity, return_index=True, return_inverse=True)
    keys = keys[first]
    words = [vocab.strings[key] for key in keys[:, 0].tolist()]
    if embedding.normalizes:
        _normalize(words, keys, attrs)
    vectors = _vectors(model, vocab.vectors, keys, words)
    if is_train and embedding.private:
        _disguise(words, keys, embedding.private)
    rows, bag_sizes = hashed_features(words, embedding.ngram_sizes, shim.cfg["rows"])
    pairs = rows[:0]
    if embedding.word_pairs:
        lengths = np.array([len(doc) for doc in docs])
        pairs = hashed_pairs(keys[index, 2], lengths, shim.cfg["rows"])
    x, backprop_x = shim.run(
        model, vectors, rows, bag_sizes, index, pairs, is_train=is_train
    )

    def backprop(d_embeddings: list[Floats2d]) -> list[Doc]:
        backprop_x(model.ops.xp.concatenate(d_embeddings))
        return []

    return split_by_doc(x, docs), backprop


def _disguise(words: list[str], keys: np.ndarray, private: frozenset[str]) -> None:
    """Leave each private word only its shape, in place, as `Xxx00` for `Abc12`.

    The rows that training moved would otherwise confirm a guess at the word.
    """
    for i, word in enumerate(words):
        if word.lower() in private:
            words[i] = word_shape(word).replace("d", "0")
            keys[i] = get_string_id(words[i])


def _normalize(words: list[str], keys: np.ndarray, attrs: list[int]) -> None:
    """Normalise `words` and `keys` in place, except for blank tokens."""
    for i, word in enumerate(words):
        if (plain := normal_word(word)) != word:
            words[i], forms = plain, {ORTH: plain, LOWER: plain.lower()}
            for column, attr in enumerate(attrs):
                if attr in forms:
                    keys[i, column] = get_string_id(forms[attr])


@functools.lru_cache(maxsize=2**15)
def normal_word(word: str) -> str:
    return normalize(word) or word


def _vectors(
    model: Model, vectors: BaseVectors, keys: np.ndarray, words: list[str]
) -> Floats2d:
    """Look up each word's vector. `keys` has its ORTH and its `vector_attrs`."""
    if own := Embedding(model).own_vectors:
        return model.ops.xp.asarray(look_up(own, keys[:, 0], keys[:, 2]))
    if not torch_shim(model).cfg["vector_width"]:
        return model.ops.alloc2f(len(keys), 0)
    check_vectors(model, vectors)
    return pretrained_vectors(model.ops, vectors, keys[:, 1:], words)


def check_vectors(model: Model, vectors: BaseVectors) -> None:
    """Refuse vectors of another width than the layer was trained with."""
    expected = torch_shim(model).cfg["vector_width"]
    if (actual := _vector_width(vectors)) != expected:
        raise ValueError(
            f"{LAYER_NAME} was trained with vectors of width {expected}, but these "
            f"Docs' vocab has {f'vectors of width {actual}' if actual else 'none'}. "
            "Give the pipeline the same vectors, with [initialize] vectors."
        )


def _forward_nothing(
    model: Model, docs: list[Doc], is_train: bool
) -> tuple[list[Floats2d], Callable]:
    return [model.ops.alloc2f(len(doc), 0) for doc in docs], lambda _: []
