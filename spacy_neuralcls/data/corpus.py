"""A corpus reader that gives the input gold tokens, and gold trees if asked."""

import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from spacy.attrs import ORTH, SENT_START, SPACY
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Corpus, Example
from spacy.training.corpus import walk_corpus
from spacy.util import registry
from spacy.vocab import Vocab

from ..trees.labels import UNLABELLED
from ..trees.spans import DEFAULT_KEY, read_bounds, write_constituents

NAME = "spacy_neuralcls.TreeCorpus.v1"


@registry.readers(NAME)
def create_tree_corpus(
    path: Path | None, spans_key: str = DEFAULT_KEY, limit: int = 0, shapes: bool = True
) -> Callable[[Language], Iterator[Example]]:
    """Read `.spacy` files, and put their tokens and tree shapes on the input.

    Without `shapes`, as for a parser, it gets only tokens and sentence boundaries.
    """
    if path is None:
        raise ValueError(f"{NAME} needs a path: set paths.train and paths.dev.")
    return functools.partial(_read, Corpus(path, limit=limit), spans_key, shapes)


def _read(corpus: Corpus, key: str, shapes: bool, nlp: Language) -> Iterator[Example]:
    for gold in corpus.read_docbin(nlp.vocab, walk_corpus(corpus.path, ".spacy")):
        if key not in gold.spans:
            raise ValueError(
                f'{corpus.path}: a Doc has no trees in doc.spans["{key}"]. Make the '
                "file from bracketed trees with 'neuralcls convert'."
            )
        yield Example(gold_input(gold, key, shapes=shapes), gold)


def gold_input(gold: Doc, key: str, *, shapes: bool, vocab: Vocab | None = None) -> Doc:
    """Copy the tokens of `gold`, with its trees' shapes or only where they begin.

    `vocab` is the pipeline's, where `gold` was read into another.
    """
    vocab = gold.vocab if vocab is None else vocab
    words = [gold.vocab.strings[orth] for orth in gold.to_array(ORTH).tolist()]
    doc = Doc(vocab, words, (gold.to_array(SPACY) != 0).tolist())
    bounds = dict.fromkeys(read_bounds(gold, key))
    if shapes:
        # Labels are often the answer, so only the shape is passed on.
        write_constituents(doc, ((*pair, UNLABELLED) for pair in bounds), key)
        return doc
    starts: Any = np.ones(len(doc), dtype=np.int64)
    for start, end in bounds:
        starts[start + 1 : end] = -1
    return doc.from_array([SENT_START], starts.view(np.uint64))
