"""`tree_builder`: trees of a fixed shape, or projected from a dependency parse."""

import functools
from bisect import bisect_left
from collections.abc import Iterator

from spacy.language import Language
from spacy.pipeline import DependencyParser
from spacy.pipeline.tok2vec import Tok2VecListener
from spacy.strings import get_string_id
from spacy.tokens import Doc, Span

from ..trees.dependencies import project
from ..trees.labels import UNLABELLED
from ..trees.shapes import SHAPES, Bounds
from ..trees.spans import (
    sentence_words,
    word_positions,
    write_constituents,
    write_spans,
)

SOURCES = ("dependencies", *SHAPES)
# The shapes of sentences are met again and again.
MEMO_WORDS = 100
_UNLABELLED_ID = get_string_id(UNLABELLED)


class TreeBuilder:
    """Writes a tree for each sentence to `doc.spans[spans_key]`."""

    def __init__(
        self, nlp: Language, *, source: str, spans_key: str, overwrite: bool
    ) -> None:
        if source not in SOURCES:
            raise ValueError(
                f"tree_builder: source must be one of {', '.join(SOURCES)}, "
                f"but is {source!r}."
            )
        self.nlp = nlp
        self.source = source
        self.spans_key = spans_key
        self.overwrite = overwrite
        # A label first seen inside a memory zone would vanish with it.
        nlp.vocab.strings.add(UNLABELLED)

    def __call__(self, doc: Doc) -> Doc:
        if self.overwrite or self.spans_key not in doc.spans:
            if self.source in SHAPES:
                write_spans(doc, self._shaped_spans(doc), self.spans_key)
            else:
                write_constituents(doc, self._projected_phrases(doc), self.spans_key)
        return doc

    def _shaped_spans(self, doc: Doc) -> Iterator[Span]:
        for words in sentence_words(doc):
            shape = _remembered_shape if len(words) <= MEMO_WORDS else _shape
            for start, end in shape(self.source, len(words)):
                yield Span(doc, words[start], words[end - 1] + 1, _UNLABELLED_ID)

    def _projected_phrases(self, doc: Doc) -> Iterator[tuple[int, int, str]]:
        if not (positions := word_positions(doc)):
            return
        self._check_parse(doc)
        for sentence in doc.sents:
            first = bisect_left(positions, sentence.start)
            if not (words := positions[first : bisect_left(positions, sentence.end)]):
                continue
            # Bounds count words, so no phrase begins or ends with whitespace.
            labels = {(0, len(words)): UNLABELLED}
            heads = [token.head.i - sentence.start for token in sentence]
            for token, bounds in zip(sentence, project(heads), strict=True):
                start, end = (bisect_left(words, sentence.start + i) for i in bounds)
                if end - start > 1 and not token.is_space:
                    labels[start, end] = token.dep_ or UNLABELLED
            for (start, end), label in labels.items():
                yield words[start], words[end - 1] + 1, label

    def _check_parse(self, doc: Doc) -> None:
        if not doc.has_annotation("DEP"):
            raise ValueError(
                'tree_builder with source = "dependencies" needs a parsed Doc. Put a '
                "parser before it and, for training, list the parser in [training] "
                'annotating_components. Or set source = "balanced", which needs none.'
            )
        if not doc.tensor.size:
            _check_parser_has_input(self.nlp)


def _shape(source: str, size: int) -> tuple[Bounds, ...]:
    """List the nodes of a tree of this shape, parents first."""
    nodes = sorted({(0, size), *SHAPES[source](size)}, key=lambda b: (b[0], -b[1]))
    return tuple(nodes)


_remembered_shape = functools.cache(_shape)


def _check_parser_has_input(nlp: Language) -> None:
    """Refuse a parser that listens to nothing: it makes flat trees, silently."""
    annotating = nlp.config["training"]["annotating_components"]
    for name, parser in nlp.pipeline:
        if not isinstance(parser, DependencyParser):
            continue
        if not any(isinstance(node, Tok2VecListener) for node in parser.model.walk()):
            continue
        if not any(
            name in getattr(pipe, "listening_components", ())
            and (name not in annotating or upstream in annotating)
            for upstream, pipe in nlp.pipeline
        ):
            raise ValueError(
                f"'{name}' listens to a tok2vec that did not run, so its trees are "
                "meaningless. Keep that tok2vec in the pipeline and in [training] "
                "annotating_components, or source the parser with "
                'replace_listeners = ["model.tok2vec"].'
            )
