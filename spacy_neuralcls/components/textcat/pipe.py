"""The component `neural_textcat`."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Example, validate_get_examples
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer, set_dropout_rate

from ...architectures.bridge.shim import torch_shim
from ...architectures.checks import check_format
from ...architectures.classifier import Classifier
from ...architectures.encoders.attention import attention_writers
from ...architectures.engine.text_reader import find_blank_docs
from ...architectures.excerpts import excerpts
from ...architectures.inherit import inherit_weights
from ...architectures.normal_docs import is_blank_doc
from ...runtime.decisions import NO_TEXT, CatsTask, Decision, choose
from ...runtime.engine import native
from ...runtime.readout import Readout, log_odds
from ...runtime.topics import Topics
from ..losses import loss_and_gradient
from ..rehearsal import earlier_model, rehearse_classifier
from ..scores import Scores
from ..trainable import Component
from .attribution import attribute
from .columns import FeatureColumns
from .dev_schedule import DevSchedule
from .exits import Exits
from .labeller import FORMAT_VERSION, Labeller, stack_members
from .ngrams.fitting import fit_ngram_model
from .ngrams.model import NgramModel
from .ngrams.prior import find_names
from .output_fitting import solve_output
from .settings import Settings
from .spans import Spans
from .targets import (
    Target,
    infer_task,
    is_labelled,
    lists_noes,
    read_targets,
    true_labels,
)
from .thresholds import Thresholds
from .topic_fitting import fit_topics, topic_sample


class NeuralTextcat(Component):
    """Predicts labels or numbers for texts, sentences and spans."""

    def __init__(
        self, vocab: Vocab, model: Model, name: str, settings: Settings
    ) -> None:
        settings.check_model(model)
        self.vocab, self.model, self.name, self.settings = vocab, model, name, settings
        self.scorer = None
        # `nlp.resume_training` puts a copy of the model here.
        self._rehearsal_model: Model | None = None
        self.labeller = Labeller(settings.task, settings.none_label)
        self.cfg = self.labeller.cfg
        self._dev_schedule: DevSchedule | None = None
        self._ngram_examples: int | None = None
        # One batch may not show that the training corpus writes out its noes.
        self._corpus_has_noes = False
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

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: list[str] | None = None,
        calibrate: bool = True,
        calibration: dict[str, Any] | None = None,
        source: str | None = None,
        only_vectors: bool = False,
        ngram_examples: int | None = None,
        solve_output: bool = False,
    ) -> None:
        """Find the labels and the task, create the network, and fit the n-grams.

        Args:
            get_examples: Returns all of the training examples.
            nlp: The pipeline, whose tokenizer's rules the model keeps.
            labels: The labels in order. By default, those of the examples, sorted.
            calibrate: If the pipeline's config has a dev corpus, calibrate on it
                at each step that `spacy train` evaluates.
            calibration: A calibration to keep instead, as from cross-validation.
            source: A saved pipeline whose last component's weights to start from.
            only_vectors: Take only the word vectors of `source`.
            ngram_examples: Fit the n-grams on only the first so many examples.
            solve_output: Start the last layer from a regression, as suits a base.
        """
        # Each call reads the whole corpus.
        examples = list(get_examples())
        validate_get_examples(lambda: examples, "NeuralTextcat.initialize")
        self._corpus_has_noes = lists_noes(examples, self.prefix)
        targets = self._targets(examples)
        found = {label for target in targets for label in target.cats or ()}
        for label in labels or sorted(found):
            self.add_label(label)
        if self.settings.none_label is not None:
            self.add_label(self.settings.none_label)
        self._require_labels()
        task = self.settings.task or infer_task(targets)
        self.labeller.initialize(targets, task, self.settings.class_weights)
        self.labeller.check_labels("thresholds", self.settings.thresholds)
        docs = [target.doc for target in targets]
        classifier = self.classifier
        if nlp is not None:
            classifier.use_tokenizer(nlp.tokenizer)
        sample = docs if classifier.copies_vectors else docs[:10]
        self.model.initialize(X=sample, Y=self.labeller.truth(targets[:10]).dense()[0])
        if source is not None:
            inherit_weights(source, self, only_vectors=only_vectors)
        classifier.hide_private_words(docs)
        self._ngram_examples, classifier.topics = ngram_examples, None
        if solve_output:
            self.solve_output(examples)
        self.fit_ngrams(examples)
        self.cfg["calibration"] = calibration
        self._dev_schedule = None
        if calibrate and nlp is not None and (calibration is None or self.precision):
            sample = topic_sample(examples) if self.precision else []
            calibrates = calibration is None
            self._dev_schedule = DevSchedule.from_config(nlp, sample, calibrates)

    def fit_ngrams(self, examples: list[Example]) -> None:
        """Solve the n-gram model and that of the feature columns afresh, if any."""
        classifier = self.classifier
        targets = self._targets(examples[: self._ngram_examples])
        self.columns.fit(targets, self.labeller)
        if not self.settings.ngrams:
            return
        names, made_up = find_names(examples[: len(targets)], self.labeller.labels)
        for i in made_up:
            targets[i] = targets[i]._replace(weight=0.0)
        if classless := [*filter(self.labeller.has_no_class, targets)]:
            # So that a label takes evidence, the empty text counts as much as these.
            weight = sum(target.weight for target in classless)
            targets.append(Target(Doc(self.vocab), classless[0].cats, weight))
        classifier.ngrams = fit_ngram_model(
            (classifier.words(target.doc) for target in targets),
            self.labeller.truth(targets),
            classifier.own_vectors,
            may_count_by_word=classifier.reader is not None,
            names=names,
        )

    def solve_output(self, examples: list[Example]) -> None:
        """Fit the last layer to the encoder as it is, if the labels are exclusive."""
        if self.task == "textcat" and (targets := self._targets(examples)):
            docs = [target.doc for target in targets]
            names = find_names(examples, self.labeller.labels)
            solve_output(self.classifier, docs, self.labeller.truth(targets), *names)

    def fit_topics(self, examples: list[Example]) -> None:
        """Record where the training texts lie, as the network now embeds them.

        With a `precision`, the logits of a text that lies far from them are then
        scaled down. Call it before `calibrate`.
        """
        if self.task == "textcat" and not self._spans.are_labelled:
            targets = self._labelled(topic_sample(examples))
            vectors = self.classifier.text_vectors([target.doc for target in targets])
            self.classifier.topics = fit_topics(vectors, self.labeller.truth(targets))

    def add_label(self, label: str) -> int:
        if not isinstance(label, str):
            raise ValueError(f"A label must be a string, but is {label!r}.")
        if label in self.labeller.labels:
            return 0
        self.labeller.labels.append(label)
        self.vocab.strings.add(self.prefix + label)
        self.set_output(len(self.labeller.labels))
        if (
            self.task == "regression"
            and (shim := torch_shim(self.classifier.output)).is_built
        ):
            shim.module.unmute()
        # The n-grams know nothing of the new label, and would vote it down.
        self.cfg["calibration"] = None
        return 1

    def _learn(self, examples: list[Example]) -> float | None:
        targets = self._targets(examples, has_noes=self._corpus_has_noes)
        if not any(len(target.doc) for target in targets):
            return None
        self.labeller.check_labels("a training example", true_labels(targets))
        if self.settings.phrases:
            inputs, truth, weights = self._spans.phrase_inputs(examples, targets)
        else:
            inputs = [target.doc for target in targets]
            truth, weights = self.labeller.truth(targets).dense()
        logits, backprop = self.model.begin_update(inputs)
        loss, d_logits = loss_and_gradient(
            self.task, logits, truth, weights, smoothing=self.classifier.label_smoothing
        )
        backprop(d_logits)
        return float(loss)

    def finish_update(self, sgd: Optimizer) -> None:
        """Apply the gradients, and calibrate if `initialize` set that for this step."""
        super().finish_update(sgd)
        self.exits.forget()
        if self._dev_schedule is not None:
            self._dev_schedule.after_update(self, sgd, self._calibrate_if_labelled)

    def rehearse(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """Learn to answer these texts as the network did at `nlp.resume_training`."""
        losses = {} if losses is None else losses
        loss, docs = 0.0, [eg.predicted for eg in examples if len(eg.predicted)]
        if (earlier := earlier_model(self)) and docs:
            self.exits.forget()
            set_dropout_rate(self.model, drop)
            loss = rehearse_classifier(self.model, earlier, docs, self.task)
            if sgd:
                self.model.finish_update(sgd)
        losses[self.name] = losses.get(self.name, 0.0) + loss
        return losses

    def calibrate(
        self,
        examples: Iterable[Example],
        *,
        member_logits: np.ndarray | None = None,
        early_exit: bool = True,
    ) -> Scores:
        """Fit the temperature, the n-grams' share, the thresholds and the early exit.

        Args:
            examples: Labelled examples that were not trained on. Their predicted
                Docs must have been through any component that this one needs.
            member_logits: Logits to use in place of the component's own, such as
                those that `member_logits` gave in cross-validation.
            early_exit: Whether to try an early exit, which needs its own logits.

        Returns:
            The scores of the calibrated component on the examples.
        """
        if not (targets := self._labelled(examples)):
            raise ValueError(f"No example has labels to calibrate '{self.name}' with.")
        docs = [target.doc for target in targets]
        early_exit = early_exit and member_logits is None
        if member_logits is None:
            self.exits.forget()
            member_logits = self.member_logits(docs)
        has_vectors = bool(self.classifier.own_vectors or len(self.vocab.vectors))
        self.labeller.calibrate(
            targets, member_logits, self.precision, has_vectors=has_vectors
        )
        if early_exit and self.exits.fit(docs, member_logits):
            member_logits = self.member_logits(docs)
        return self.labeller.evaluate(targets, member_logits, self.thresholds)

    def score(self, examples: Iterable[Example], **kwargs: Any) -> Scores:
        """Score the component on the labelled examples. This never changes it."""
        if not (targets := self._labelled(examples)):
            return {"cats_score": None}
        logits = self.member_logits([target.doc for target in targets])
        scores = self.labeller.evaluate(targets, logits, self.thresholds)
        # The scores of two classifiers in one pipeline would overwrite each other.
        own = {f"{self.name}_score": scores["cats_score"]} if self.prefix else {}
        return scores | own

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

    def _calibrate_if_labelled(self, examples: list[Example]) -> None:
        # A dev corpus may have labels only for other components.
        if self._labelled(examples):
            self.calibrate(examples)

    def _targets(
        self, examples: Iterable[Example], *, has_noes: bool = False
    ) -> list[Target]:
        examples, spans, keys = [*examples], self.settings.spans, self._spans.tree_keys
        has_noes = has_noes or lists_noes(examples, self.prefix)
        return [*read_targets(examples, self.prefix, spans, keys, has_noes=has_noes)]

    def _labelled(self, examples: Iterable[Example]) -> list[Target]:
        return [t for t in self._targets(examples) if is_labelled(t, self.task)]

    def _cats(self, text: Doc | Span) -> dict[str, float]:
        cats = text.cats if isinstance(text, Doc) else text._.cats or {}
        try:
            return {label: cats[self.prefix + label] for label in self.labels}
        except KeyError:
            raise ValueError(f"'{self.name}' has not processed this text.") from None
