"""A classifier that the engine runs, from raw text to decisions."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ..messages import option
from .decisions import NO_TEXT, CatsTask, Decision, choose_all, choose_thresholds
from .engine import Engine
from .forms import find_blanks
from .model_file import Contents
from .readout import activate, hide_none
from .reference import Outputs

# spaCy's own default limit.
MAX_TEXT_CHARS = 1_000_000
# `predict` holds the scores of this many texts at a time.
BATCH_TEXTS = 8192


class Model:
    """What `spacy_neuralcls.load` gives. Threads can share one, and it pickles.

    Attributes:
        labels: The labels or, in regression, the names of the numbers.
        task: "textcat", "multilabel" or "regression".
        thresholds: For each label, the probability that it needs to be an answer.
        threads: How many threads a large batch is spread over.
    """

    def __init__(
        self, contents: Contents, *, threads: int = 1, max_length: int = MAX_TEXT_CHARS
    ) -> None:
        self.contents, self.max_length = contents, max_length
        self.threads = check_threads(threads)
        readout = contents.readout
        self.thresholds = dict(zip(readout.labels, readout.thresholds, strict=True))
        if readout.none_label is not None:
            del self.thresholds[readout.none_label]
        self.labels = tuple(self.thresholds)
        self.task: CatsTask = readout.task
        self.engine = Engine(
            contents.rules,
            contents.symbols,
            contents.network,
            contents.ngrams,
            normalizes=contents.normalizes,
        )

    def __repr__(self) -> str:
        return f"<Model: {self.task}, {len(self.labels):,} label(s)>"

    @property
    def history(self) -> dict[str, Any]:
        return self.contents.history

    @property
    def lang(self) -> str:
        return self.contents.lang

    @property
    def precision(self) -> float | None:
        return self.contents.readout.precision

    @property
    def none_label(self) -> str | None:
        return self.contents.readout.none_label

    def scores(self, texts: Iterable[str]) -> np.ndarray:
        """Score each text.

        Args:
            texts: Strings of at most a million characters each.

        Returns:
            An array of (texts, labels), in the order of `labels`: probabilities or,
            in regression, numbers.
        """
        texts = check_texts(texts, self.max_length)
        scores = self._scores(texts)
        if not self.contents.readout.scores_empty_texts:
            scores[find_blanks(texts)] = 0
        return scores

    def predict(
        self, texts: Iterable[str], *, threshold: float | None = None
    ) -> list[Decision]:
        """Label each text.

        Args:
            texts: Strings of at most a million characters each.
            threshold: A probability that replaces all of `thresholds`, for this call.

        Returns:
            For each text its `labels`, likeliest first, and its `confidence`. There
            are no labels where none reaches its threshold, or the text is blank.
        """
        thresholds = choose_thresholds(self.thresholds, self.labels, threshold)
        texts = check_texts(texts, self.max_length)
        decisions = []
        for start in range(0, len(texts) or 1, BATCH_TEXTS):
            batch = texts[start : start + BATCH_TEXTS]
            scores = self._scores(batch)
            decisions += decide(self.task, scores, self.labels, thresholds, batch)
        return decisions

    def logits(self, outputs: Outputs) -> np.ndarray:
        """The calibrated logits for the outputs of `engine`, with any for no class."""
        network, ngrams = outputs
        assert network is not None
        logits = self.contents.readout.logits(network, ngrams)
        if not np.isfinite(logits).all():
            raise ValueError("The model's scores are not finite. Train it again.")
        return logits

    def _scores(self, texts: list[str]) -> np.ndarray:
        logits = self.logits(self.engine.run_texts(texts, self.threads))
        outputs = self.contents.readout.labels
        return hide_none(activate(self.task, logits), outputs, self.none_label)


def check_threads(threads: int) -> int:
    if type(threads) is not int or threads < 1:
        raise ValueError(f"threads must be a whole number from 1, but is {threads!r}.")
    return threads


def check_loaded_options(component: str | None, gpu_id: int) -> None:
    """Refuse the options of loading, for a model that is already loaded."""
    if component is not None or gpu_id >= 0:
        raise ValueError(
            "A loaded model has its classifier and its device already. Leave out "
            f"{option('component')} and {option('gpu_id')}."
        )


def check_collection(texts: object) -> None:
    """Refuse anything but an ordered collection, such as a list or a column."""
    if isinstance(texts, str | bytes):
        found = "one string"
    elif isinstance(texts, Mapping):
        found = "a mapping. Pass its column of texts, or its values()"
    elif isinstance(texts, set | frozenset):
        found = "a set, which has no order"
    elif hasattr(texts, "columns") or getattr(texts, "ndim", 1) > 1:
        found = "a table. Pass one column of it, such as table['text']"
    elif not np.iterable(texts):
        found = str(type(texts))
    else:
        return
    raise ValueError(f"Expected a list of texts, but found {found}.")


def check_texts(texts: Iterable[str], max_length: int) -> list[str]:
    check_collection(texts)
    texts = list(texts)
    for kind in set(map(type, texts)):
        if not issubclass(kind, str):
            raise ValueError(f"Each text must be a string, but one is {kind}.")
    if (longest := max(map(len, texts), default=0)) > max_length:
        raise ValueError(
            f"A text has {longest:,} characters, but max_length is {max_length:,}."
        )
    return texts


def decide(
    task: str,
    scores: np.ndarray,
    labels: tuple[str, ...],
    thresholds: Mapping[str, float],
    texts: Sequence[str] = (),
) -> list[Decision]:
    """The answer for each row of `scores`. Blank `texts` get no label."""
    if task == "regression":
        raise ValueError("This model predicts numbers: read them with scores().")
    decisions = choose_all(scores, labels, thresholds, exclusive=task == "textcat")
    for i in find_blanks(texts):
        decisions[i] = NO_TEXT
    return decisions
