"""How `neural_textcat` labels the sentences, spans or phrases within a Doc."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from spacy.tokens import Doc, Span
from spacy.training import Example

from ...architectures.classifier import Classifier
from ...architectures.normal_docs import is_blank_doc
from ...trees.shapes import Bounds
from ...trees.spans import DEFAULT_KEY
from .labeller import Labeller, stack_members
from .phrases import find_phrases, phrase_batch, phrase_docs
from .settings import NAME, Settings
from .targets import Target


@dataclass(frozen=True)
class Spans:
    """The spans that a component's setting `spans` or `phrases` asks it to label."""

    settings: Settings
    classifier: Classifier
    labeller: Labeller

    @property
    def are_labelled(self) -> bool:
        return bool(self.settings.spans or self.settings.phrases)

    @property
    def tree_keys(self) -> list[str]:
        """The span group that the encoder reads its trees from, if it reads any."""
        key = self.classifier.spans_key
        return [] if key is None else [key]

    @property
    def phrase_key(self) -> str:
        return self.classifier.spans_key or DEFAULT_KEY

    def find(self, doc: Doc) -> list[Bounds]:
        """Find the start and end of each span to label."""
        if self.settings.phrases:
            return find_phrases(doc, self.phrase_key)
        spans = _named_spans(doc, self.settings.spans)
        return [(span.start, span.end) for span in spans]

    def predict(
        self, docs: list[Doc], score_texts: Callable[[list[Doc]], np.ndarray]
    ) -> np.ndarray:
        """Score each Doc and then its spans, giving a row for each."""
        spans = [self.find(doc) for doc in docs]
        if any(spans) and self._can_score_in_one_pass(docs):
            return self._score_trees(docs, spans)
        texts = []
        for doc, bounds in zip(docs, spans, strict=True):
            texts.append(doc)
            if bounds:
                texts += phrase_docs(doc, bounds, self.tree_keys)
        return score_texts(texts)

    def annotate(self, doc: Doc, rows: Iterator[dict[str, float]]) -> None:
        """Write the next of `rows` to each span's `span._.cats`."""
        for start, end in self.find(doc):
            extensions = doc[start:end]._
            extensions.cats = (extensions.cats or {}) | next(rows)

    def phrase_inputs(
        self, examples: list[Example], targets: list[Target]
    ) -> tuple[Any, np.ndarray, np.ndarray]:
        """Make the network's input for learning phrases, with its truth and weights."""
        return phrase_batch(
            examples,
            targets,
            self.labeller,
            self.phrase_key,
            prefix=self.settings.prefix,
            tree_keys=self.tree_keys,
        )

    def _can_score_in_one_pass(self, docs: list[Doc]) -> bool:
        # A tree encoder scores every node at once, but n-grams need each one's text.
        is_tree = self.settings.phrases and self.tree_keys
        has_ngrams = self.classifier.ngrams.blocks
        return bool(is_tree and not has_ngrams and not any(map(is_blank_doc, docs)))

    def _score_trees(self, docs: list[Doc], phrases: list[list[Bounds]]) -> np.ndarray:
        nodes = [[(0, len(doc)), *p] for doc, p in zip(docs, phrases, strict=True)]
        logits = self.classifier.predict_subtrees(docs, nodes)
        ops = self.classifier.model.ops
        return self.labeller.scores(stack_members(ops.to_numpy(logits)))


def _named_spans(doc: Doc, spans: str | None) -> list[Span]:
    if spans is None or not len(doc):
        return []
    if spans == "ents":
        return list(doc.ents)
    if spans == "sents" and doc.has_annotation("SENT_START"):
        return list(doc.sents)
    if spans == "sents" or spans not in doc.spans:
        lack = "sentence boundaries" if spans == "sents" else f'doc.spans["{spans}"]'
        maker = "sentencizer" if spans == "sents" else "component that writes them"
        raise ValueError(
            f'{NAME} with spans = "{spans}" needs {lack}, and this Doc has none. Put '
            f"a {maker} before it."
        )
    return list(doc.spans[spans])
