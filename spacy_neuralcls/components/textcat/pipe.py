from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc, Span
from spacy.training import Example, validate_examples, validate_get_examples
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer, set_dropout_rate

from ...architectures.bridge.inherit import inherit_weights
from ...architectures.bridge.shim import torch_shim
from ...architectures.caller import is_debugging, is_training_evaluation
from ...architectures.checks import check_format
from ...architectures.classifier import Classifier, Subtrees
from ...architectures.encoders.attention import attention_writers
from ...architectures.excerpts import excerpts
from ...architectures.normal_docs import is_blank_doc
from ...runtime import readout as runtime
from ...runtime.checksums import verify_checksum, write_checksum
from ...runtime.decisions import NO_TEXT, CatsTask, Decision, choose
from ...trees.shapes import Bounds
from ...trees.spans import DEFAULT_KEY
from ..label_counts import print_label_counts
from ..losses import loss_and_gradient
from ..rehearsal import earlier_model, rehearse_classifier
from ..scores import Scores
from .attribution import attribute
from .ngrams.fitting import fit_ngram_model
from .ngrams.model import NgramModel
from .phrases import find_phrases, phrase_batch, phrase_docs
from .readout import FORMAT_VERSION, Readout
from .settings import NAME, Settings
from .shared_labels import SharedLabelCheck
from .targets import (
    Target,
    count_labels,
    find_spans,
    infer_task,
    is_labelled,
    read_targets,
    true_labels,
)
from .thresholds import Thresholds, read_assignments, record_assignments

DEFAULT_CONFIG = {
    "model": {
        "@architectures": "spacy_neuralcls.Classifier.v2",
        "encode": {"@architectures": "spacy_neuralcls.BiLSTM.v2"},
    },
    "task": None,
    "ngrams": True,
    "class_weights": None,
    "precision": None,
    "threshold": None,
    # A section even when empty, or spacy.load could not override a label in it.
    "thresholds": {},
    "spans": None,
    "phrases": False,
    "prefix": "",
    "none_label": None,
}


class NeuralTextcat(TrainablePipe):
    """Labels or numbers for texts, sentences and spans."""

    def __init__(
        self, vocab: Vocab, model: Model, name: str, settings: Settings
    ) -> None:
        settings.check_model(model)
        self.vocab, self.model, self.name, self.settings = vocab, model, name, settings
        self.scorer = None
        # `nlp.resume_training` puts a copy of the model here.
        self._rehearsal_model: Model | None = None
        self.readout = Readout(settings.task, settings.none_label)
        self.cfg = self.readout.cfg
        # Training leaves a sourced or frozen component's calibration alone.
        self._calibrates_in_training = False
        self._ngram_examples: int | None = None
        self._shared_labels = SharedLabelCheck()
        key = self.classifier.spans_key
        self._tree_keys = [] if key is None else [key]
        self._phrase_key = key or DEFAULT_KEY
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
        return tuple(self.readout.shown)

    @property
    def label_data(self) -> tuple[str, ...]:
        """Every output of the network, with any for no class."""
        return tuple(self.readout.labels)

    @property
    def task(self) -> CatsTask:
        return self.readout.task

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
        assigned = read_assignments(self.cfg["thresholds"], self.settings.thresholds)
        return Thresholds(self._default_thresholds() | assigned, self._assign)

    @thresholds.setter
    def thresholds(self, values: Mapping[str, float]) -> None:
        defaults = self._default_thresholds()
        changed = {k: v for k, v in values.items() if (k, v) not in defaults.items()}
        self.cfg["thresholds"] = self._records(changed)

    def predict(self, docs: Iterable[Doc]) -> np.ndarray:
        """(texts, labels): a row for each Doc, followed by those of its spans."""
        docs = list(docs)
        for writer in self._attention_writers:
            # spaCy renames a component without telling it.
            writer.component_name = self.name
        if not (self.settings.spans or self.settings.phrases):
            return self._scores(docs)
        spans = [self._spans(doc) for doc in docs]
        # One pass scores a whole tree, unless there are n-grams or a text is blank.
        one_pass = self.settings.phrases and self._tree_keys and any(spans)
        has_ngrams = self.classifier.ngrams.blocks
        if one_pass and not has_ngrams and not any(map(is_blank_doc, docs)):
            return self.readout.scores(self._node_logits(docs, spans))
        texts = []
        for doc, bounds in zip(docs, spans, strict=True):
            texts.append(doc)
            if bounds:
                texts += phrase_docs(doc, bounds, self._tree_keys)
        return self._scores(texts)

    def set_annotations(self, docs: Iterable[Doc], scores: np.ndarray) -> None:
        self._shared_labels.warn(self)
        names = [self.prefix + label for label in self.labels]
        rows = (zip(names, row, strict=True) for row in scores.tolist())
        has_spans = self.settings.spans or self.settings.phrases
        for doc in docs:
            doc.cats.update(next(rows))
            for start, end in self._spans(doc) if has_spans else ():
                extensions = doc[start:end]._
                extensions.cats = (extensions.cats or {}) | dict(next(rows))

    def compile_readout(self) -> runtime.Readout:
        """The labels, calibration and thresholds as they are now, for the engine."""
        return self.readout.compile(self.thresholds, self.precision)

    def decide(self, text: Doc | Span) -> Decision:
        """The answer for a text.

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
        """For each token, how far the label's log-odds, or number, fall without it.

        Args:
            text: A Doc or span that this component has processed.
            label: The label to explain. By default, the one with the highest score.
        """
        if label is None:
            cats = self._cats(text)
            label = max(cats, key=cats.__getitem__)
        self.readout.check_labels("explain()", [label])
        column = self.readout.labels.index(label)
        if isinstance(text, Span):
            tokens = np.arange(text.start, text.end)
            (text,) = excerpts(text.doc, [tokens], self._tree_keys)

        def odds(docs: list[Doc]) -> np.ndarray:
            logits = self.readout.logits(self.member_logits(docs))
            return runtime.log_odds(self.task, logits, column)

        return attribute(text, odds, self._tree_keys)

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: list[str] | None = None,
        calibration: dict[str, Any] | None = None,
        source: str | None = None,
        only_vectors: bool = False,
        ngram_examples: int | None = None,
    ) -> None:
        """Find the labels and the task, create the network, and fit the n-grams.

        Args:
            get_examples: Returns all of the training examples.
            nlp: The pipeline, whose tokenizer's rules the model keeps.
            labels: The labels in order. By default, those of the examples, sorted.
            calibration: One from cross-validation, which training then keeps.
            source: A saved pipeline whose last component's weights to start from.
            only_vectors: Take only the word vectors of `source`.
            ngram_examples: Fit the n-grams on only the first so many examples.
        """
        # Each call reads the whole corpus.
        examples = list(get_examples())
        validate_get_examples(lambda: examples, "NeuralTextcat.initialize")
        targets = self._targets(examples)
        found = {label for target in targets for label in target.cats or ()}
        for label in labels or sorted(found):
            self.add_label(label)
        if self.settings.none_label is not None:
            self.add_label(self.settings.none_label)
        self._require_labels()
        task = self.settings.task or infer_task(targets)
        self.readout.initialize(targets, task, self.settings.class_weights)
        self.readout.check_labels("thresholds", self.settings.thresholds)
        if is_debugging("data"):
            counts = count_labels(targets, self.label_data, task)
            print_label_counts(self.name, counts, f"The task is {task}")
        docs = [target.doc for target in targets]
        classifier = self.classifier
        if nlp is not None:
            classifier.use_tokenizer(nlp.tokenizer)
        sample = docs if classifier.copies_vectors else docs[:10]
        self.model.initialize(X=sample, Y=self.readout.truth(targets[:10]).dense()[0])
        if source is not None:
            inherit_weights(source, self, only_vectors=only_vectors)
        self._ngram_examples = ngram_examples
        self.fit_ngrams(examples)
        self.cfg["calibration"] = calibration
        self._calibrates_in_training = calibration is None

    def fit_ngrams(self, examples: list[Example]) -> None:
        """Solve the n-gram model afresh, if the component has one."""
        if not self.settings.ngrams:
            return
        classifier = self.classifier
        targets = self._targets(examples[: self._ngram_examples])
        if classless := [*filter(self.readout.has_no_class, targets)]:
            # So that a label takes evidence, the empty text counts as much as these.
            weight = sum(target.weight for target in classless)
            targets.append(Target(Doc(self.vocab), classless[0].cats, weight))
        classifier.ngrams = fit_ngram_model(
            (classifier.words(target.doc) for target in targets),
            self.readout.truth(targets),
            classifier.own_vectors,
            may_count_by_word=classifier.reader is not None,
        )

    def add_label(self, label: str) -> int:
        if not isinstance(label, str):
            raise ValueError(f"A label must be a string, but is {label!r}.")
        if label in self.readout.labels:
            return 0
        self.readout.labels.append(label)
        self.vocab.strings.add(self.prefix + label)
        self.set_output(len(self.readout.labels))
        if (
            self.task == "regression"
            and (shim := torch_shim(self.classifier.output)).is_built
        ):
            shim.module.unmute()
        # The n-grams know nothing of the new label, and would vote it down.
        self.cfg["calibration"] = None
        return 1

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        examples = list(examples)
        validate_examples(examples, "NeuralTextcat.update")
        targets = self._targets(examples)
        if not any(len(target.doc) for target in targets):
            return losses
        self.readout.check_labels("a training example", true_labels(targets))
        set_dropout_rate(self.model, drop)
        (logits, backprop), truth, weights = self._begin_update(examples, targets)
        loss, d_logits = loss_and_gradient(
            self.task, logits, truth, weights, smoothing=self.classifier.label_smoothing
        )
        backprop(d_logits)
        if sgd:
            self.finish_update(sgd)
        losses[self.name] += float(loss)
        return losses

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
            set_dropout_rate(self.model, drop)
            loss = rehearse_classifier(self.model, earlier, docs, self.task)
            if sgd:
                self.finish_update(sgd)
        losses[self.name] = losses.get(self.name, 0.0) + loss
        return losses

    def calibrate(self, examples: Iterable[Example]) -> None:
        """Fit the temperature, the n-grams' share and the thresholds on dev data.

        Args:
            examples: Labelled examples that were not trained on. Their predicted
                Docs must have been through any component that this one needs.
        """
        if not (targets := self._labelled(examples)):
            raise ValueError(f"No example has labels to calibrate '{self.name}' with.")
        logits = self.member_logits([target.doc for target in targets])
        self._calibrate(targets, logits)

    def score(self, examples: Iterable[Example], **kwargs: Any) -> Scores:
        """Only inside spaCy's training loop does this calibrate first."""
        calibrates = self._calibrates_in_training and is_training_evaluation()
        return self.assess(examples, calibrate=calibrates)

    def assess(
        self,
        examples: Iterable[Example],
        member_logits: np.ndarray | None = None,
        *,
        calibrate: bool,
    ) -> Scores:
        """The scores of its own logits or, for labelled examples, of those given."""
        if not (targets := self._labelled(examples)):
            return {"cats_score": None}
        if member_logits is None:
            member_logits = self.member_logits([target.doc for target in targets])
        if calibrate:
            self._calibrate(targets, member_logits)
        scores = self.readout.evaluate(targets, member_logits, self.thresholds)
        # The scores of two classifiers in one pipeline would overwrite each other.
        own = {f"{self.name}_score": scores["cats_score"]} if self.prefix else {}
        return scores | own

    def to_disk(self, path: Any, *, exclude: Any = ()) -> None:
        super().to_disk(path, exclude=exclude)
        write_checksum(Path(path, "model"))

    def from_disk(self, path: Any, *, exclude: Any = ()) -> "NeuralTextcat":
        verify_checksum(Path(path, "model"))
        super().from_disk(path, exclude=exclude)
        return self._check_version()

    def from_bytes(self, bytes_data: bytes, *, exclude: Any = ()) -> "NeuralTextcat":
        super().from_bytes(bytes_data, exclude=exclude)
        return self._check_version()

    def _check_version(self) -> "NeuralTextcat":
        check_format(self.name, self.cfg["version"], FORMAT_VERSION)
        if self.labels:
            self.readout.check_labels("thresholds", self.settings.thresholds)
        return self

    def _default_thresholds(self) -> dict[str, float]:
        fitted = self.readout.thresholds(self.precision)
        if (shared := self.settings.threshold) is not None:
            fitted = dict.fromkeys(fitted, float(shared))
        return fitted | self.settings.thresholds

    def _assign(self, thresholds: Mapping[str, float]) -> None:
        self.cfg["thresholds"] |= self._records(thresholds)

    def _records(self, thresholds: Mapping[str, float]) -> dict[str, list[str]]:
        if thresholds and self.task == "regression":
            raise ValueError(f"'{self.name}' predicts numbers, and has no thresholds.")
        self.readout.check_labels("thresholds", thresholds)
        return record_assignments(thresholds, self.settings.thresholds)

    def _scores(self, docs: list[Doc]) -> np.ndarray:
        scores = self.readout.scores(self.member_logits(docs))
        if self.task != "regression":
            scores[[i for i, doc in enumerate(docs) if is_blank_doc(doc)]] = 0
        return scores

    def _calibrate(self, targets: list[Target], member_logits: np.ndarray) -> None:
        has_vectors = bool(self.classifier.own_vectors or len(self.vocab.vectors))
        self.readout.calibrate(
            targets, member_logits, self.precision, has_vectors=has_vectors
        )

    def member_logits(self, docs: list[Doc]) -> np.ndarray:
        """(3, texts, labels): what `Readout` blends."""
        self._require_labels()
        if not docs:
            return _stack(np.empty((0, len(self.label_data)), np.float32), None)
        logits, ngram_scores = self.classifier.predict_logits(docs)
        return _stack(self.model.ops.to_numpy(logits), ngram_scores)

    def _node_logits(self, docs: list[Doc], phrases: list[list[Bounds]]) -> np.ndarray:
        nodes = [[(0, len(doc)), *p] for doc, p in zip(docs, phrases, strict=True)]
        logits = self.classifier.predict_subtrees(docs, nodes)
        return _stack(self.model.ops.to_numpy(logits), None)

    def _begin_update(self, examples: list[Example], targets: list[Target]) -> Any:
        """The network's logits with their callback, the truth, and its weights."""
        if not self.settings.phrases:
            docs = [target.doc for target in targets]
            return self.model.begin_update(docs), *self.readout.truth(targets).dense()
        docs, nodes, truth, weights = phrase_batch(
            examples,
            targets,
            self.readout,
            self._phrase_key,
            prefix=self.prefix,
            tree_keys=self._tree_keys,
        )
        inputs = Subtrees(docs, nodes) if self._tree_keys else docs
        return self.model.begin_update(inputs), truth, weights

    def _spans(self, doc: Doc) -> list[Bounds]:
        if self.settings.phrases:
            return find_phrases(doc, self._phrase_key)
        return [(span.start, span.end) for span in find_spans(doc, self.settings.spans)]

    def _targets(self, examples: Iterable[Example]) -> list[Target]:
        spans = self.settings.spans
        return list(read_targets(examples, self.prefix, spans, self._tree_keys))

    def _labelled(self, examples: Iterable[Example]) -> list[Target]:
        return [t for t in self._targets(examples) if is_labelled(t, self.task)]

    def _cats(self, text: Doc | Span) -> dict[str, float]:
        cats = text.cats if isinstance(text, Doc) else text._.cats or {}
        try:
            return {label: cats[self.prefix + label] for label in self.labels}
        except KeyError:
            raise ValueError(f"'{self.name}' has not processed this text.") from None


def _stack(logits: np.ndarray, ngram_scores: np.ndarray | None) -> np.ndarray:
    ngram_scores = np.zeros_like(logits) if ngram_scores is None else ngram_scores
    return np.stack([logits, ngram_scores, np.ones_like(logits)])


@Language.factory(
    NAME,
    assigns=["doc.cats"],
    default_config=DEFAULT_CONFIG,
    default_score_weights={"cats_score": 1.0, "cats_score_desc": None},
)
def make_neural_textcat(
    nlp: Language,
    name: str,
    model: Model,
    task: str | None,
    ngrams: bool,
    class_weights: str | dict[str, float] | None,
    precision: float | None,
    thresholds: dict[str, float] | None,
    spans: str | None,
    prefix: str,
    phrases: bool = False,
    none_label: str | None = None,
    threshold: float | None = None,
) -> NeuralTextcat:
    settings = Settings(
        task=task,  # type: ignore[arg-type]
        ngrams=ngrams,
        class_weights=class_weights,  # type: ignore[arg-type]
        precision=precision,
        threshold=threshold,
        thresholds=thresholds or {},
        spans=spans,
        phrases=phrases,
        prefix=prefix,
        none_label=none_label,
    )
    return NeuralTextcat(nlp.vocab, model, name, settings)
