"""The half of `neural_textcat` that predicts, decides and explains."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from spacy.tokens import Doc, Span
from spacy.vocab import Vocab
from thinc.api import Model

from ...architectures.checks import check_format
from ...architectures.classifier import Classifier
from ...architectures.encoders.attention import attention_writers
from ...architectures.engine.text_reader import find_blank_docs
from ...architectures.excerpts import excerpts
from ...architectures.normal_docs import is_blank_doc
from ...runtime.decisions import NO_TEXT, CatsTask, Decision, choose
from ...runtime.engine import native
from ...runtime.readout import Readout, log_odds
from ...runtime.topics import Topics
from ..trainable import Component
from .attribution import attribute
from .columns import FeatureColumns
from .exits import Exits
from .labeller import FORMAT_VERSION, Labeller, stack_members
from .ngrams.model import NgramModel
from .settings import Settings
from .spans import Spans
from .thresholds import Thresholds


class PredictingPipe(Component):
    """Holds a classifier and its labels, and answers with them."""

    def __init__(
        self, vocab: Vocab, model: Model, name: str, settings: Settings
    ) -> None:
        settings.check_model(model)
        self.vocab, self.model, self.name, self.settings = vocab, model, name, settings
        self.scorer = None
        self.labeller = Labeller(settings.task, settings.none_label)
        self.cfg = self.labeller.cfg
        self._attention_writers = attention_writers(self.classifier.encode)
        self.classifier.use_logits()
        self.classifier.ngrams = NgramModel()
        if not Span.has_extension("cats"):
            Span.set_extension("cats", default=None)

    @property
    def classifier(self) -> Classifier:
        """The model's parts by name: `embed`, `encode`, `output` and `ngrams`."""
        return Classifier(self.model)

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.labeller.shown)

    @property
    def label_data(self) -> tuple[str, ...]:
        """Every output of the network, with any for no class."""
        return tuple(self.labeller.labels)

    @property
    def task(self) -> CatsTask:
        return self.labeller.task

    @property
    def prefix(self) -> str:
        return self.settings.prefix

    @property
    def precision(self) -> float | None:
        return self.settings.precision

    @property
    def thresholds(self) -> dict[str, float]:
        """The probability that each label needs to be an answer.

        What is assigned to it, or to a label in it, is saved with the component.
        """
        return Thresholds(self.labeller, self.settings)

    @thresholds.setter
    def thresholds(self, values: Mapping[str, float]) -> None:
        Thresholds(self.labeller, self.settings).replace_assignments(values)

    @property
    def exits(self) -> Exits:
        """The early exit, which calibration fits."""
        return Exits(self.settings, self.classifier, self.labeller)

    @property
    def _spans(self) -> Spans:
        return Spans(self.settings, self.classifier, self.labeller)

    @property
    def columns(self) -> FeatureColumns:
        """The feature columns that it reads from `doc.user_data["features"]`."""
        return FeatureColumns(self.classifier)

    @property
    def _topics(self) -> Topics | None:
        return Topics(**saved) if (saved := self.classifier.topics) else None

    def predict(self, docs: Iterable[Doc]) -> np.ndarray:
        """Score the Docs. Each Doc's row is followed by those of its spans."""
        docs = list(docs)
        self.columns.check(docs)
        for writer in self._attention_writers:
            # spaCy renames a component without telling it.
            writer.component_name = self.name
        if self._spans.are_labelled:
            return self._spans.predict(docs, self._scores)
        return self._scores(docs)

    def set_annotations(self, docs: Iterable[Doc], scores: np.ndarray) -> None:
        names, spans = [self.prefix + label for label in self.labels], self._spans
        if native and not spans.are_labelled:
            # With many labels, Python would take longer over this than the network.
            cats = (doc.cats for doc in docs)
            return native.fill_dicts(cats, names, np.asarray(scores, float))
        rows = (dict(zip(names, row, strict=True)) for row in scores.tolist())
        for doc in docs:
            doc.cats.update(next(rows))
            if spans.are_labelled:
                spans.annotate(doc, rows)

    def compile_readout(self) -> Readout:
        """The labels, calibration and thresholds as they are now, for the engine."""
        columns = self.columns.fitted
        readout = self.labeller.compile(self.thresholds, self.precision, columns)
        return replace(readout, topics=self._topics)

    def decide(self, text: Doc | Span) -> Decision:
        """Choose the labels of a text, by the thresholds.

        Args:
            text: A Doc or span that this component has processed.
        """
        if self.task == "regression":
            raise ValueError(f"'{self.name}' predicts numbers: read them in doc.cats.")
        cats = self._cats(text)
        if is_blank_doc(text):
            return NO_TEXT
        return choose(cats, self.thresholds, exclusive=self.task == "textcat")

    def explain(self, text: Doc | Span, label: str | None = None) -> list[float]:
        """Weigh each token by how far a label's log-odds or number fall without it.

        Args:
            text: A Doc or span that this component has processed.
            label: The label to explain. By default, the one with the highest score.
        """
        if label is None:
            cats = self._cats(text)
            label = max(cats, key=cats.__getitem__)
        self.labeller.check_labels("explain()", [label])
        column = self.labeller.labels.index(label)
        if isinstance(text, Span):
            tokens = np.arange(text.start, text.end)
            (text,) = excerpts(text.doc, [tokens], self._spans.tree_keys)

        def odds(docs: list[Doc]) -> np.ndarray:
            logits = self.labeller.logits(self.member_logits(docs))
            return log_odds(self.task, logits, column)

        return attribute(text, odds, self._spans.tree_keys)

    def member_logits(self, docs: list[Doc]) -> np.ndarray:
        """Predict the logits that calibration blends, as (members, texts, labels)."""
        self._require_labels()
        if not docs:
            return stack_members(np.empty((0, len(self.label_data)), np.float32))
        logits, ngram_scores = self.exits.predict(docs)
        members = stack_members(self.model.ops.to_numpy(logits), ngram_scores)
        members = self.columns.append(members, docs)
        if (topics := self._topics) and topics.apply_under(self.precision):
            members *= topics.closeness(self.classifier.text_vectors(docs))
        return members

    @contextmanager
    def _loading(self) -> Iterator[None]:
        yield
        check_format(self.name, self.cfg["version"], FORMAT_VERSION)
        if self.labels:
            self.labeller.check_labels("thresholds", self.settings.thresholds)

    def _scores(self, docs: list[Doc]) -> np.ndarray:
        scores = self.labeller.scores(self.member_logits(docs))
        if self.task != "regression":
            scores[find_blank_docs(docs)] = 0
        return scores

    def _cats(self, text: Doc | Span) -> dict[str, float]:
        cats = text.cats if isinstance(text, Doc) else text._.cats or {}
        try:
            return {label: cats[self.prefix + label] for label in self.labels}
        except KeyError:
            raise ValueError(f"'{self.name}' has not processed this text.") from None
