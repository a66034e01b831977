"""What the teacher says of each passage and of each of its words, cached in shards."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from ...runtime.quantize import Quantized
from ..teachers.transformer import BATCH_PIECES, Transformer, like_lengths, progress_bar
from .axes import Axes, unit
from .passages import Passage

# An interruption loses at most one shard's work.
SHARD_PASSAGES = 4096
WORD_WIDTH = 128
CACHE_FORMAT = 1


class Targets(NamedTuple):
    """An embedding for each passage, and the direction of a state for each word."""

    passages: np.ndarray
    words: np.ndarray


def teach(
    teacher: Transformer, sources: Sequence[Sequence[Passage]], cache: Path, title: str
) -> Targets:
    """Run the teacher over the shards that `cache` lacks. `title` shows a bar.

    No shard spans two sources, so a source can be added or changed at its own cost.
    Words' states are reduced along the first shard's axes, so that they stay small.
    """
    parts = [
        passages[start : start + SHARD_PASSAGES]
        for passages in sources
        for start in range(0, len(passages), SHARD_PASSAGES)
    ]
    shards, axes = [], None
    origin = [CACHE_FORMAT, teacher.model.name_or_path, parts[0]]
    for shard in progress_bar(parts, title):
        key = hashlib.sha256(json.dumps([origin, shard]).encode()).hexdigest()
        path = cache / f"{key[:24]}.npz"
        if not path.exists():
            embeddings, states = _run(teacher, shard)
            axes = axes or Axes.of(states, WORD_WIDTH)
            draft = path.with_suffix(".draft.npz")
            codes = Quantized.of(axes.project(states)).codes
            np.savez(draft, embeddings.astype(np.float16), codes, *axes)
            draft.replace(path)
        with np.load(path) as stored:
            embeddings, codes, *own_axes = stored.values()
        shards.append((embeddings, codes))
        axes = Axes(*own_axes)
    return Targets(*map(np.concatenate, zip(*shards, strict=True)))


@torch.no_grad()
def _run(
    teacher: Transformer, passages: Sequence[Passage]
) -> tuple[np.ndarray, np.ndarray]:
    """Give each passage's embedding, and the mean state of each word's pieces."""
    encoded = teacher.tokenizer(
        [teacher.prefix + each.text for each in passages],
        truncation=True,
        return_offsets_mapping=True,
    )
    pieces = encoded["input_ids"]
    embeddings = np.empty((len(passages), teacher.width), np.float32)
    words = [embeddings[:0]] * len(passages)
    for group in like_lengths([*map(len, pieces)], lambda n: BATCH_PIECES // n):
        lengths = [len(pieces[i]) for i in group]
        ids = torch.zeros(len(group), max(lengths), dtype=torch.int64)
        for row, i in enumerate(group):
            ids[row, : lengths[row]] = torch.tensor(pieces[i])
        mask = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
        output = teacher.model(input_ids=ids, attention_mask=mask.long())
        for i, states in zip(group, output.last_hidden_state.numpy(), strict=True):
            states = states[: len(pieces[i])]
            embeddings[i] = states.mean(0)
            spans = np.array(encoded["offset_mapping"][i]) - len(teacher.prefix)
            words[i] = _word_states(passages[i], spans, states)
    return unit(embeddings), np.concatenate(words)


def _word_states(passage: Passage, spans: np.ndarray, states: np.ndarray) -> np.ndarray:
    """Average the states of the pieces whose `spans` overlap each word."""
    starts = np.array(passage.starts)[:, None]
    ends = starts + np.array([*map(len, passage.words)])[:, None]
    overlaps = (spans[:, 0] < ends) & (starts < spans[:, 1])
    return unit(overlaps.astype(np.float32) @ states)
