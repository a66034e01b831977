"""The settings of `neural_textcat`, and their checks."""

from dataclasses import dataclass

from spacy.pipeline.tok2vec import Tok2VecListener
from thinc.api import Model

from ...architectures.checks import check_choice, check_flags
from ...architectures.classifier import NAMES as CLASSIFIERS
from ...architectures.classifier import Classifier
from ...runtime.decisions import CatsTask
from .targets import ClassWeights

NAME = "neural_textcat"


@dataclass(frozen=True, kw_only=True)
class Settings:
    task: CatsTask | None
    ngrams: bool
    class_weights: ClassWeights
    precision: float | None
    thresholds: dict[str, float]
    spans: str | None
    phrases: bool
    prefix: str
    none_label: str | None = None
    threshold: float | None = None
    early_exit: bool = True

    def __post_init__(self) -> None:
        if self.task is not None:
            check_choice(NAME, CatsTask, task=self.task)
        check_flags(
            NAME, ngrams=self.ngrams, phrases=self.phrases, early_exit=self.early_exit
        )
        if self.phrases and self.spans:
            raise ValueError(f"{NAME}: set either phrases or spans, but not both.")
        if self.precision is not None and not _within(self.precision, 1e-9, 1):
            _refuse("precision", "above 0 and at most 1, such as 0.95", self.precision)
        if self.threshold is not None and not _within(self.threshold, 0, 1):
            _refuse("threshold", "a probability", self.threshold)
        if not all(_within(value, 0, 1) for value in self.thresholds.values()):
            _refuse("thresholds", "probabilities by label", self.thresholds)
        weights = self.class_weights
        if weights not in (None, "balanced") and not (
            isinstance(weights, dict)
            and all(_within(w, 0, 1e9) for w in weights.values())
        ):
            _refuse("class_weights", '"balanced", or weights by label', weights)
        for_labels = weights, self.precision, self.thresholds, self.none_label
        if self.task == "regression" and (
            any(for_labels) or self.threshold is not None
        ):
            raise ValueError(
                f"{NAME}: class_weights, precision, thresholds and none_label are for "
                "labels, and do not apply to regression."
            )

    def check_model(self, model: Model) -> None:
        if model.name not in CLASSIFIERS:
            _refuse("model", " or ".join(CLASSIFIERS), model.name)
        listens = any(isinstance(node, Tok2VecListener) for node in model.walk())
        if listens and (self.spans or self.phrases):
            raise ValueError(
                f"{NAME}: a listener sees only whole Docs, so it cannot serve spans or "
                "phrases. Give the model an embed of its own."
            )
        if Classifier(model).multi_label is not None:
            raise ValueError(
                f"{NAME}: leave the model's exclusive_classes out, and set the "
                "component's task."
            )


def _within(value: object, low: float, high: float) -> bool:
    is_flag = isinstance(value, bool)
    return isinstance(value, int | float) and not is_flag and low <= value <= high


def _refuse(name: str, expected: str, value: object) -> None:
    raise ValueError(f"{NAME}: {name} must be {expected}, but is {value!r}.")
