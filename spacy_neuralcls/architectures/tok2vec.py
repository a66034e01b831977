"""`Tok2Vec`: a state for each token."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from spacy.tokens import Doc
from spacy.vocab import Vocab
from thinc.api import LayerNorm, Model
from thinc.types import Floats2d
from torch.nn import functional as F

from ..nn.ragged import starts
from .bridge.prediction import predict_rows
from .bridge.shim import no_gradient, torch_shim
from .embed.layer import embed_v1, embed_v2
from .encoders.layer import split_by_doc
from .excerpts import has_listener
from .network import Network, build_network
from .normal_docs import source_of, words_of
from .versions import register

# That of thinc's `LayerNorm`, which training uses.
NORM_EPSILON = 1e-8


def build_tok2vec(
    name: str,
    *,
    encode: Model,
    embed: Model | None = None,
    mixed_precision: bool = False,
    normalize: bool = False,
    default_embed: Callable[[], Model],
    int8: bool,
) -> Model[list[Doc], list[Floats2d]]:
    """Build a state for each token: for a tagger, NER or a shared `tok2vec`."""

    def make_output() -> Model:
        # spaCy's heads start at zero. Over raw ReLUs they tie every unit to the
        # commonest tag, and the units then die for all the other words.
        return LayerNorm(torch_shim(encode).cfg["width"])

    model = build_network(
        name,
        _forward,
        init=_init,
        embed=embed,
        encode=encode,
        make_output=make_output,
        mixed_precision=mixed_precision,
        int8=int8,
        default_embed=default_embed,
    )
    if normalize and has_listener(model):
        raise ValueError(
            f"{name}: a listener sees the Docs as they are, so it cannot have "
            "normalize = true. Set that on the tok2vec that it listens to."
        )
    Network(model).normalize = normalize
    # Taggers and parsers read the width as soon as they are constructed.
    model.set_dim("nO", torch_shim(encode).cfg["width"])
    return model


tok2vec_v1 = register(
    "Tok2Vec.v1", build_tok2vec, fixed={"default_embed": embed_v1, "int8": False}
)
tok2vec_v2 = register(
    "Tok2Vec.v2", build_tok2vec, fixed={"default_embed": embed_v2, "int8": True}
)
NAMES = (tok2vec_v1.__name__, tok2vec_v2.__name__)


def has_engine(model: Model, vocab: Vocab) -> bool:
    """Say whether `predict_words` can run this layer, which may be any tok2vec."""
    return model.name in NAMES and Network(model).engine(vocab).network is not None


def predicts_in_int8(model: Model, vocab: Vocab) -> bool:
    return has_engine(model, vocab) and Network(model).allows_int8


def predict_words(model: Model, vocab: Vocab, texts: list[list[str]]) -> np.ndarray:
    """Predict the state of every word of the texts, by the engine."""
    network = Network(model)
    read = [*map(network.read_words, texts)]
    rows, _ = network.engine(vocab).run_words([words for words, _ in read])
    assert rows is not None
    scale, shift = (torch.from_numpy(network.output.get_param(x)) for x in "Gb")
    x = torch.from_numpy(network.check_finite(rows))
    states = F.layer_norm(x, scale.shape, scale, shift, NORM_EPSILON).numpy()
    if all(kept is None for _, kept in read):
        return states
    lengths = np.array([len(words) for words in texts])
    places = [
        first + (np.arange(length) if kept is None else kept)
        for first, length, (_, kept) in zip(starts(lengths), lengths, read, strict=True)
    ]
    every = np.zeros((lengths.sum(), states.shape[1]), np.float32)
    every[np.concatenate(places)] = states
    return every


def _init(model: Model, X: list[Doc] | None = None, Y: object = None) -> None:
    network = Network(model)
    if X:
        network.use_latest_form()
    network.initialize_encoding(X, per_token=True)
    network.output.initialize()


def _forward(
    model: Model, docs: list[Doc], is_train: bool
) -> tuple[list[Floats2d], Callable]:
    """Compute the states. A token that `normalize` leaves out gets zeros."""
    if docs and not is_train and has_engine(model, docs[0].vocab):
        every: Any = predict_words(model, docs[0].vocab, [*map(words_of, docs)])
        return split_by_doc(every, docs), no_gradient
    network = Network(model)
    read = network.read(docs)
    states, backprop_states = _encode(network, read, is_train)
    kept = {
        i: model.ops.xp.asarray(source_of(normal).tokens)
        for i, normal in enumerate(read)
        if len(normal) < len(docs[i])
    }
    for i, tokens in kept.items():
        rows = model.ops.alloc2f(len(docs[i]), model.get_dim("nO"))
        rows[tokens] = states[i]
        states[i] = rows

    def backprop(d_states: list[Floats2d]) -> list[Doc]:
        return backprop_states(
            [rows[kept[i]] if i in kept else rows for i, rows in enumerate(d_states)]
        )

    return states, backprop


def _encode(
    network: Network, docs: list[Doc], is_train: bool
) -> tuple[list[Floats2d], Callable]:
    if is_train:
        rows, backprop_rows = network.begin_encoding(docs)
    else:
        rows = predict_rows(network.embed, network.encode, docs)
        backprop_rows = no_gradient
    states, backprop_norm = network.output(rows, is_train)

    def backprop(d_states: list[Floats2d]) -> list[Doc]:
        d_rows = backprop_norm(network.model.ops.xp.concatenate(d_states))
        return backprop_rows(d_rows)

    return split_by_doc(states, docs), backprop
