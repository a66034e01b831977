"""The student's training data: every passage as numbers, and batches of them."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...architectures.base.stored import NGRAM_SIZES
from ...architectures.embed.word_features import hashed_features
from ...nn.ragged import Indices, ranges, starts
from ..teachers.transformer import Transformer, like_lengths
from .axes import Axes, stress, unit
from .passages import Passage
from .targets import Targets, teach
from .words import join_knowledge

TABLE_ROWS = 32768
EMBEDDING_WIDTH = 256
BATCH_TOKENS, MAX_BATCH_PASSAGES = 1536, 512
# People often type without capitals.
LOWER_CASE_SHARE = 0.25
# A word sometimes loses its vector, so that pieces learn to stand in for one.
HIDDEN_SHARE, HIDDEN_SHARE_ALONE = 0.05, 0.5


class Batch(NamedTuple):
    """`entries` has each distinct word's row of the lexicon, or -1.

    `rows`, `bag_sizes` and `words` are as `Embed` takes them.
    """

    entries: Indices
    rows: Indices
    bag_sizes: Indices
    words: Indices
    lengths: Indices
    targets: Targets


class Samples:
    """The passages as indices into a list of distinct spellings, with their targets."""

    def __init__(
        self, passages: Sequence[Passage], targets: Targets, lexicon: Sequence[str]
    ) -> None:
        ids: dict[str, int] = {}
        self.tokens = np.array(
            [ids.setdefault(word, len(ids)) for each in passages for word in each.words]
        )
        self.lower = np.array([ids.setdefault(w.lower(), len(ids)) for w in list(ids)])
        entries = {word: row for row, word in enumerate(lexicon)}
        self.entries = np.array([entries.get(word.lower(), -1) for word in ids])
        self.rows, self.bag_sizes = hashed_features([*ids], NGRAM_SIZES, TABLE_ROWS)
        self.row_counts = self.bag_sizes.sum(1)
        self.first_rows = starts(self.row_counts)
        self.lengths = np.array([len(each.words) for each in passages])
        self.first_tokens = starts(self.lengths)
        self.targets = targets

    def plan(self, rng: np.random.Generator) -> list[Indices]:
        """Put every passage in a batch of like lengths, and shuffle the batches."""
        order = rng.permutation(len(self.lengths))
        groups = like_lengths(
            self.lengths[order], lambda n: min(BATCH_TOKENS // n, MAX_BATCH_PASSAGES)
        )
        return [order[groups[i]] for i in rng.permutation(len(groups))]

    def batch(self, passages: Indices, rng: np.random.Generator) -> Batch:
        """Gather the passages, with some in lower case and some vectors hidden."""
        lengths = self.lengths[passages]
        positions = ranges(self.first_tokens[passages], lengths)
        tokens = self.tokens[positions]
        is_lower = np.repeat(rng.random(len(passages)) < LOWER_CASE_SHARE, lengths)
        tokens = np.where(is_lower, self.lower[tokens], tokens)
        distinct, words = np.unique(tokens, return_inverse=True)
        share = HIDDEN_SHARE if lengths.max() > 1 else HIDDEN_SHARE_ALONE
        is_hidden = rng.random(len(distinct)) < share
        return Batch(
            np.where(is_hidden, -1, self.entries[distinct]),
            self.rows[ranges(self.first_rows[distinct], self.row_counts[distinct])],
            self.bag_sizes[distinct],
            words,
            lengths,
            Targets(
                self.targets.passages[passages],
                unit(self.targets.words[positions].astype(np.float32)),
            ),
        )


def prepare_samples(
    teacher: Transformer,
    sources: list[list[Passage]],
    labelled: list[tuple[Passage, str]],
    words: list[str],
    vectors: np.ndarray,
    cache: Path,
    *,
    progress: bool,
) -> tuple[Samples, np.ndarray]:
    """Have the teacher read the texts, the labelled passages and each word alone.

    Returns the samples, and all that is known of each of the `words`.
    """
    groups = [*sources, [x for x, _ in labelled], [*map(Passage.of_word, words)]]
    targets = teach(teacher, groups, cache, "Teacher" if progress else "")
    first_labelled, first_word = np.cumsum([*map(len, groups)])[-3:-1]
    # Words alone are unlike any text, and would take the main axes.
    axes = Axes.of(targets.passages[:first_labelled], EMBEDDING_WIDTH)
    embeddings = axes.project(targets.passages)
    labels = [label for _, label in labelled]
    scores = stress(embeddings, embeddings[first_labelled:first_word], labels)
    alone = slice(first_word, None)
    knowledge = join_knowledge(vectors, targets.passages[alone], scores[alone])
    targets = targets._replace(passages=unit(np.hstack([embeddings, scores])))
    return Samples([*chain(*groups)], targets, words), knowledge
