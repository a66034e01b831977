"""A network's prediction by torch, in batches of texts of similar length."""

from collections.abc import Iterator

import numpy as np
from spacy.tokens import Doc
from thinc.api import Model
from thinc.types import Floats2d

from ...nn.ragged import Indices, inverse, ranges, starts
from ...nn.rnn import RNN
from .shim import torch_shim

# A part has about this many tokens, which stay in the CPU's cache.
CPU_PART_TOKENS = 4096
GPU_PART_TOKENS = 131072
# A recurrent step costs nearly as much for one text as for several. So a part of long
# texts has this many, if they fit in the larger limit.
STEPPED_TEXTS, STEPPED_PART_TOKENS = 10, 65536


def predict_rows(embed: Model, encode: Model, docs: list[Doc]) -> Floats2d:
    """Predict the encoder's rows. The vector of a text without tokens is zeros."""
    ops, module = encode.ops, torch_shim(encode).module
    lengths = np.fromiter(map(len, docs), np.int64, len(docs))
    order = np.argsort(-lengths, kind="stable")
    filled = order[: np.count_nonzero(lengths)]
    parts = []
    for texts in in_parts(encode, lengths[filled], steps=isinstance(module, RNN)):
        part = [docs[i] for i in filled[texts].tolist()]
        parts.append(encode.predict((part, embed.predict(part))))
    empty = 0 if module.per_token else len(order) - len(filled)
    rows = ops.xp.concatenate([*parts, ops.alloc2f(empty, module.output_width)])
    index = inverse(order)
    if module.per_token:
        index = ranges(starts(lengths[order])[index], lengths)
    return rows[ops.xp.asarray(index)]


def in_parts(model: Model, lengths: Indices, *, steps: bool = False) -> Iterator[slice]:
    """Yield the runs of texts to take at a time, for a model that `steps` or not."""
    limit = CPU_PART_TOKENS if model.ops.device_type == "cpu" else GPU_PART_TOKENS
    ends, first = np.cumsum(lengths), 0
    while first < len(lengths):
        wanted = min(steps * STEPPED_TEXTS * lengths[first], STEPPED_PART_TOKENS)
        room = ends[first] - lengths[first] + max(limit, wanted)
        end = max(int(ends.searchsorted(room, side="right")), first + 1)
        yield slice(first, end)
        first = end
