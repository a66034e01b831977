"""What the teacher says of each passage and of each of its words, cached in shards."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...runtime.quantize import Quantized
from ..teachers.transformer import Transformer, progress_bar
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


def _run(
    teacher: Transformer, passages: Sequence[Passage]
) -> tuple[np.ndarray, np.ndarray]:
    """Give each passage's embedding, and the mean state of each word's pieces."""
    found = teacher.embed([each.text for each in passages])
    words = [
        _word_states(passage, each.spans, each.states)
        for passage, each in zip(passages, found, strict=True)
    ]
    return unit(np.array([each.vector for each in found])), np.concatenate(words)


def _word_states(passage: Passage, spans: np.ndarray, states: np.ndarray) -> np.ndarray:
    """Average the states of the pieces whose `spans` overlap each word."""
    starts = np.array(passage.starts)[:, None]
    ends = starts + np.array([*map(len, passage.words)])[:, None]
    overlaps = (spans[:, 0] < ends) & (starts < spans[:, 1])
    return unit(overlaps.astype(np.float32) @ states)
