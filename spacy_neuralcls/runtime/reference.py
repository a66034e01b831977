"""The engine in numpy: it runs where nothing is compiled, and is the tests' oracle.

With int8 weights, whatever is later rounded to integers is computed in the kernels'
own order, so that both round alike.
"""

import functools
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from . import features, forms
from .early_exit import EarlyExit, run_glances
from .parts import (
    Network,
    NgramBlock,
    Ngrams,
    SparseWeights,
    Symbols,
    VectorBlock,
    Vectors,
)
from .reference_layers import run_network
from .rules import Rules
from .tokenizer import Spans, Tokenizer

REMEMBERED_WORDS = 2**15
# Memory follows this many tokens, or one text's.
PART_TOKENS = 8192

Outputs = tuple[np.ndarray | None, np.ndarray | None]


class _Word(NamedTuple):
    lower_key: int
    embedding: np.ndarray | None
    char_keys: np.ndarray


class Backend:
    """Splits and scores texts in numpy. `native.Backend` has the same methods."""

    def __init__(
        self,
        rules: Rules | None,
        symbols: Symbols,
        network: Network | None,
        ngrams: Ngrams | None,
    ) -> None:
        self._rules, self._network, self._ngrams = rules, network, ngrams
        pairs = zip(symbols.hashes.tolist(), symbols.numbers.tolist(), strict=True)
        self._symbols = dict(pairs)
        self._word = functools.lru_cache(REMEMBERED_WORDS)(self._learn_word)

    @functools.cached_property
    def _tokenizer(self) -> Tokenizer:
        assert self._rules is not None
        return Tokenizer(self._rules)

    def spans(self, text: str) -> Spans:
        return self._tokenizer.spans(text)

    def run_texts(
        self,
        texts: Sequence[str],
        normalizes: bool,
        early_exit: EarlyExit | None = None,
    ) -> Outputs:
        if normalizes:
            assert self._rules is not None
            texts = [forms.normalize(text, self._rules.form) for text in texts]
        words = [[text[a:b] for a, b in self.spans(text)] for text in texts]
        return self.run_words(words, early_exit)

    def run_words(
        self, texts: Sequence[Sequence[str]], early_exit: EarlyExit | None = None
    ) -> Outputs:
        parts, first, tokens = [], 0, 0
        for i, words in enumerate(texts):
            if (tokens := tokens + len(words)) > PART_TOKENS:
                parts.append(self._run_part(texts[first:i], early_exit))
                first, tokens = i, len(words)
        return join([*parts, self._run_part(texts[first:], early_exit)])

    def _run_part(
        self, texts: Sequence[Sequence[str]], early_exit: EarlyExit | None
    ) -> Outputs:
        words = [*map(self._word, chain.from_iterable(texts))]
        lengths = np.array([len(text) for text in texts], dtype=np.int64)
        keys = np.array([word.lower_key for word in words], dtype=np.uint64)
        pairs = features.pair_hashes(keys, lengths)
        outputs = scores = None
        if self._ngrams:
            scores = np.tile(self._ngrams.bias, (len(texts), 1))
            word_keys = features.ngram_keys(np.stack([keys, pairs], axis=1))
            for row, end, length in zip(scores, lengths.cumsum(), lengths, strict=True):
                if length:
                    own = slice(end - length, end)
                    row += _score_block(self._ngrams.words, word_keys[own].ravel())
                    row += _score_chars(self._ngrams, words[own])
                    if self._ngrams.vectors:
                        row += _score_vectors(self._ngrams.vectors, keys[own])
        if self._network:
            embedding = self._network.embedding
            x = np.array([word.embedding for word in words], dtype=np.float32)
            x = x.reshape(-1, embedding.width)
            if embedding.has_pairs:
                rows = embedding.table[pairs % len(embedding.table)].astype(np.float32)
                x[:, -rows.shape[1] :] += embedding.bag_weights[3] * rows
            if early_exit is None or scores is None:
                return run_network(self._network, x, lengths), scores
            glances = run_glances(self._network, x, lengths)
            outputs = early_exit.estimate(glances, scores)
            is_sure = early_exit.leads(outputs, scores) >= early_exit.margin
            waits = ~is_sure | (lengths == 0)
            x = x[np.repeat(waits, lengths)]
            outputs[waits] = run_network(self._network, x, lengths[waits])
        return outputs, scores

    def _learn_word(self, word: str) -> _Word:
        lower = word.lower()
        lower_key, char_keys = self._key(lower), np.empty(0, np.uint32)
        if self._ngrams:
            hashes = [*map(features.murmur, features.char_features(lower))]
            char_keys = features.ngram_keys(hashes)
        return _Word(lower_key, self._embed(word, lower_key), char_keys)

    def _embed(self, word: str, lower_key: int) -> np.ndarray | None:
        if self._network is None:
            return None
        embedding = self._network.embedding
        x, table = embedding.bias.copy(), embedding.table
        if vectors := embedding.vectors:
            keys = [lower_key] if vectors.by_lower else [self._key(word), lower_key]
            x[: vectors.table.shape[1]] += _find_vector(vectors, keys)
        strings = features.embedding_features(word, tuple(embedding.ngram_sizes))
        rows = [features.murmur(string) % len(table) for string in strings]
        form = len(rows) - features.FORM_FEATURES
        bags = rows[:1], rows[1:form], rows[form:]
        for bag, weight in zip(bags, embedding.bag_weights, strict=False):
            if bag:
                total = table[bag].sum(axis=0, dtype=np.float32)
                x[-table.shape[1] :] += weight / np.float32(len(bag)) * total
        return x

    def _key(self, word: str) -> int:
        value = features.murmur(word)
        return self._symbols.get(value, value)


def join(parts: Sequence[Outputs]) -> Outputs:
    """Concatenate the outputs of consecutive runs of texts."""
    outputs, scores = (
        None if arrays[0] is None else np.concatenate(arrays)
        for arrays in zip(*parts, strict=True)
    )
    return outputs, scores


def _find_vector(vectors: Vectors, keys: list[int]) -> np.ndarray:
    rows, is_found = _search(vectors.keys, np.array(keys, dtype=np.uint64))
    if not is_found.any():
        return np.zeros(1, np.float32)
    vector = vectors.table[vectors.rows[rows[is_found][0]]].astype(np.float32)
    if vectors.is_normalized:
        vector /= max(float(np.linalg.norm(vector)), 1e-12)
    return np.float32(vectors.scale) * vector


def _score_block(block: NgramBlock, keys: np.ndarray) -> np.ndarray:
    rows, is_found = _search(block.keys, keys)
    return _weigh(block, *np.unique(rows[is_found], return_counts=True))


def _score_chars(ngrams: Ngrams, words: list[_Word]) -> np.ndarray:
    block = ngrams.chars
    if not ngrams.by_word:
        return _score_block(block, np.concatenate([word.char_keys for word in words]))
    counts = Counter(word.lower_key for word in words)
    keys = {word.lower_key: word.char_keys for word in words}
    rows, is_found = _search(block.keys, np.concatenate([keys[key] for key in counts]))
    repeats = np.repeat([*counts.values()], [len(keys[key]) for key in counts])
    return _weigh(block, rows[is_found], repeats[is_found])


def _score_vectors(block: VectorBlock, keys: np.ndarray) -> np.ndarray:
    vectors = block.vectors
    places, is_found = _search(vectors.keys, keys)
    places, counts = np.unique(places[is_found], return_counts=True)
    text = _tf_idf(counts, block.idf[places]) @ vectors.table[vectors.rows[places]]
    return vectors.scale * text @ block.weights


def _weigh(block: NgramBlock, rows: np.ndarray, counts: np.ndarray) -> np.ndarray:
    if isinstance(block.weights, SparseWeights):
        weights = block.weights.dense_rows(rows, len(block.scales))
    else:
        weights = block.weights[rows]
    return _tf_idf(counts, block.idf[rows]) @ weights * block.scales


def _tf_idf(counts: np.ndarray, idf: np.ndarray) -> np.ndarray:
    values = (1 + np.log(counts)) * idf
    return values / (np.linalg.norm(values) or 1)


def _search(known: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    places = np.minimum(known.searchsorted(keys), len(known) - 1)
    return places, known[places] == keys
