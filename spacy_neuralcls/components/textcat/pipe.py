"""The component `neural_textcat`, and how it learns."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example, validate_get_examples
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer, set_dropout_rate

from ...architectures.bridge.shim import torch_shim
from ...architectures.inherit import inherit_weights
from ..losses import loss_and_gradient
from ..rehearsal import earlier_model, rehearse_classifier
from ..scores import Scores
from .dev_schedule import DevSchedule
from .ngrams.fitting import fit_ngram_model
from .ngrams.prior import find_names
from .output_fitting import solve_output
from .predicting import PredictingPipe
from .settings import Settings
from .targets import (
    Target,
    infer_task,
    is_labelled,
    lists_noes,
    read_targets,
    true_labels,
)
from .topic_fitting import fit_topics, topic_sample


class NeuralTextcat(PredictingPipe):
    """Predicts labels or numbers for texts, sentences and spans."""

    def __init__(
        self, vocab: Vocab, model: Model, name: str, settings: Settings
    ) -> None:
        super().__init__(vocab, model, name, settings)
        # `nlp.resume_training` puts a copy of the model here.
        self._rehearsal_model: Model | None = None
        self._dev_schedule: DevSchedule | None = None
        self._ngram_examples: int | None = None
        # One batch may not show that the training corpus writes out its noes.
        self._corpus_has_noes = False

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
            topical = topic_sample(examples) if self.precision else []
            calibrates = calibration is None
            self._dev_schedule = DevSchedule.from_config(nlp, topical, calibrates)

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
