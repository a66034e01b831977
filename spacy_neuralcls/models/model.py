"""The interface of a trained model, whatever it was loaded from."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, overload

import numpy as np

from ..messages import check_count
from ..runtime.decisions import (
    NO_TEXT,
    Candidate,
    CatsTask,
    Decision,
    RankedDecision,
    choose_all,
    choose_thresholds,
    rank_all,
)
from ..runtime.feature_columns import Column, RowText
from ..runtime.forms import find_blanks
from .features import attach_features
from .location import Location

# spaCy's own default limit.
MAX_TEXT_CHARS = 1_000_000
# `predict` holds the scores of this many texts at a time.
BATCH_TEXTS = 8192


class Weight(NamedTuple):
    """A token, the space after it, and how far a score falls when it is deleted."""

    token: str
    whitespace: str
    weight: float


class Model(ABC):
    """What `spacy_neuralcls.load` returns. Threads can share one, and it pickles.

    Attributes:
        task: "textcat", "multilabel" or "regression". A pipeline may also be a
            "tagger" or a "parser".
        labels: The labels or, in regression, the names of the numbers.
        thresholds: For each label, the probability that it needs to be an answer.
        precision: The precision that it abstains for, if any.
        none_label: The label of the training rows that belong to no class, if any.
        feature_columns: The names of the columns that it reads beside the text.
        history: What `train` recorded. It is empty after `spacy train`.
        lang: The code of its language.
        max_length: The most characters that a text may have.
        location: Where it was loaded from.
        makes_docs: Whether it runs at the rate of `nlp.pipe`, and not the engine's.
    """

    task: CatsTask | Literal["tagger", "parser"]
    labels: tuple[str, ...]
    thresholds: dict[str, float]
    precision: float | None
    none_label: str | None
    columns: Sequence[Column]
    history: dict[str, Any]
    lang: str
    max_length: int
    location: Location
    makes_docs: bool

    def __repr__(self) -> str:
        return f"<Model: {self.task}, {len(self.labels):,} label(s)>"

    @property
    def has_scores(self) -> bool:
        """Whether it scores whole texts, which a tagger and a parser do not."""
        return self.task not in ("tagger", "parser")

    @property
    def feature_columns(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    def require_scores(self, name: str) -> None:
        """Refuse a tagger or a parser, on behalf of the function called `name`."""
        if not self.has_scores:
            raise ValueError(f"{name} is for classifiers, not a {self.task}.")

    def scores(self, texts: Iterable[str], *, features: Any = None) -> np.ndarray:
        """Score each text.

        Args:
            texts: Strings of at most `max_length` characters each.
            features: The values of any `feature_columns`: a data frame, a dict of
                columns, or a dict for each text. `None` is a missing value.

        Returns:
            An array of (texts, labels), in the order of `labels`: probabilities or,
            in regression, numbers.
        """
        self.require_scores("scores")
        return self._scores(self._inputs(texts, features))

    @overload
    def predict(
        self,
        texts: Iterable[str],
        *,
        top_k: None = None,
        threshold: float | None = None,
        features: Any = None,
    ) -> list[Decision]: ...

    @overload
    def predict(
        self,
        texts: Iterable[str],
        *,
        top_k: int,
        threshold: float | None = None,
        features: Any = None,
    ) -> list[RankedDecision]: ...

    def predict(
        self,
        texts: Iterable[str],
        *,
        top_k: int | None = None,
        threshold: float | None = None,
        features: Any = None,
    ) -> list[Any]:
        """Label each text.

        Args:
            texts: Strings of at most `max_length` characters each.
            top_k: Also give this many of the likeliest labels, whatever the thresholds.
            threshold: A probability that replaces all of `thresholds`, for this call.
            features: The values of any `feature_columns`, as for `scores`.

        Returns:
            For each text its `labels`, likeliest first, and its `confidence`. There
            are no labels where none reaches its threshold, or the text is blank.
            With `top_k`, it also has `top`: pairs of a `label` and its `probability`.
        """
        self.require_scores("predict")
        texts = self._inputs(texts, features)
        decisions: list[Any] = []
        for start in range(0, len(texts) or 1, BATCH_TEXTS):
            batch = texts[start : start + BATCH_TEXTS]
            scores = self._scores(batch, needs_blanks=False)
            found: list[Any] = self.decide(scores, batch, threshold=threshold)
            if top_k is not None:
                pairs = zip(found, self.rank(scores, batch, top_k), strict=True)
                found = [RankedDecision._make((*answer, top)) for answer, top in pairs]
            decisions += found
        return decisions

    def decide(
        self,
        scores: np.ndarray,
        texts: Sequence[str] = (),
        *,
        threshold: float | None = None,
    ) -> list[Decision]:
        """Choose the labels for each row of `scores`. Blank `texts` get none."""
        if self.task == "regression":
            raise ValueError("This model predicts numbers: read them with scores().")
        needed = choose_thresholds(self.thresholds, self.labels, threshold)
        exclusive = self.task == "textcat"
        decisions = choose_all(scores, self.labels, needed, exclusive=exclusive)
        for i in find_blanks(texts):
            decisions[i] = NO_TEXT
        return decisions

    def rank(
        self, scores: np.ndarray, texts: Sequence[str], top_k: int
    ) -> list[tuple[Candidate, ...]]:
        """List the likeliest labels for each row of `scores`. Blanks get none."""
        ranked = rank_all(scores, self.labels, check_count("top_k", top_k))
        for i in find_blanks(texts):
            ranked[i] = ()
        return ranked

    def embed(self, texts: Iterable[str]) -> np.ndarray:
        """Give each text the vector that the network's last layer reads.

        Args:
            texts: Strings of at most `max_length` characters each.

        Returns:
            An array of (texts, width). A row has length 1, or is zeros for no text.
        """
        self.require_scores("embed")
        return self._embed(check_texts(texts, self.max_length))

    def annotate(self, texts: Iterable[str]) -> list[dict[str, list[str]]]:
        """Give each text a tagger's "tokens" and "tags", or a parser's "trees"."""
        raise ValueError("This model scores whole texts: use predict() or scores().")

    def components(self) -> "dict[str, Model]":
        """Return itself and its pipeline's other kinds of component, by name."""
        return {self.task: self}

    def _inputs(self, texts: Iterable[str], features: Any) -> list[str]:
        """Check the texts, and have each carry its row of any `features`."""
        texts = check_texts(texts, self.max_length)
        if features is None:
            return texts
        return attach_features(texts, features, self.feature_columns)

    @abstractmethod
    def weigh(self, text: str, label: str) -> list[Weight]:
        """Weigh each token of a text for or against a label."""

    @abstractmethod
    def find_rows(self, part: str) -> Path | None:
        """Find the file of its "train", "dev" or "labelled" rows, if it is at hand."""

    @abstractmethod
    def _scores(self, texts: list[str], *, needs_blanks: bool = True) -> np.ndarray:
        """Score checked texts. Without `needs_blanks`, a blank's row may be wrong."""

    @abstractmethod
    def _embed(self, texts: list[str]) -> np.ndarray:
        """Embed checked texts."""


def check_collection(texts: Any) -> Iterable[Any]:
    """Return the items of an ordered collection, such as a list or a column."""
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
        # An Arrow array's own items are scalars, and not strings.
        return texts.to_pylist() if hasattr(texts, "to_pylist") else texts
    raise ValueError(f"Expected a list of texts, but found {found}.")


def check_texts(texts: Iterable[str], max_length: int) -> list[str]:
    """Return the texts as a list of strings that spaCy and the engine read alike."""
    texts = list(check_collection(texts))
    for kind in set(map(type, texts)):
        if not issubclass(kind, str):
            raise ValueError(f"Each text must be a string, but one is {kind}.")
    if (longest := max(map(len, texts), default=0)) > max_length:
        raise ValueError(
            f"A text has {longest:,} characters, but max_length is {max_length:,}."
        )
    if all(map(str.isascii, texts)):
        return texts
    return [text if text.isascii() else _mend_surrogates(text) for text in texts]


def _mend_surrogates(text: str) -> str:
    """Replace half a surrogate pair, which spaCy cannot store, as the readers do."""
    try:
        text.encode()
    except UnicodeEncodeError:
        mended = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return RowText.of(mended, **vars(text)) if isinstance(text, RowText) else mended
    return text
