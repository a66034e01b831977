"""Labels for texts, without the Docs that a pipeline would make."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
from spacy.language import Language
from spacy.tokenizer import Tokenizer

from ..architectures.classifier import NAME as CLASSIFIER
from ..architectures.classifier import predict_tokens
from ..architectures.word_table import WordTable, find_word_table
from ..components.decisions import Decision, choose_all
from ..components.neural_textcat import NeuralTextcat
from ..data.chunk_memo import ChunkMemo
from .models import load_trained

BATCH_TEXTS = 2048
BATCH_CHARS = 250_000


class Predictor:
    """Gives the scores of `nlp.pipe`, and skips its Docs where the pipeline allows.

    `model` is a pipeline, its folder or package, or the output of `train`.
    """

    def __init__(
        self,
        model: str | Path | Language,
        *,
        component: str | None = None,
        gpu_id: int = -1,
    ) -> None:
        self._trained = load_trained(model, component=component, gpu_id=gpu_id)
        if self._trained.task in ("tagger", "parser"):
            raise ValueError(
                f"Predictor is for classifiers, not a {self._trained.task}."
            )

    @property
    def labels(self) -> tuple[str, ...]:
        return self._trained.labels

    @property
    def makes_docs(self) -> bool:
        """Whether this pipeline needs Docs, and so runs at the speed of `nlp.pipe`."""
        return self._word_table() is None

    def scores(self, texts: Iterable[str]) -> np.ndarray:
        """(texts, labels): probabilities or, in regression, numbers."""
        if isinstance(texts, str):
            raise ValueError("Expected a list of texts, but found one string.")
        parts = [*map(self._scores, self._batches(list(texts)))]
        return np.concatenate([np.empty((0, len(self.labels)), np.float32), *parts])

    def predict(self, texts: Iterable[str]) -> list[Decision]:
        """Each text's `labels` and `confidence`, as `pipe.decide` gives them."""
        model = self._trained
        if model.task == "regression":
            raise ValueError("This model predicts numbers: read them with scores().")
        exclusive = model.task == "textcat"
        scores = self.scores(texts)
        return choose_all(scores, self.labels, model.thresholds, exclusive=exclusive)

    @cached_property
    def _memo(self) -> ChunkMemo:
        return ChunkMemo(self._trained.nlp.tokenizer)

    def _word_table(self) -> WordTable | None:
        nlp, pipe = self._trained.nlp, self._trained.pipe
        if len(nlp.pipeline) > 1 or type(nlp.tokenizer) is not Tokenizer:
            return None
        if pipe.model.name != CLASSIFIER:
            return None
        embed, encode = pipe.model.layers[:2]
        if encode.attrs["spans_key"] is not None:
            return None
        return find_word_table(embed, encode, nlp.vocab.vectors)

    def _batches(self, texts: list[str]) -> Iterator[list[str]]:
        for kind in set(map(type, texts)):
            if not issubclass(kind, str):
                raise ValueError(f"Each text must be a string, but one is {kind}.")
        sizes = np.fromiter(map(len, texts), np.int64, len(texts))
        if sizes.max(initial=0) > (limit := self._trained.nlp.max_length):
            raise ValueError(
                f"A text has {sizes.max():,} characters. nlp.max_length is {limit:,}."
            )
        ends, first = np.cumsum(sizes), 0
        while first < len(texts):
            end = ends.searchsorted(ends[first] + BATCH_CHARS, side="right")
            end = min(int(end), first + BATCH_TEXTS)
            yield texts[first:end]
            first = end

    def _scores(self, texts: list[str]) -> np.ndarray:
        model = self._trained
        if (table := self._word_table()) is None:
            # The zone forgets these texts' words, so no Doc may outlive it.
            with model.nlp.memory_zone():
                cats = map(model.cats, model.nlp.pipe(texts))
                return np.array([[*each.values()] for each in cats])
        tokens, network = self._memo(texts), model.pipe.model
        scores = network.ops.to_numpy(predict_tokens(network, table, tokens))
        if isinstance(model.pipe, NeuralTextcat):
            return model.pipe.finish_scores(scores, tokens)
        # The stock components do not show their model a batch of empty texts.
        return scores * tokens.lengths.any()
