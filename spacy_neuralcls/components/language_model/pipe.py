"""`neural_lm`: a language model as a component."""

import math
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, Span, Token
from spacy.training import Example, validate_get_examples
from spacy.util import load_model
from spacy.vocab import Vocab
from thinc.api import Model, to_numpy

from ...architectures import language_model
from ...architectures.bridge.loading import unreadable
from ...architectures.bridge.shim import torch_shim
from ...architectures.bridge.updates import DIVERGED
from ...architectures.checks import check_sizes
from ...nn.ragged import Indices
from ..trainable import Component
from .words import FIRST_WORD, UNKNOWN, Words, count_words

NAME = "neural_lm"
FORMAT_VERSION = 1
# The network sees this many tokens at once, in training too, which bounds its memory.
PART_TOKENS = 2048


class NeuralLM(Component):
    """Predicts each word of a text from the few before it."""

    def __init__(
        self, vocab: Vocab, model: Model, name: str, *, min_count: int, max_words: int
    ) -> None:
        check_sizes(NAME, 1, min_count=min_count, max_words=max_words)
        if model.name != language_model.NAME:
            raise ValueError(
                f"{NAME}: model must be {language_model.NAME}, but is '{model.name}'."
            )
        self.vocab, self.model, self.name = vocab, model, name
        self.min_count, self.max_words = min_count, max_words
        self.scorer = None
        self.cfg: dict[str, Any] = {"version": FORMAT_VERSION, "words": []}
        self._words = Words()
        _add_extensions()

    @property
    def words(self) -> tuple[str, ...]:
        """The known words, commonest first."""
        return self._words.spellings

    def predict(self, docs: Iterable[Doc]) -> list[np.ndarray]:
        """Give each Doc the surprisal in bits of each word, and then of its end."""
        if not (windows := [self._windows(doc) for doc in docs]):
            return []
        parts = [self.model.predict(part) for part in _parts(windows)]
        nats = self.model.ops.to_numpy(self.model.ops.xp.concatenate(parts))
        ends = np.cumsum([len(rows) for rows in windows])
        return np.split(nats[:, 0] / math.log(2), ends[:-1])

    def set_annotations(self, docs: Iterable[Doc], scores: list[np.ndarray]) -> None:
        # An unpickled component has not been through __init__.
        _add_extensions()
        for doc, bits in zip(docs, scores, strict=True):
            values = iter(bits.tolist())
            for token in doc:
                token._.surprisal = 0.0 if token.is_space else next(values)
            doc._.perplexity = _perplexity(bits.mean()) if len(bits) > 1 else None

    def suggest(self, text: Doc | Span, count: int = 5) -> list[tuple[str, float]]:
        """List the likeliest words to come next, with their probabilities.

        Args:
            text: The words so far.
            count: How many words to give, likeliest first.
        """
        check_sizes(NAME, 1, count=count)
        if not isinstance(text, Doc | Span):
            raise ValueError("suggest takes a Doc or a Span: pass nlp(text).")
        context = self._windows(text)[-1, :-1].copy()
        probabilities = language_model.next_word_probabilities(self.model, context)
        probabilities = probabilities[FIRST_WORD:]
        best = np.argsort(-probabilities, kind="stable")[:count]
        return [(self.words[i], float(probabilities[i])) for i in best]

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        vectors: str | None = None,
    ) -> None:
        """Count the words. Their embeddings start from the pipeline `vectors`."""
        validate_get_examples(get_examples, "NeuralLM.initialize")
        if nlp is not None and nlp.config["training"]["max_epochs"] == -1:
            raise ValueError(
                f"'{self.name}' counts its words in the whole corpus, but with "
                "max_epochs = -1 spaCy shows it only the first texts. Set that to 0."
            )
        docs = (example.predicted for example in get_examples())
        words, counts = count_words(
            docs, min_count=self.min_count, max_words=self.max_words
        )
        if not counts.any():
            raise ValueError(
                f"'{self.name}' was given no text. spacy.PlainTextCorpus.v1 reads "
                "only files that end in .txt."
            )
        if not words.spellings:
            raise ValueError(
                f"'{self.name}' found no word with a count of {self.min_count} or "
                "more. Give it more text, or lower min_count."
            )
        rows = None if vectors is None else _read_vectors(vectors, words)
        language_model.initialize_language_model(self.model, counts, rows)
        # `spacy debug model` gives the model Docs, which it must turn into numbers.
        self.model.attrs["make_windows"] = words.windows
        self._words = words
        self.cfg.update(words=list(words.spellings), normalizes=True)

    def _learn(self, examples: list[Example]) -> float | None:
        """Backpropagate a batch. The loss is its mean cross-entropy, in nats."""
        # A text without words has only the row for its end, and is left out.
        windows = [w for e in examples if len(w := self._windows(e.predicted)) > 1]
        tokens, loss = sum(map(len, windows)), 0.0
        for part in _parts(windows) if windows else ():
            nats, backprop = self.model.begin_update(part)
            loss += nats.sum() / tokens
            backprop(self.model.ops.xp.full_like(nats, 1 / tokens))
        return float(loss) if windows else None

    def rehearse(
        self, examples: Iterable[Example], **settings: Any
    ) -> dict[str, float]:
        """Update the model, which learns from raw text anyway."""
        return self.update(examples, **settings)

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        """Measure perplexity over the words and ends of processed Docs."""
        bits, words, ends, unknown = 0.0, 0, 0, 0
        for doc in (example.predicted for example in examples):
            if doc._.perplexity is not None:
                ids = self._words.ids(doc)
                bits += math.log2(doc._.perplexity) * (len(ids) + 1)
                words, ends = words + len(ids), ends + 1
                unknown += ids.count(UNKNOWN)
        if not words:
            return dict.fromkeys(("lm_score", "lm_perplexity", "lm_unknown"))
        perplexity = _perplexity(bits / (words + ends))
        return {
            # spaCy keeps the model with the highest score.
            "lm_score": 1 / perplexity,
            "lm_perplexity": perplexity,
            "lm_unknown": unknown / words,
        }

    @contextmanager
    def _loading(self) -> Iterator[None]:
        # The first release read words as they were spelt, and saved no such key.
        self.cfg["normalizes"] = False
        try:
            yield
            if (version := self.cfg["version"]) != FORMAT_VERSION:
                raise ValueError(f"expected format {FORMAT_VERSION}, found {version}")
            self._words = Words(self.cfg["words"], self.cfg["normalizes"])
            if (shim := torch_shim(self.model)).is_built:
                rows = FIRST_WORD + len(self.words)
                found = shim.cfg["words"], *self.model.get_param("E").shape
                if found != (rows, rows, shim.cfg["embed_width"]):
                    raise ValueError("the words and the weights do not match")
            elif self.words:
                raise ValueError("there are words, but no weights")
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise unreadable(f"'{self.name}'", error.__cause__ or error) from error

    def _windows(self, text: Doc | Span) -> Indices:
        if not self.words:
            raise ValueError(
                f"'{self.name}' knows no words yet. Call nlp.initialize(), or load a "
                "trained pipeline."
            )
        return self._words.windows(text, torch_shim(self.model).cfg["context_size"])


def _add_extensions() -> None:
    for owner, name in ((Token, "surprisal"), (Doc, "perplexity")):
        if not owner.has_extension(name):
            owner.set_extension(name, default=None)


def _parts(windows: list[Indices]) -> list[Indices]:
    joined = np.concatenate(windows)
    return np.split(joined, range(PART_TOKENS, len(joined), PART_TOKENS))


def _perplexity(mean_bits: float) -> float:
    if not mean_bits < sys.float_info.max_exp:
        raise ValueError(DIVERGED.format(what="perplexity"))
    return 2 ** float(mean_bits)


def _read_vectors(name: str, words: Words) -> np.ndarray:
    # A vocab of its own keeps the whole table of vectors out of the saved model.
    vocab = load_model(name).vocab
    rows = np.zeros((FIRST_WORD + len(words.spellings), vocab.vectors_length), "f")
    for i, word in enumerate(words.spellings, FIRST_WORD):
        vector = vocab.get_vector(word if vocab.has_vector(word) else word.lower())
        rows[i] = to_numpy(vector)
    if not rows.any():
        raise ValueError(f"{NAME}: {name} has no vector for any word of the corpus.")
    return rows
