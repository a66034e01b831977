"""Labels for texts, without the Docs that a pipeline would make."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from spacy.language import Language

from ..architectures.classifier import NAMES as CLASSIFIERS
from ..architectures.classifier import Classifier
from ..data.batching import batch_by_size
from ..runtime.decisions import Decision, choose_thresholds
from ..runtime.model import Model, check_texts, check_threads, decide
from .compiling import MissingPartError, compile_pipeline
from .loading import load_trained

# A pipeline that needs Docs forgets their words after about this much text.
BATCH_CHARS = 250_000
# Even an empty text's Doc takes about the room of this many characters.
DOC_CHARS = 100


class Predictor:
    """Gives the scores of `nlp.pipe`, and skips its Docs where the pipeline allows.

    Args:
        model: A pipeline, its folder or package, or the output of `train`.
        component: Which classifier, if the pipeline has several.
        gpu_id: The GPU to use, or -1 for the CPU.
        threads: How many threads the engine spreads a large batch over.

    Attributes:
        trained: The pipeline and its classifier.
    """

    def __init__(
        self,
        model: str | Path | Language,
        *,
        component: str | None = None,
        gpu_id: int = -1,
        threads: int = 1,
    ) -> None:
        self._threads = check_threads(threads)
        self.trained = load_trained(model, component=component, gpu_id=gpu_id)
        if self.trained.task in ("tagger", "parser"):
            raise ValueError(
                f"Predictor is for classifiers, not a {self.trained.task}."
            )
        self._compiled: tuple[Any, Model | None] = None, None

    @property
    def labels(self) -> tuple[str, ...]:
        """The labels or, in regression, the names of the numbers."""
        return self.trained.labels

    @property
    def makes_docs(self) -> bool:
        """Whether this pipeline needs Docs, and so runs at the speed of `nlp.pipe`."""
        return self._model() is None

    def scores(self, texts: Iterable[str]) -> np.ndarray:
        """Score each text.

        Args:
            texts: Strings of at most `nlp.max_length` characters each.

        Returns:
            An array of (texts, labels), in the order of `labels`: probabilities or,
            in regression, numbers.
        """
        trained = self.trained
        if (model := self._model()) is not None:
            return model.scores(texts)
        rows: list[list[float]] = []
        texts = check_texts(texts, trained.nlp.max_length)
        for batch in batch_by_size(texts, lambda t: len(t) + DOC_CHARS, BATCH_CHARS):
            # The zone forgets these texts' words, so no Doc may outlive it.
            with trained.nlp.memory_zone():
                rows += [
                    [*trained.cats(doc).values()] for doc in trained.nlp.pipe(batch)
                ]
        return np.array(rows).reshape(len(texts), len(self.labels))

    def predict(
        self, texts: Iterable[str], *, threshold: float | None = None
    ) -> list[Decision]:
        """Label each text, as the component's `decide` does.

        Args:
            texts: Strings of at most `nlp.max_length` characters each.
            threshold: A probability that replaces all the component's thresholds,
                for this call.

        Returns:
            For each text its `labels`, likeliest first, and its `confidence`. There
            are no labels where none reaches its threshold, or the text is blank.
        """
        trained = self.trained
        thresholds = choose_thresholds(trained.thresholds, self.labels, threshold)
        texts = check_texts(texts, trained.nlp.max_length)
        return decide(trained.task, self.scores(texts), self.labels, thresholds, texts)

    def __getstate__(self) -> dict[str, Any]:
        # A copy has a pipeline of its own, and compiles that when it is first used.
        return vars(self) | {"_compiled": (None, None)}

    def _model(self) -> Model | None:
        """The engine's model for the pipeline as it is now."""
        nlp, pipe = self.trained.nlp, self.trained.pipe
        if len(nlp.pipeline) > 1 or pipe.model.name not in CLASSIFIERS:
            return None
        if (engine := Classifier(pipe.model).engine(nlp.vocab)).network is None:
            return None
        stamp = engine, pipe.cfg.get("calibration"), nlp.tokenizer, nlp.max_length
        known, model = self._compiled
        if known != stamp:
            try:
                contents = compile_pipeline(self.trained)
                model = Model(
                    contents, threads=self._threads, max_length=nlp.max_length
                )
            except MissingPartError:
                model = None
            self._compiled = stamp, model
        return model
