"""spaCy's tokens without its Docs, from a memo of the chunks between spaces."""

import threading
from collections.abc import Iterator, Sequence
from itertools import pairwise, repeat

import numpy as np
from spacy.attrs import LOWER, ORTH
from spacy.tokenizer import Tokenizer
from spacy.vocab import Vocab

from ..architectures.tokens import Tokens
from ..nn.ragged import Indices, ranges, starts

# Past either limit the memo starts again, before the next batch.
MAX_CHUNKS = 2**17
MAX_CHARS = 2**22
# How much two neighbours risk being tokenized otherwise together than apart.
SAFE, IF_SPLIT, ALWAYS = 0, 1, 2
_SETTINGS = (
    "prefix_search",
    "suffix_search",
    "infix_finditer",
    "token_match",
    "url_match",
    "faster_heuristics",
)


class ChunkMemo:
    """Gives the same tokens as `tokenizer`, whose settings it copies.

    spaCy cuts each chunk alone, and then matches its special cases over the whole
    text. So a text in which one could reach over a space is tokenized whole, as is
    one with more than single spaces.
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._settings = {name: getattr(tokenizer, name) for name in _SETTINGS}
        self._rules = dict(tokenizer.rules)
        self._lower = tokenizer.vocab.lex_attr_getters[LOWER]
        self._classes, self._risks = self._find_risks()
        self._lock = threading.Lock()
        self._clear()

    def __call__(self, texts: Sequence[str]) -> Tokens:
        """There must be at least one text."""
        chunks = " ".join(texts).split(" ")
        counts = np.fromiter(map(str.count, texts, repeat(" ")), np.int64) + 1
        with self._lock:
            if len(self._ids) > MAX_CHUNKS or self._chars > MAX_CHARS:
                self._clear()
            try:
                ids = self._look_up(chunks)
            except KeyError:
                self._learn([c for c in dict.fromkeys(chunks) if c not in self._ids])
                ids = self._look_up(chunks)
            first, size, *edges = self._chunks.take(ids, axis=0).T
            keys = self._keys.take(ranges(first, size), axis=0)
            lengths = np.add.reduceat(size, starts(counts))
            if len(unsafe := self._unsafe(counts, size, *edges)):
                keys = self._redo(texts, unsafe, keys, lengths)
            spell = self._tokenizer.vocab.strings.__getitem__
        return Tokens(keys[:, 0], keys[:, 1], lengths, spell)

    def _clear(self) -> None:
        self._tokenizer = self._copy(self._rules)
        self._ids: dict[str, int] = {}
        # For each chunk: its first row of keys, its number of tokens, the classes of
        # its first and last character, and whether it joins up with the next space.
        self._chunks = np.empty((0, 5), dtype=np.int64)
        self._keys = np.empty((0, 2), dtype=np.uint64)
        self._rows = self._chars = 0

    def _copy(self, rules: dict) -> Tokenizer:
        # In a vocab of its own, a new word costs one attribute, and can be forgotten.
        vocab = Vocab(lex_attr_getters={LOWER: self._lower})
        return Tokenizer(vocab, rules, **self._settings)

    def _look_up(self, chunks: list[str]) -> Indices:
        return np.fromiter(map(self._ids.__getitem__, chunks), np.int64, len(chunks))

    def _tokenize(self, text: str) -> np.ndarray:
        self._chars += len(text)
        return self._tokenizer(text).to_array([ORTH, LOWER])

    def _learn(self, chunks: list[str]) -> None:
        keys = [*map(self._tokenize, chunks)]
        kind, facts, known = self._classes.get, [], len(self._ids)
        row = self._rows
        for chunk, tokens in zip(chunks, keys, strict=True):
            ends = kind(chunk[:1], 0), kind(chunk[-1:], 0)
            facts.append((row, len(tokens), *ends, not chunk[-1:].strip()))
            row += len(tokens)
        self._chunks = _append(self._chunks, known, np.array(facts))
        self._keys = _append(self._keys, self._rows, np.concatenate(keys))
        self._rows = row
        self._ids.update(zip(chunks, range(known, known + len(chunks)), strict=True))

    def _unsafe(
        self,
        counts: Indices,
        size: Indices,
        left: Indices,
        right: Indices,
        gap: Indices,
    ) -> Indices:
        """The texts whose chunks cannot be tokenized apart."""
        risks = self._risks[right[:-1], left[1:]] + ALWAYS * gap[:-1]
        spaces = np.flatnonzero(risks)
        # A chunk of one token was settled before the special cases were matched.
        is_split = (size[spaces] > 1) | (size[spaces + 1] > 1)
        spaces = spaces[(risks[spaces] >= ALWAYS) | is_split]
        ends = np.cumsum(counts)
        texts = ends.searchsorted(spaces, side="right")
        return np.unique(texts[spaces + 1 < ends[texts]])

    def _redo(
        self, texts: Sequence[str], unsafe: Indices, keys: np.ndarray, lengths: Indices
    ) -> np.ndarray:
        """`keys` with those of the `unsafe` texts replaced. `lengths` is updated."""
        ends = np.cumsum(lengths)
        pieces = np.split(keys, np.c_[(ends - lengths)[unsafe], ends[unsafe]].ravel())
        pieces[1::2] = [self._tokenize(texts[i]) for i in unsafe]
        lengths[unsafe] = [*map(len, pieces[1::2])]
        return np.concatenate(pieces)

    def _find_risks(self) -> tuple[dict[str, int], np.ndarray]:
        """A class for some characters, and a risk for two on either side of a space."""
        joints = sorted(set(self._joints()))
        letters = sorted({letter for _, *pair in joints for letter in pair})
        classes = {letter: i for i, letter in enumerate(letters, 1)}
        risks = np.full((len(classes) + 1,) * 2, SAFE, dtype=np.int64)
        for risk, before, after in joints:
            risks[classes[before], classes[after]] = risk
        if any(rule != " " and rule != rule.strip(" ") for rule in self._rules):
            risks[:] = ALWAYS
        return classes, risks

    def _joints(self) -> Iterator[tuple[int, str, str]]:
        plain = self._copy({})
        for rule in self._rules:
            for a, b in pairwise(plain(rule)):
                yield ALWAYS if a.whitespace_ else IF_SPLIT, a.text[-1], b.text[0]


def _append(array: np.ndarray, used: int, rows: np.ndarray) -> np.ndarray:
    """Writes `rows` after the first `used`, in a longer array if need be."""
    if (end := used + len(rows)) > len(array):
        array = np.concatenate(
            [array[:used], np.empty_like(array, shape=(end, array.shape[1]))]
        )
    array[used:end] = rows
    return array
