"""A corpus reader that gives tree encoders the gold trees."""

import functools
from collections.abc import Callable, Iterator
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Corpus, Example
from spacy.util import registry

from ..components.tree_builder import UNLABELLED
from ..trees.spans import DEFAULT_KEY, read_bounds, write_constituents

NAME = "spacy_neuralcls.TreeCorpus.v1"


@registry.readers(NAME)
def create_tree_corpus(
    path: Path | None, spans_key: str = DEFAULT_KEY, limit: int = 0
) -> Callable[[Language], Iterator[Example]]:
    """Read `.spacy` files, and put their tokens and tree shapes on the input."""
    if path is None:
        raise ValueError(f"{NAME} needs a path: set paths.train and paths.dev.")
    return functools.partial(_read, Corpus(path, limit=limit), spans_key)


def _read(corpus: Corpus, key: str, nlp: Language) -> Iterator[Example]:
    for example in corpus(nlp):
        gold = example.reference
        if key not in gold.spans:
            raise ValueError(
                f'{corpus.path}: a Doc has no trees in doc.spans["{key}"]. Make the '
                "file from bracketed trees with 'neuralcls convert'."
            )
        doc = Doc(
            nlp.vocab,
            words=[token.text for token in gold],
            spaces=[bool(token.whitespace_) for token in gold],
        )
        # Labels are often the answer, so only the shape is passed on.
        shape = dict.fromkeys(read_bounds(gold, key))
        write_constituents(doc, ((*bounds, UNLABELLED) for bounds in shape), key)
        yield Example(doc, gold)
