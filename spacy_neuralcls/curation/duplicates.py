"""Groups of texts that are the same or nearly so, found by MinHash."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components
from sklearn.feature_extraction.text import HashingVectorizer

from ..runtime.forms import LATEST_FORM, normalize_word

# Two texts are near duplicates if they share this much of their n-grams, by Jaccard.
MIN_OVERLAP = 0.8
NGRAM_CHARS, NGRAM_BUCKETS = 4, 2**22
# A pair at `MIN_OVERLAP` has the same key in some band, 99.9% of the time.
BANDS, BAND_HASHES = 16, 4
CHECKED_PAIRS = 50_000


def plain_form(text: str) -> str:
    """Return a text's form without its case, spacing and typography."""
    return normalize_word(text, LATEST_FORM).casefold()


def group_near_duplicates(texts: Sequence[str]) -> np.ndarray:
    """Give each text a number that its near duplicates share, and theirs in turn."""
    ngrams = char_ngrams(texts)
    sizes, rng = np.diff(ngrams.indptr), np.random.default_rng(0)
    candidates = []
    for _ in range(BANDS):
        keys = np.zeros(len(texts), np.uint64)
        for factor in rng.integers(2**63, size=BAND_HASHES, dtype=np.uint64) * 2 + 1:
            hashes = (ngrams.indices.astype(np.uint64) + 1) * factor
            keys += np.minimum.reduceat(hashes, ngrams.indptr[:-1])
        # Only neighbours are compared, so a large group takes linear time.
        order = np.lexsort((rng.random(len(texts)), keys))
        is_match = keys[order[1:]] == keys[order[:-1]]
        candidates.append(np.column_stack([order[:-1], order[1:]])[is_match])
    pairs = np.unique(np.sort(np.concatenate(candidates), axis=1), axis=0)
    kept = []
    for some in np.array_split(pairs, 1 + len(pairs) // CHECKED_PAIRS):
        shared = ngrams[some[:, 0]].multiply(ngrams[some[:, 1]]).sum(axis=1)
        kept.append(some[shared >= MIN_OVERLAP * (sizes[some].sum(axis=1) - shared)])
    links = np.concatenate(kept)
    graph = coo_array((np.ones(len(links)), links.T), (len(texts), len(texts)))
    return connected_components(graph, directed=False)[1]


def char_ngrams(texts: Sequence[str]) -> csr_array:
    """Mark each text's n-grams, in (texts, buckets). Every text has at least one."""

    def split(text: str) -> list[bytes]:
        padded = f" {text.strip('.!? ')} ".ljust(NGRAM_CHARS)
        starts = range(len(padded) - NGRAM_CHARS + 1)
        return [padded[i : i + NGRAM_CHARS].encode(errors="replace") for i in starts]

    vectorizer = HashingVectorizer(
        analyzer=split,
        n_features=NGRAM_BUCKETS,
        binary=True,
        norm=None,
        alternate_sign=False,
        dtype=np.float32,
    )
    return csr_array(vectorizer.transform(texts))
