"""A classifier that the engine runs from the contents of its file, with only numpy."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..messages import check_count
from ..runtime.checksums import checksum
from ..runtime.engine import Engine, spread
from ..runtime.feature_columns import Cells, read_cells
from ..runtime.forms import find_blanks
from ..runtime.model_file import Contents
from ..runtime.readout import activate, hide_none, log_odds
from ..runtime.reference import Outputs
from ..runtime.reference_layers import multiply
from ..runtime.text_vectors import headless, unit_length
from .location import NOWHERE, Location
from .model import MAX_TEXT_CHARS, Model, Weight, check_texts


class EngineModel(Model):
    """The `Model` of a `.ncls` file.

    Attributes:
        threads: How many threads a large batch is spread over.
    """

    makes_docs = False
    max_length = MAX_TEXT_CHARS

    def __init__(
        self, contents: Contents, location: Location = NOWHERE, *, threads: int = 1
    ) -> None:
        self.contents, self.location = contents, location
        self.threads = check_count("threads", threads)
        self.history, self.lang = contents.history, contents.lang
        readout = contents.readout
        self.task, self.precision = readout.task, readout.precision
        self.none_label, self.columns = readout.none_label, readout.columns
        topics = readout.topics
        self._topics = topics if topics and topics.apply_under(self.precision) else None
        self.thresholds = dict(zip(readout.labels, readout.thresholds, strict=True))
        if readout.none_label is not None:
            del self.thresholds[readout.none_label]
        self.labels = tuple(self.thresholds)
        self.engine = Engine(
            contents.rules,
            contents.symbols,
            contents.network,
            contents.ngrams,
            normalizes=contents.normalizes,
        )
        # A promise of precision, and topics, need the whole model's scores.
        may_exit = self.precision is None and self._topics is None
        self._early_exit = contents.early_exit if may_exit else None

    def weigh(self, text: str, label: str) -> list[Weight]:
        # This needs spaCy, which the serving install lacks.
        from .attribution import weigh_spans

        readout, engine = self.contents.readout, self._scorer()

        def odds(texts: list[str], words: list[list[str]]) -> np.ndarray:
            outputs = (
                engine.run_texts(texts, early_exit=self._early_exit)
                if engine.normalizes
                else engine.run_words(words)
            )
            column = readout.labels.index(label)
            return log_odds(readout.task, self._logits(outputs), column)

        (text,) = check_texts([text], self.max_length)
        return weigh_spans(text, engine.spans(text), odds)

    def find_rows(self, part: str) -> Path | None:
        if self.location.corpus is None:
            return None
        path = self.location.corpus / f"{part}.spacy"
        expected = self.history.get("corpus", {}).get(part)
        return path if path.is_file() and checksum(path) == expected else None

    def _scores(self, texts: list[str], *, needs_blanks: bool = True) -> np.ndarray:
        readout, engine = self.contents.readout, self._scorer()

        def score(share: list[str]) -> np.ndarray:
            rows = read_cells(self.columns, share) if self.columns else ()
            outputs = engine.run_texts(share, early_exit=self._early_exit)
            return activate(readout.task, self._logits(outputs, rows))

        scores = np.concatenate(spread(score, texts, self.threads))
        scores = hide_none(scores, readout.labels, self.none_label)
        if needs_blanks and not readout.scores_empty_texts:
            scores[find_blanks(texts)] = 0
        return scores

    def _embed(self, texts: list[str]) -> np.ndarray:
        vectors, _ = headless(self.engine).run_texts(texts, self.threads)
        assert vectors is not None
        vectors[find_blanks(texts)] = 0
        return unit_length(vectors)

    def _scorer(self) -> Engine:
        """Choose the engine to score by. With topics, it gives the texts' vectors."""
        return headless(self.engine, ngrams=True) if self._topics else self.engine

    def _logits(self, outputs: Outputs, rows: Sequence[Cells] = ()) -> np.ndarray:
        """Calibrate the outputs of `_scorer`, which include any for no class."""
        network, ngrams = outputs
        assert network is not None
        if self._topics is None:
            logits = self.contents.readout.logits(network, ngrams, rows)
        else:
            last = multiply(self.contents.network.head[-1].matrix, network)
            logits = self.contents.readout.logits(last, ngrams, rows)
            logits *= self._topics.closeness(unit_length(network))
        if not np.isfinite(logits).all():
            raise ValueError("The model's scores are not finite. Train it again.")
        return logits
