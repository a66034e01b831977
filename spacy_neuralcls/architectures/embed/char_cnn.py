from collections.abc import Callable

import numpy as np
from spacy.attrs import ORTH
from spacy.tokens import Doc
from thinc.api import Model
from thinc.types import Floats2d

from ...nn.char_cnn import CharCNN
from ...nn.ragged import Indices
from ...runtime.features import shorten
from ..bridge.shim import TorchShim, torch_shim
from ..checks import check_filters
from ..encoders.layer import is_encoder, split_by_doc
from ..versions import register
from .layer import build_no_embed, initialize_embed

MODEL_NAME = "spacy_neuralcls.CharCNN"

# Saved tables depend on these marks of a word's two ends.
START, END = "\x02", "\x03"


def _build(
    name: str,
    *,
    beside: Model | None = None,
    width: int = 128,
    char_width: int = 32,
    rows: int = 2048,
    filter_widths: list[int] = [2, 3, 4, 5],  # noqa: B006 (`register` copies it)
) -> Model[list[Doc], list[Floats2d]]:
    """Build word embeddings from character filters, joined to those of `beside`."""
    check_filters(name, width=width, filter_widths=filter_widths)
    if beside is not None and is_encoder(beside):
        raise ValueError(
            f"{name}: beside must be an embedding layer, such as "
            f"spacy_neuralcls.Embed.v1, but is the encoder '{beside.name}'."
        )
    shim = TorchShim(
        CharCNN,
        width=width,
        char_width=char_width,
        rows=rows,
        filter_widths=filter_widths,
    )
    return Model(
        MODEL_NAME,
        _forward,
        init=_init,
        dims={"nO": width if beside is None else None},
        layers=[build_no_embed() if beside is None else beside],
        shims=[shim],
    )


build_char_cnn = register("CharCNN.v1", _build)


def word_embed(embed: Model) -> Model:
    """Get the embedding beside a `CharCNN`. Any other layer is returned as it is."""
    if embed.name != MODEL_NAME:
        return embed
    (beside,) = embed.layers
    return beside


def _init(model: Model, X: list[Doc] | None = None, Y: object = None) -> None:
    shim = torch_shim(model)
    shim.build(input_width=initialize_embed(word_embed(model), X))
    model.set_dim("nO", shim.module.output_width, force=True)


def _forward(
    model: Model, docs: list[Doc], is_train: bool
) -> tuple[list[Floats2d], Callable]:
    ops, shim = model.ops, torch_shim(model)
    if not any(len(doc) for doc in docs):
        return [ops.alloc2f(0, shim.module.output_width) for _ in docs], lambda _: []
    others, backprop_others = word_embed(model)(docs, is_train)
    keys = np.concatenate([doc.to_array(ORTH) for doc in docs])
    distinct, words = np.unique(keys, return_inverse=True)
    strings = docs[0].vocab.strings
    chars, word_lengths = _spell([strings[key] for key in distinct.tolist()])
    x, backprop_x = shim.run(
        model,
        ops.xp.concatenate([rows for rows in others if len(rows)]),
        chars % shim.cfg["rows"],
        word_lengths,
        words,
        is_train=is_train,
    )

    def backprop(d_embeddings: list[Floats2d]) -> list[Doc]:
        d_others = backprop_x(ops.xp.concatenate(d_embeddings))
        return backprop_others(split_by_doc(d_others, docs))

    return split_by_doc(x, docs), backprop


def _spell(words: list[str]) -> tuple[Indices, Indices]:
    """Give the code points of all the words, and how many each word has."""
    marked = [START + shorten(word) + END for word in words]
    points = np.frombuffer("".join(marked).encode("utf-32-le"), dtype="<u4")
    return points.astype(np.int64), np.array([*map(len, marked)], dtype=np.int64)
