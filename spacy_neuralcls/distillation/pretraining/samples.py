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
# The shares of texts that are learned as they are, in lower case and in capitals.
CASE_SHARES = (0.72, 0.24, 0.04)
# Many teachers ignore case, but it tells acronyms, names and shouting. So whether a
# word is in capitals, or starts with one, is a target for the word and for its text.
WORD_CASE_WEIGHTS, TEXT_CASE_WEIGHTS = np.array([[0.8, 0.4], [0.35, 0.0]], np.float32)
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
        cases = [(word, word.lower(), word.upper()) for word in ids]
        self.cases = np.array([[ids.setdefault(x, len(ids)) for x in c] for c in cases])
        self.capitals = np.array(
            [(len(x) > 1 and x.isupper(), x.istitle()) for x in ids]
        )
        entries = {word: row for row, word in enumerate(lexicon)}
        self.entries = np.array([entries.get(word.lower(), -1) for word in ids])
        self.rows, self.bag_sizes = hashed_features([*ids], NGRAM_SIZES, TABLE_ROWS)
        self.row_counts = self.bag_sizes.sum(1)
        self.first_rows = starts(self.row_counts)
        self.lengths = np.array([len(each.words) for each in passages])
        self.first_tokens = starts(self.lengths)
        self.targets = targets

    @property
    def widths(self) -> tuple[int, ...]:
        """The widths of a batch's targets, for texts and for words."""
        return tuple(each.shape[1] + self.capitals.shape[1] for each in self.targets)

    def plan(self, rng: np.random.Generator) -> list[Indices]:
        """Put every passage in a batch of like lengths, and shuffle the batches."""
        order = rng.permutation(len(self.lengths))
        groups = like_lengths(
            self.lengths[order], lambda n: min(BATCH_TOKENS // n, MAX_BATCH_PASSAGES)
        )
        return [order[groups[i]] for i in rng.permutation(len(groups))]

    def batch(self, passages: Indices, rng: np.random.Generator) -> Batch:
        """Gather the passages, with some in another case and some vectors hidden."""
        lengths = self.lengths[passages]
        positions = ranges(self.first_tokens[passages], lengths)
        cases = rng.choice(len(CASE_SHARES), len(passages), p=CASE_SHARES)
        tokens = self.cases[self.tokens[positions], np.repeat(cases, lengths)]
        capitals = self.capitals[tokens]
        in_text = np.logical_or.reduceat(capitals, starts(lengths))
        states = unit(self.targets.words[positions].astype(np.float32))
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
                unit(
                    np.c_[self.targets.passages[passages], in_text * TEXT_CASE_WEIGHTS]
                ),
                unit(np.c_[states, capitals * WORD_CASE_WEIGHTS]),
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
