"""A network's prediction: in parts of like length, and by word where it can be."""

from collections.abc import Callable, Iterator

import numpy as np
from spacy.tokens import Doc
from thinc.api import Model
from thinc.types import Floats2d

from ..nn.ragged import Indices, inverse, ranges, starts
from .bridge import torch_shim
from .encoder import encode_products
from .tokens import Tokens
from .word_table import WordTable, find_word_table

# A part has about this many tokens, which stay in the CPU's cache.
CPU_PART_TOKENS = 4096
GPU_PART_TOKENS = 131072


def predict_rows(model: Model, docs: list[Doc]) -> Floats2d:
    """The encoder's rows for `docs`. `model`'s first layers are embed and encode."""
    embed, encode = model.layers[:2]
    table = find_word_table(embed, encode, docs[0].vocab.vectors) if docs else None
    tokens = Tokens.of(docs) if table else None
    module = torch_shim(encode).module

    def predict(texts: Indices) -> Floats2d:
        part = [docs[i] for i in texts.tolist()]
        if table and tokens and module.gains_from_products(tokens.lengths[texts]):
            return _by_word(encode, table, tokens.select(texts), part)
        return encode.predict((part, embed.predict(part)))

    lengths = np.fromiter(map(len, docs), np.int64, len(docs))
    return _in_order(model, lengths, predict)


def predict_token_rows(model: Model, table: WordTable, tokens: Tokens) -> Floats2d:
    """The same without Docs, for an encoder that reads no trees."""

    def predict(texts: Indices) -> Floats2d:
        return _by_word(model.layers[1], table, tokens.select(texts), None)

    return _in_order(model, tokens.lengths, predict)


def in_parts(model: Model, lengths: Indices) -> Iterator[slice]:
    """The runs of texts that a prediction takes at a time."""
    limit = CPU_PART_TOKENS if model.ops.device_type == "cpu" else GPU_PART_TOKENS
    limit *= torch_shim(model.layers[1]).module.part_scale
    ends, first = np.cumsum(lengths), 0
    while first < len(lengths):
        room = ends[first] - lengths[first] + limit
        end = max(int(ends.searchsorted(room, side="right")), first + 1)
        yield slice(first, end)
        first = end


def _by_word(
    encode: Model, table: WordTable, tokens: Tokens, docs: list[Doc] | None
) -> Floats2d:
    return encode_products(encode, table.products(tokens), tokens.lengths, docs)


def _in_order(
    model: Model, lengths: Indices, predict: Callable[[Indices], Floats2d]
) -> Floats2d:
    """Texts without tokens are never predicted: a text's vector is then zeros."""
    ops, module = model.ops, torch_shim(model.layers[1]).module
    order = np.argsort(-lengths, kind="stable")
    filled = order[: np.count_nonzero(lengths)]
    parts = [predict(filled[part]) for part in in_parts(model, lengths[filled])]
    empty = 0 if module.per_token else len(order) - len(filled)
    rows = ops.xp.concatenate([*parts, ops.alloc2f(empty, module.output_width)])
    index = inverse(order)
    if module.per_token:
        index = ranges(starts(lengths[order])[index], lengths)
    return rows[ops.xp.asarray(index)]
