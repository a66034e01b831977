"""From a stream of scored texts to the few most worth labelling."""

import heapq
from collections.abc import Iterator, Sequence
from typing import Generic, TypeVar

import numpy as np
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfVectorizer

from ..components.scores import none_probability
from ..models.model import Model

T = TypeVar("T")

# Texts are compared by the n-grams of their start.
COMPARED_CHARS, NGRAM_CHARS = 500, 4
# A text's density is its likeness to its nearest few, among a sample of the texts.
NEIGHBOURS, DENSITY_SAMPLE, SLAB_TEXTS = 5, 3000, 1000
# So that texts of no worth are still ordered by how unlike they are.
MIN_WORTH = 1e-4
# A label settles its own text, even one that is like no other.
MIN_DENSITY = 0.1


def uncertainty(model: Model, scores: np.ndarray) -> np.ndarray:
    """Rate each text, from 0 if its answer is clear to 1 if two answers tie."""
    if model.task == "multilabel":
        return 1 - 2 * abs(scores - 0.5).min(axis=1)
    if model.none_label is not None:
        scores = np.column_stack([scores, none_probability(scores)])
    second, first = np.partition(scores, -2, axis=1)[:, -2:].T
    return 1 - (first - second)


class Shortlist(Generic[T]):
    """The `size` items of the highest priority. Of those with one key, the first."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._heap: list[tuple[float, int, str, T]] = []
        self._keys: set[str] = set()
        self._added = 0

    @property
    def bar(self) -> float:
        """The priority that an item must beat."""
        return self._heap[0][0] if len(self._heap) == self._size else -np.inf

    def add(self, priority: float, key: str, item: T) -> None:
        if priority <= self.bar or key in self._keys:
            return
        self._added += 1
        self._keys.add(key)
        heapq.heappush(self._heap, (priority, -self._added, key, item))
        if len(self._heap) > self._size:
            self._keys.remove(heapq.heappop(self._heap)[2])

    def ranked(self) -> list[tuple[float, T]]:
        return [(entry[0], entry[3]) for entry in sorted(self._heap, reverse=True)]


def pick_unlike(texts: Sequence[str], worth: np.ndarray, count: int) -> Iterator[int]:
    """Yield the positions of the texts to label, best first.

    A text gains worth by its likeness to others that its label would settle too, and
    loses worth by its likeness to those that are already picked.
    """
    if not texts:
        return
    vectorizer = TfidfVectorizer(
        analyzer="char", ngram_range=(NGRAM_CHARS,) * 2, binary=True, dtype=np.float32
    )
    rows = vectorizer.fit_transform(
        f" {text[:COMPARED_CHARS].strip('.!? ')} ".ljust(NGRAM_CHARS, "_")
        for text in texts
    )
    postings, likeness = rows.T.tocsr(), np.zeros(len(texts))
    worth = (worth + MIN_WORTH) * np.sqrt(_density(rows) + MIN_DENSITY)
    for _ in range(min(count, len(texts))):
        best = int(np.argmax(worth * (1 - likeness)))
        yield best
        cosines = (rows[[best]] @ postings).toarray().ravel()
        likeness = np.maximum(likeness, np.minimum(cosines, 0.999))
        worth[best] = -1


def _density(rows: csr_array) -> np.ndarray:
    size = rows.shape[0]
    sample = np.random.default_rng(0).permutation(size)[:DENSITY_SAMPLE]
    others, found = rows[sample].T.tocsr(), []
    for start in range(0, size, SLAB_TEXTS):
        cosines = (rows[start : start + SLAB_TEXTS] @ others).toarray()
        cosines[np.arange(start, start + len(cosines))[:, None] == sample] = 0
        found.append(np.sort(cosines, axis=1)[:, -NEIGHBOURS:].mean(axis=1))
    return np.concatenate(found)
