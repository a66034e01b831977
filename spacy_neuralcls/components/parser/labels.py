"""The parser's labels: gold trees to a target for each span, and scores to labels."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from spacy.training import Example

from ...runtime.trees.chart import span_counts, span_index
from ...trees.alignment import edges, match_edges
from ...trees.labels import WRAPPERS
from ...trees.spans import locate_trees, read_tags, word_positions

# The labels of a span, outermost first. Most spans have none.
Chain = tuple[str, ...]

MAX_CHAINS = 1000
UNKNOWN = -1
# A bracket raises the expected F-score if its probability is above half that score.
MIN_BRACKET_PROBABILITY = 0.42


class GoldSentence(NamedTuple):
    """A gold tree over the predicted Doc's `tokens`. Bounds count those."""

    tokens: list[int]
    chains: dict[tuple[int, int], Chain]
    tags: list[str]


def gold_sentences(example: Example, key: str) -> Iterator[GoldSentence]:
    """Put each gold tree on the predicted tokens, less any phrase that splits one."""
    doc, gold = example.predicted, example.reference
    if not gold.spans.get(key):
        return
    positions, gold_words = word_positions(doc), [gold[i] for i in word_positions(gold)]
    predicted_edges = edges(doc[i].text for i in positions)
    gold_edges = edges(word.text for word in gold_words)
    place = match_edges(gold_edges, predicted_edges)
    tags = [""] * len(positions)
    trees = locate_trees(gold, key)
    for tag, start, end in zip(read_tags(gold, key), place, place[1:], strict=False):
        if start != -1 and end == start + 1:
            tags[start] = tag
    for offset, tree in trees:
        tree_edges = gold_edges[[offset, offset + len(tree.words)]]
        first, last = predicted_edges.searchsorted(tree_edges)
        chains: dict[tuple[int, int], Chain] = defaultdict(tuple)
        for start, end, label in tree.constituents:
            start, end = place[offset + start], place[offset + end]
            if 0 <= start < end and label not in WRAPPERS:
                chains[start - first, end - first] += (label,)
        if tokens := positions[first:last]:
            yield GoldSentence(tokens, chains, tags[first:last])


def find_labels(sentences: Iterable[GoldSentence]) -> dict[str, Any]:
    """Find the commonest chains, after the empty one, and every tag."""
    chains: Counter[Chain] = Counter()
    tags = set()
    for sentence in sentences:
        chains.update(sentence.chains.values())
        tags.update(sentence.tags)
    kept = sorted(chain for chain, _ in chains.most_common(MAX_CHAINS))
    return {"chains": [[], *map(list, kept)], "tags": sorted(tags - {""})}


class Labels:
    def __init__(self, chains: list[list[str]], tags: list[str]) -> None:
        self.chains, self.tags = chains, tags
        self.names = sorted({name for chain in chains for name in chain})
        self._chain_ids = {tuple(chain): i for i, chain in enumerate(chains)}
        self._tag_ids = {tag: i for i, tag in enumerate(tags)}
        depth = max(map(len, chains))
        self._padded = np.array([x + [""] * (depth - len(x)) for x in chains], object)
        # A chain's brackets. A label that it has twice is two.
        brackets = [
            {(name, i) for name, count in Counter(chain).items() for i in range(count)}
            for chain in chains
        ]
        columns = sorted(set().union(*brackets))
        self._brackets = np.array(
            [[column in row for column in columns] for row in brackets], np.float32
        )

    def targets(
        self, sentence: GoldSentence, first: int, size: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Give the ids for each span, and each word, of `size` words from `first`."""
        spans = np.zeros(span_counts(size), dtype=np.int64)
        for (start, end), chain in sentence.chains.items():
            if first <= start and end <= first + size:
                label = self._chain_ids.get(chain, UNKNOWN)
                spans[span_index(start - first, end - first)] = label
        if UNKNOWN in spans:
            warnings.warn(
                "constituency_parser: some gold spans have labels that it was not "
                "initialised with. It learns nothing from those spans.",
                stacklevel=1,
            )
        tags = sentence.tags[first : first + size]
        return spans, np.array([self._tag_ids.get(tag, UNKNOWN) for tag in tags])

    def unchain(self, ids: np.ndarray) -> tuple[np.ndarray, list[str]]:
        """List the labels of these chains, and the index in `ids` of each."""
        index, depth = (self._padded[ids] != "").nonzero()
        return index, self._padded[ids[index], depth].tolist()

    def choose(
        self, probabilities: np.ndarray, is_root: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Choose each span's chain, and give the correct brackets that it should gain.

        A root stays unlabelled only if that is more likely than not.
        """
        bracket_gains = probabilities @ self._brackets - MIN_BRACKET_PROBABILITY
        gains = bracket_gains @ self._brackets.T
        gains[is_root & (probabilities[:, 0] < 0.5), 0] = -np.inf
        return gains.argmax(axis=1), gains.max(axis=1)
