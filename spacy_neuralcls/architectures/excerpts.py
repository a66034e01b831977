"""Some of a Doc's tokens as a Doc of their own, for a model to score alone."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from spacy.attrs import LEMMA, MORPH, NORM, ORTH, POS, SPACY, TAG
from spacy.tokens import Doc
from thinc.api import Model

from ..trees.labels import UNLABELLED
from ..trees.spans import read_bounds, write_constituents

# What an embedding layer may read. Heads would point outside the excerpt.
_ATTRS: list[int | str] = [ORTH, SPACY, NORM, TAG, POS, MORPH, LEMMA]
# The most tokens of one text that a classifier's training step reads.
MAX_TRAINING_TOKENS = 4096


def excerpts(
    doc: Doc,
    selections: Iterable[np.ndarray],
    tree_keys: Sequence[str],
    *,
    respell: Callable[[str], str] | None = None,
) -> Iterator[Doc]:
    """Yield a Doc for each ascending array of token indices.

    It keeps those tokens' rows of `doc.tensor`, and what is left of the trees.
    With `respell` the words change, and lose the norms that the tokenizer gave.
    """
    columns: Any = doc.to_array(_ATTRS)
    trees = {
        key: np.array(read_bounds(doc, key), dtype=np.int64).reshape(-1, 2)
        for key in tree_keys
        if key in doc.spans
    }
    kept = slice(3 if respell else 2, None)
    for tokens in selections:
        words = [doc.vocab.strings[key] for key in columns[tokens, 0].tolist()]
        if respell:
            words = list(map(respell, words))
        # Where tokens are left out, their neighbours must not run together.
        has_gap = np.diff(tokens, append=tokens[-1:] + 1) > 1
        part = Doc(doc.vocab, words, ((columns[tokens, 1] != 0) | has_gap).tolist())
        part.from_array(_ATTRS[kept], columns[tokens, kept])
        if doc.tensor.size:
            part.tensor = doc.tensor[tokens]
        for key, bounds in trees.items():
            left = tokens.searchsorted(bounds)
            nodes = {
                (0, len(part)),
                *map(tuple, left[left[:, 0] < left[:, 1]].tolist()),
            }
            phrases = ((start, end, UNLABELLED) for start, end in nodes if start < end)
            write_constituents(part, phrases, key)
        yield part


def training_excerpt(doc: Doc, keys: Sequence[str]) -> Doc:
    """Shorten a very long text to its opening and one random stretch of the rest.

    Otherwise each pass would pay for it in full, and hold all its states in memory.
    """
    if len(doc) <= MAX_TRAINING_TOKENS:
        return doc
    size = MAX_TRAINING_TOKENS // 2
    start = np.random.choice(range(size, len(doc), size))
    stretch = np.arange(start, min(start + size, len(doc)))
    return next(excerpts(doc, [np.concatenate([np.arange(size), stretch])], keys))


def has_listener(model: Model) -> bool:
    """Whether a layer takes its states from another component's pass over the Docs."""
    return any(hasattr(node, "upstream_name") for node in model.walk())


def tree_keys(model: Model) -> list[str]:
    """The span groups from which the model's encoders read trees."""
    return sorted(
        {key for node in model.walk() if (key := node.attrs.get("spans_key"))}
    )
