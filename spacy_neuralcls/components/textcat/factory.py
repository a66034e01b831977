"""The factory of `neural_textcat`, kept light as every pipeline imports it."""

from typing import Any

from spacy.language import Language
from spacy.pipeline import TrainablePipe
from thinc.api import Model

DEFAULT_CONFIG: dict[str, Any] = {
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
    "early_exit": True,
}


@Language.factory(
    "neural_textcat",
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
    early_exit: bool = True,
) -> TrainablePipe:
    from .pipe import NeuralTextcat
    from .settings import Settings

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
        early_exit=early_exit,
    )
    return NeuralTextcat(nlp.vocab, model, name, settings)
