"""Which of its training words a model may list, and its list for noticing new ones.

Saved records depend on these rules. They need no tokenizer, so they suit any model.
"""

import base64
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from .forms import normalize_characters

MAX_WORDS = 50_000
# Only the start of a long text is read.
MAX_CHARS = 2000
KEY_BYTES = 3
# Thai, kana and Chinese have no spaces, so each character counts as a word.
_UNSPACED = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[^\W\d_{_UNSPACED}]+|[{_UNSPACED}]")
_CHUNK = re.compile(rf"[^\s{_UNSPACED}]+|[{_UNSPACED}]")
# A word that looks like an account number, an address or a key is private unless this
# many different texts have it.
MIN_TEXTS = 3
_IDENTIFIER = re.compile(r".{12}|.*@|(\D*\d){3}")


def private_words(texts: Iterable[Sequence[str]]) -> set[str]:
    """Find, in lower case, the words that no list in a model may hold.

    Not even their hashes are safe, since anyone could try every number against them.
    """
    texts_with: Counter[str] = Counter()
    for words in set(map(tuple, texts)):
        texts_with.update({*map(str.lower, words)})
    rare = (word for word, count in texts_with.items() if count < MIN_TEXTS)
    return set(filter(_IDENTIFIER.match, rare))


def is_code(word: str) -> bool:
    """Say whether a word has a digit or an `@`, as no long word of a language does."""
    return "@" in word or any(map(str.isdigit, word))


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """A set of words, as the sorted `keys` that they hash to."""

    keys: np.ndarray

    @classmethod
    def from_text(cls, saved: str) -> "Vocabulary":
        digits = np.frombuffer(base64.b64decode(saved), np.uint8).reshape(-1, KEY_BYTES)
        return cls(np.pad(digits, ((0, 0), (0, 4 - KEY_BYTES))).view("<u4").ravel())

    def to_text(self) -> str:
        digits = self.keys.astype("<u4").view(np.uint8).reshape(-1, 4)[:, :KEY_BYTES]
        return base64.b64encode(digits.tobytes()).decode("ascii")

    def count(self, texts: Iterable[str]) -> tuple[int, int]:
        """How many words the texts have, and how many of those are unknown."""
        keys = _keys(_words(" ".join(text[:MAX_CHARS] for text in texts)))
        known = self.keys.searchsorted(keys, "right") - self.keys.searchsorted(keys)
        return len(keys), int((known == 0).sum())


def learn_vocabulary(texts: Iterable[str]) -> tuple[Vocabulary, float]:
    """List the commonest words, and give the share of others to expect in new texts.

    That share is what each text would have, had it been left out.
    """
    uses: Counter[str] = Counter()
    texts_with: Counter[str] = Counter()
    chunks = [_CHUNK.findall(text[:MAX_CHARS]) for text in dict.fromkeys(texts)]
    for row in chunks:
        words = _words(" ".join(row))
        uses.update(words)
        texts_with.update([*dict.fromkeys(words)])
    # The letters of an address or a key would be words too.
    private = private_words(chunks)
    seen = {chunk for row in chunks for chunk in row if chunk.lower() not in private}
    public = set(_words(" ".join(seen)))
    kept = [word for word, _ in texts_with.most_common(MAX_WORDS) if word in public]
    known = sum(uses[word] for word in kept if texts_with[word] > 1)
    share = 1 - known / uses.total() if uses else 0.0
    return Vocabulary(np.unique(_keys(kept))), share


def _words(text: str) -> list[str]:
    """Find the runs of letters, in lower case. Numbers are no sign of a new subject."""
    return _WORD.findall(normalize_characters(text).lower())


def _keys(words: list[str]) -> np.ndarray:
    hashes = np.fromiter(map(zlib.crc32, map(str.encode, words)), np.uint32, len(words))
    return hashes % np.uint32(256**KEY_BYTES)
