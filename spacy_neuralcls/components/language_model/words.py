"""The language model's vocabulary, and Docs as windows of word ids."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain
from sys import intern

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from spacy.attrs import IS_SPACE, LOWER
from spacy.strings import get_string_id
from spacy.tokens import Doc, Span

from ...nn.ragged import Indices
from ...runtime.forms import normalize
from ...runtime.vocabulary import private_words

# As context, the boundary is what precedes a text. As a target, it is the end.
BOUNDARY, UNKNOWN = 0, 1
FIRST_WORD = 2


class Words:
    """Numbers the words, commonest first, without regard to case."""

    def __init__(self, spellings: Iterable[str] = (), normalizes: bool = False) -> None:
        self.spellings, self.normalizes = tuple(spellings), normalizes
        numbered = enumerate(self.spellings, FIRST_WORD)
        self._ids = {get_string_id(word.lower()): i for i, word in numbered}

    def ids(self, text: Doc | Span) -> list[int]:
        """The id of each token that is not whitespace."""
        if self.normalizes:
            keys = (get_string_id(word.lower()) for word in _normal_words(text))
            return [self._ids.get(key, UNKNOWN) for key in keys]
        tokens = text.to_array([LOWER, IS_SPACE]).tolist()  # type: ignore[union-attr]
        return [self._ids.get(key, UNKNOWN) for key, space in tokens if not space]

    def windows(self, text: Doc | Span, context_size: int) -> Indices:
        """A row for each word and one for the end: its context, then itself."""
        ids = [BOUNDARY] * context_size + self.ids(text) + [BOUNDARY]
        return sliding_window_view(np.array(ids, dtype=np.int64), context_size + 1)


def count_words(
    docs: Iterable[Doc], *, min_count: int, max_words: int
) -> tuple[Words, Indices]:
    """The words to know, each in its commonest spelling, and the count of every id."""
    rows = [words for doc in docs if (words := tuple(map(intern, _normal_words(doc))))]
    seen, private = Counter(chain.from_iterable(rows)), private_words(rows)
    totals: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    for spelling, count in seen.most_common():
        totals[spellings.setdefault(spelling.lower(), spelling)] += count
    common = totals.most_common(max_words)
    kept = {x: n for x, n in common if n >= min_count and x.lower() not in private}
    counts = [len(rows), totals.total() - sum(kept.values()), *kept.values()]
    return Words(kept, normalizes=True), np.array(counts, dtype=np.int64)


def _normal_words(text: Doc | Span) -> list[str]:
    return [normalize(token.text) or token.text for token in text if not token.is_space]
