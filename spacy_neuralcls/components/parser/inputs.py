"""The parser's inputs: sentences, cut to a maximum length and then batched."""

import warnings
from collections.abc import Iterator, Sequence, Sized
from itertools import groupby, pairwise
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from spacy.attrs import LOWER, NORM, ORTH
from spacy.tokens import Doc
from thinc.api import Model

from ...architectures.chart_parser import ParserLayers
from ...architectures.excerpts import excerpts, has_listener, tree_keys
from ...architectures.normal_docs import words_of
from ...architectures.tok2vec import has_engine, predict_words
from ...nn.ragged import starts
from ...runtime.trees.chart import span_counts
from ...trees.escapes import plain_word

# A batch's spans are scored together. More would fall out of the CPU's cache.
BATCH_SPANS = 16_000


class Piece(NamedTuple):
    """Words that get one chart: a sentence, or some of one that is too long.

    `tokens` are their indices in the Doc `doc`. `first` counts the words of the
    batch's sentence `sentence` that come before them.
    """

    doc: int
    sentence: int
    first: int
    tokens: list[int]


def cut(
    doc: Doc, tokens: list[int], max_length: int
) -> Iterator[tuple[int, list[int]]]:
    """Cut words into runs of at most `max_length`, at punctuation if it is near."""
    first = 0
    if len(tokens) > max_length and not doc.has_annotation("SENT_START"):
        warnings.warn(
            f"constituency_parser: a text has more than max_length = {max_length} "
            "words, so it is parsed in pieces that are joined under one root. If it "
            "is several sentences, put a sentencizer before the parser.",
            stacklevel=1,
        )
    while len(tokens) - first > max_length:
        ends = range(first + max_length, first + max_length // 2, -1)
        end = max(ends, key=lambda end: _break_strength(doc[tokens[end - 1]].text))
        yield first, tokens[first:end]
        first = end
    yield first, tokens[first:]


def _break_strength(word: str) -> int:
    if word in (".", "!", "?", ";", "。"):
        return 2
    return 1 if word in (",", ":", "—", "、") else 0


def model_inputs(
    model: Model, docs: Sequence[Doc], pieces: Sequence[Piece]
) -> tuple[list[Doc], list[np.ndarray]]:
    """Make the Docs to encode, and find each piece's rows among their tokens.

    A treebank has one sentence to a text and no whitespace tokens, so each piece is
    read alone. Only a listener must be given the very Docs that its source saw.
    """
    if has_listener(model):
        offsets = np.cumsum([0, *map(len, docs)])
        return list(docs), [offsets[p.doc] + np.array(p.tokens) for p in pieces]
    keys = tree_keys(model)
    texts: list[Doc] = []
    for i, group in groupby(pieces, attrgetter("doc")):
        selections = [np.array(piece.tokens) for piece in group]
        if not keys and len(selections[0]) == len(docs[i]) and _is_plain(docs[i]):
            texts.append(docs[i])
        else:
            texts += excerpts(docs[i], selections, keys, respell=plain_word)
    return texts, _consecutive(texts)


def predict_states(
    model: Model, docs: Sequence[Doc], pieces: Sequence[Piece]
) -> tuple[Any, list[np.ndarray]]:
    """Predict the tokens' states, and find each piece's rows among them."""
    tok2vec, vocab = ParserLayers(*model.layers).tok2vec, docs[0].vocab
    if not has_engine(tok2vec, vocab):
        inputs, rows = model_inputs(model, docs, pieces)
        return model.predict(inputs), rows
    words = [[*map(plain_word, words_of(doc))] for doc in docs]
    texts = [[words[piece.doc][i] for i in piece.tokens] for piece in pieces]
    return predict_words(tok2vec, vocab, texts), _consecutive(texts)


def _consecutive(texts: Sequence[Sized]) -> list[np.ndarray]:
    offsets = np.cumsum([0, *map(len, texts)])
    return [np.arange(*bounds) for bounds in pairwise(offsets)]


def _is_plain(doc: Doc) -> bool:
    """Say whether its words and their norms are already as a treebank's would be."""
    keys, lowers, norms = doc.to_array([ORTH, LOWER, NORM]).T.tolist()
    words = [doc.vocab.strings[key] for key in keys]
    return lowers == norms and words == [*map(plain_word, words)]


def batches(rows: list[np.ndarray]) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
    """Yield runs of pieces with about `BATCH_SPANS` spans, their rows and lengths."""
    lengths = np.array([len(piece) for piece in rows], dtype=np.int64)
    _, firsts = np.unique(
        starts(span_counts(lengths)) // BATCH_SPANS, return_index=True
    )
    for first, end in pairwise([*firsts, len(rows)]):
        yield slice(first, end), np.concatenate(rows[first:end]), lengths[first:end]
