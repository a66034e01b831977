"""Vectors in which a text lies near the name of its label."""

from collections.abc import Callable, Sequence
from pathlib import Path
from unicodedata import east_asian_width

import numpy as np
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.utils.extmath import randomized_svd
from spacy.language import Language

from ...architectures.base.embedder import embed_texts
from ...architectures.base.stored import load_base
from ...components.textcat.ngrams.prior import by_rarity, whitening
from ...runtime.text_vectors import unit_length

# A sentence encoder: from texts to (texts, width).
Encoder = Callable[[Sequence[str]], np.ndarray]

# The network's embedding counts so much beside 1 for the mean of the words.
NETWORK_WEIGHT = 0.8
# Without a base, texts are reduced to so many of their n-grams' main components.
LATENT_WIDTH = 128
# Character n-grams are found and weighed in a sample of the texts.
NGRAM_TEXTS = 2000


class Lexicon:
    """A base's words, with vectors in which no direction is shared by all of them."""

    def __init__(self, path: Path, nlp: Language) -> None:
        base = load_base(path)
        self.path, self.words = path, base.words
        table = unit_length(base.lexicon.astype(np.float32))
        mean, axes = whitening(table)
        self.table = unit_length((table - mean) @ axes)
        self._counter = CountVectorizer(
            analyzer=lambda text: [token.lower_ for token in nlp.make_doc(text)],
            vocabulary=self.words,
            dtype=np.float32,
        )

    def mean_vectors(self, texts: Sequence[str]) -> np.ndarray:
        """Average each text's words, rarer ones more. With none known, it is zeros."""
        counts = self._counter.transform(texts)
        counts.data = (1 + np.log(counts.data)) * by_rarity(counts.indices)
        return unit_length(counts @ self.table)


def place(
    texts: Sequence[str],
    ngrams: csr_array,
    lexicon: Lexicon | None,
    encoder: Encoder | None,
    typical: slice,
) -> np.ndarray:
    """Give each text a vector of length 1, about the mean of the `typical` ones.

    It is from the `encoder`, or else the base of `lexicon`, or else the `ngrams`.
    """

    def centred(vectors: np.ndarray) -> np.ndarray:
        vectors = unit_length(vectors).astype(np.float32)
        has_words = vectors.any(axis=1, keepdims=True)
        return unit_length(vectors - vectors[typical].mean(axis=0)) * has_words

    if encoder is not None:
        return centred(encoder(texts) * np.array([[bool(text)] for text in texts]))
    if lexicon is None:
        axes = randomized_svd(ngrams, LATENT_WIDTH, n_iter=2, random_state=0)[2]
        return centred(ngrams @ axes.T)
    network = NETWORK_WEIGHT * centred(embed_texts(lexicon.path, texts))
    return unit_length(np.hstack([network, centred(lexicon.mean_vectors(texts))]))


def character_ngrams(texts: Sequence[str], names: int) -> csr_array:
    """Give the TF-IDF of the n-grams in texts, of which the first are `names`."""
    # In Chinese or Japanese, a word has only one or two characters.
    is_wide = "W" in map(east_asian_width, filter(str.isalpha, "".join(texts[:names])))
    sizes = (1, 2) if is_wide else (3, 5)
    vectorizer = TfidfVectorizer(
        analyzer="char_wb", ngram_range=sizes, sublinear_tf=True, dtype=np.float32
    )
    sample = texts[names :: len(texts) // NGRAM_TEXTS + 1]
    return csr_array(vectorizer.fit([*texts[:names], *sample]).transform(texts))
