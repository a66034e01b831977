"""Choosing the lexicon's words, with what word vectors know of each."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from spacy.util import load_model
from spacy.vocab import Vocab
from thinc.api import to_numpy

from ...architectures.embed.own_vectors import is_plain_table
from ...messages import InputError
from ...runtime.forms import normalize
from .axes import Axes, unit
from .passages import MAX_WORD_CHARS, Passage

# A rarer word is left to its pieces.
MIN_COUNT = 5
# A base spells out its words, so it leaves out long numbers, codes and addresses.
PRIVATE = re.compile(r"(?=.{4}).*[\d@/]")
KNOWLEDGE_WIDTH = 256


def read_vocab(source: str | None) -> Vocab:
    """Read the word vectors of a spaCy pipeline. With no source, there are none."""
    if source is None:
        return Vocab()
    vocab = load_model(source, config={"nlp.pipeline": [], "nlp.disabled": []}).vocab
    if not is_plain_table(vocab.vectors):
        raise InputError(Path(source), "a lexicon needs a table with a row a word.")
    return vocab


def choose_words(
    passages: Iterable[Passage], vocab: Vocab, limit: int
) -> tuple[list[str], np.ndarray]:
    """Choose lower-case words: those that recur, and then the vectors' earliest.

    Returns the words and their vectors, which have no columns if `vocab` has none. A
    word's vector is the mean of its spellings', weighted towards the commonest.
    """
    counts = Counter(word.lower() for each in passages for word in each.words)
    spellings: dict[str, list[tuple[int, int]]] = {}
    # Lists of vectors begin with the commonest words, and spaCy's keys keep that order.
    for rank, (key, row) in enumerate(vocab.vectors.key2row.items(), 1):
        if key in vocab.strings:
            spellings.setdefault(vocab.strings[key].lower(), []).append((rank, row))
    recurring = [
        word
        for word, count in counts.most_common()
        if count >= MIN_COUNT and not PRIVATE.match(word)
    ]
    listed = filter(_is_word, spellings)
    words = list(dict.fromkeys([*recurring, *listed]))[:limit]
    table = to_numpy(vocab.vectors.data)
    vectors = np.zeros((len(words), table.shape[1] if spellings else 0), np.float32)
    for i, word in enumerate(words):
        if word in spellings:
            ranks, rows = np.array(spellings[word]).T
            vectors[i] = (1 / ranks) @ unit(table[rows])
    return words, unit(vectors)


def _is_word(text: str) -> bool:
    """Whether a listed word earns a row: numbers and compounds are left to pieces."""
    is_plain = text.isalpha() or len(text) == 1
    return is_plain and len(text) <= MAX_WORD_CHARS and normalize(text) == text


def join_knowledge(
    vectors: np.ndarray, embeddings: np.ndarray, stressed: np.ndarray
) -> np.ndarray:
    """Put each word's vector, the teacher's embedding and its scores side by side."""
    blocks = [
        Axes.of(block, KNOWLEDGE_WIDTH).project(block) * block.any(1, keepdims=True)
        for block in (vectors, embeddings.astype(np.float32))
        if block.size
    ]
    return unit(np.hstack([*blocks, stressed])).astype(np.float32, order="C")
