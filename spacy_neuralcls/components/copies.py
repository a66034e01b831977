"""Finding the texts that are copies of each other, or nearly, in linear time.

A model that has learned a form letter knows its other copies, so they cannot test it.
Texts are compared by their pairs of adjacent words, without case, punctuation or
anything with a digit in it. The labels show whether what differs matters.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import count

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components

from ..runtime.forms import LATEST_FORM, normalize, normalize_word

# The overlap of two texts is the share of their word pairs that both have. Each step
# down joins more texts, and a group that then mixes labels is left as it was.
CLOSE_OVERLAP, LOOSE_OVERLAPS = 0.85, (0.85, 0.75, 0.65)
# Short texts differ in words that matter. So where words are replaced, copies share at
# least so many pairs, and more if their labels differ.
MIN_SHARED, MIN_SHARED_IN_CONFLICT = 9, 20
# From so many words, a text's copies may add a few words, or have other names.
MIN_WORDS, MAX_ADDED = 5, 2
# A group's labels agree if they are under this share as mixed as those of all the rows.
MAX_MIXING = 0.5
# Close copies with mixed labels are mislabelled, up to so many rows or such a share.
# More than that are different messages in one wrapper, such as a long disclaimer.
MAX_CONFLICT_ROWS, MAX_CONFLICT_SHARE = 12, 0.1
# MinHash proposes a pair with an overlap of 0.75 over 99% of the time.
BANDS, BAND_HASHES = 24, 3
CHECKED_PAIRS = 20_000
# Of a longer text, only so many characters at each end are compared.
END_CHARS = 1000

_WORD = re.compile(r"(?<![^\W_])[^\W\d_]+(?![^\W_])")


def plain_form(text: str) -> str:
    """Return a text's form without its case, spacing and typography."""
    return normalize_word(text, LATEST_FORM).casefold()


def number_alike(items: Iterable[Hashable]) -> np.ndarray:
    """Number the items from 0 in order of appearance. Equal ones share a number."""
    numbers: dict[Hashable, int] = defaultdict(count().__next__)
    return np.fromiter(map(numbers.__getitem__, items), np.int64)


def group_copies(texts: Sequence[str], labels: Iterable[Hashable]) -> np.ndarray:
    """Give each text a number that its copies share, and theirs in turn.

    Args:
        texts: The texts.
        labels: For each text, a value that equals another's if their labels agree.
    """
    texts, kinds = [normalize(x, LATEST_FORM) for x in texts], number_alike(labels)
    groups = nodes = number_alike(map(str.casefold, texts))
    if len(texts) < 2:
        return groups
    links, overlaps, is_close = _link([texts[i] for i in _firsts(nodes)])
    allowed = MAX_MIXING * _mixing(np.zeros_like(kinds), kinds)[0]
    few = max(MAX_CONFLICT_ROWS, MAX_CONFLICT_SHARE * len(texts))
    steps = [(is_close & (overlaps == 1), few), (is_close, few)]
    steps += [(overlaps >= least, 0) for least in LOOSE_OVERLAPS]
    for is_used, max_conflict in steps:
        graph = coo_array((np.ones(is_used.sum()), links[is_used].T), [len(texts)] * 2)
        joined = connected_components(graph, directed=False)[1][nodes]
        holds = _mixing(joined, kinds) <= allowed
        holds |= np.bincount(joined) <= max_conflict
        groups = number_alike(np.where(holds[joined], -1 - joined, groups).tolist())
    return groups


def group_by_truth(texts: Sequence[str], truth: np.ndarray | csr_array) -> np.ndarray:
    """Group the copies among texts whose labels are a matrix of (texts, labels)."""
    true = csr_array(truth >= 0.5)
    labels = np.split(true.indices, true.indptr[1:-1])
    return group_copies(texts, map(frozenset, labels))


def _mixing(groups: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """Find each group's Gini impurity: the chance that two of its rows differ."""
    counts = coo_array((np.ones(len(groups)), (groups, kinds))).tocsr()
    return 1 - counts.power(2).sum(axis=1) / counts.sum(axis=1) ** 2


def _firsts(numbers: np.ndarray) -> np.ndarray:
    return np.unique(numbers, return_index=True)[1]


def _link(texts: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Find the pairs that may be copies, their overlaps, and which are close."""
    keys = [*map(_words, texts)]
    wording = number_alike(map(str.casefold, keys))
    firsts = _firsts(wording)
    pairs = _word_pairs([keys[i].casefold() for i in firsts])
    found = _candidates(pairs)
    parts = np.array_split(found, 1 + len(found) // CHECKED_PAIRS)
    shared = np.concatenate(
        [pairs[x[:, 0]].multiply(pairs[x[:, 1]]).sum(axis=1) for x in parts]
    )
    sizes = np.diff(pairs.indptr)
    smaller, larger = np.sort(sizes[found], axis=1).T
    adds = (shared == smaller) & (smaller + 1 >= MIN_WORDS)
    counts = (adds & (larger - smaller <= MAX_ADDED)) | (shared >= MIN_SHARED)
    overlaps = counts * 2 * shared / (smaller + larger)
    is_close = (overlaps >= CLOSE_OVERLAP) & (adds | (shared >= MIN_SHARED_IN_CONFLICT))
    # Each text is also linked to the first with its words, and with all but its names.
    own, frames = np.arange(len(texts)), number_alike(map(_without_names, keys))
    same, alike = np.c_[own, firsts[wording]], np.c_[own, _firsts(frames)[frames]]
    return (
        np.concatenate([firsts[found], same, alike]),
        np.r_[overlaps, np.ones(len(own)), np.full(len(own), LOOSE_OVERLAPS[-1])],
        np.r_[is_close, sizes[wording] >= MIN_WORDS, np.zeros(len(own), bool)],
    )


def _words(text: str) -> str:
    """Keep a text's words, or all of it if it has none."""
    if len(text) > 2 * END_CHARS:
        text = f"{text[:END_CHARS]} {text[-END_CHARS:]}"
    return " ".join(_WORD.findall(text)) or text


def _without_names(words: str) -> str:
    """Leave out the words that start with a capital, if enough others remain."""
    kept = [word for word in words.split() if not word[0].isupper()]
    return " ".join(kept) if len(kept) >= MIN_WORDS else words


def _word_pairs(keys: list[str]) -> csr_array:
    """Mark each text's word pairs, in (texts, pairs). A lone word counts as one."""
    ids = number_alike(word for key in keys for word in key.split(" "))
    lengths = np.array([key.count(" ") + 1 for key in keys])
    rows = np.repeat(np.arange(len(keys)), lengths)
    has_next = np.append(rows[1:] == rows[:-1], False)
    codes = ids * (len(ids) + 1) + np.where(has_next, np.roll(ids, -1), len(ids))
    kept = has_next | (lengths == 1)[rows]
    columns = np.unique(codes[kept], return_inverse=True)[1]
    marks = coo_array((np.ones(len(columns), bool), (rows[kept], columns)))
    return marks.tocsr().astype(np.float32)


def _candidates(pairs: csr_array) -> np.ndarray:
    """Propose pairs of rows that are alike, by MinHash."""
    size, rng = pairs.shape[0], np.random.default_rng(0)
    values = rng.integers(2**63, size=pairs.shape[1], dtype=np.uint64)[pairs.indices]
    found = []
    for _ in range(BANDS):
        keys = np.zeros(size, np.uint64)
        for factor in rng.integers(2**63, size=BAND_HASHES, dtype=np.uint64) * 2 + 1:
            keys += np.minimum.reduceat(values * factor, pairs.indptr[:-1])
        # Only neighbours are compared, so a large group takes linear time.
        order = np.lexsort((rng.random(size), keys))
        matches = np.flatnonzero(keys[order[1:]] == keys[order[:-1]])
        first, second = np.sort([order[matches], order[matches + 1]], axis=0)
        found.append(first * size + second)
    return np.column_stack(np.divmod(np.unique(np.concatenate(found)), size))
