"""A corpus reader that parses each text once, and not at every step."""

import functools
from collections.abc import Callable
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Corpus, Example
from spacy.util import registry

from ..trees.labels import UNLABELLED
from ..trees.spans import DEFAULT_KEY, write_constituents

NAME = "spacy_neuralcls.ParsedCorpus.v1"


@registry.readers(NAME)
def create_parsed_corpus(
    path: Path | None,
    own_trees: bool = False,
    gold_preproc: bool = False,
    limit: int = 0,
    augmenter: Callable | None = None,
) -> Callable[[Language], list[Example]]:
    """Read `.spacy` files as spaCy does, and run the `annotating_components` on them.

    With `own_trees`, a Doc that has trees keeps their shapes instead. The examples
    are kept in memory, so those components must not change in training.
    """
    if path is None:
        raise ValueError(f"{NAME} needs a path: set paths.train and paths.dev.")
    corpus = Corpus(path, gold_preproc=gold_preproc, limit=limit, augmenter=augmenter)

    @functools.lru_cache(maxsize=1)
    def read(nlp: Language) -> list[Example]:
        return add_trees(nlp, list(corpus(nlp)), own_trees=own_trees)

    return read


def add_trees(
    nlp: Language, examples: list[Example], *, own_trees: bool
) -> list[Example]:
    """Run the `annotating_components`, in place, on each input that has no trees.

    With `own_trees`, an input first takes those of its reference, if that has any.
    """
    bare = [eg for eg in examples if DEFAULT_KEY not in eg.predicted.spans]
    for example in bare if own_trees else ():
        _copy_shapes(example.reference, example.predicted)
    docs = [eg.predicted for eg in bare if DEFAULT_KEY not in eg.predicted.spans]
    # `nlp.pipe` would skip frozen components, which are disabled during `initialize`.
    for name, pipe in nlp.components:
        if name in nlp.config["training"]["annotating_components"]:
            docs = list(pipe.pipe(docs) if hasattr(pipe, "pipe") else map(pipe, docs))
    return examples


def _copy_shapes(gold: Doc, doc: Doc) -> None:
    """Put the trees of `gold` on other tokens of its text, where their edges fit."""
    phrases = gold.spans.get(DEFAULT_KEY, ())
    spans = (doc.char_span(phrase.start_char, phrase.end_char) for phrase in phrases)
    # Labels are often the answer, so only the shape is passed on.
    if nodes := {(span.start, span.end, UNLABELLED) for span in spans if span}:
        write_constituents(doc, nodes, DEFAULT_KEY)
