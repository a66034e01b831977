"""The texts that a model has been trained on, as far as they can be known."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from spacy.vocab import Vocab

from ..data.formats.docbins import read_docs
from ..messages import Report, option
from ..models.corpus import CORPUS, find_corpus
from ..models.history import (
    FOLDS_KEY,
    SAMPLED_HASHES,
    STUDENT_KEY,
    sampled_hashes,
    text_hash,
)
from ..models.loading import Trained
from ..runtime.checksums import checksum
from ..runtime.model import Model
from .duplicates import plain_form


class TrainedTexts:
    """From the corpus beside the model, and from the hashes in its history."""

    def __init__(
        self, source: object, trained: Trained | Model, report: Report
    ) -> None:
        self._sampled = set(sampled_hashes(trained.history).tolist())
        self._hashes: set[int] = set()
        parts = "labelled" if STUDENT_KEY in trained.history else "train", "dev"
        paths = [_find_rows(source, trained, part) for part in parts]
        for path in filter(None, paths):
            with path.open("rb") as file:
                self.add(doc.text for doc in read_docs(path, file, Vocab()))
        is_whole = FOLDS_KEY in trained.history and len(self._sampled) < SAMPLED_HASHES
        if not (all(paths) or is_whole):
            report(
                f"Warning: the model's {CORPUS} folder is not at hand, so some texts "
                f"that are labelled already may be picked. Give them as "
                f"{option('exclude')}."
            )

    def add(self, texts: Iterable[str]) -> None:
        self._hashes.update(hash(plain_form(text)) for text in texts)

    def has(self, text: str) -> bool:
        return (
            hash(plain_form(text)) in self._hashes or text_hash(text) in self._sampled
        )


def _find_rows(source: object, trained: Trained | Model, part: str) -> Path | None:
    if isinstance(trained, Trained):
        return find_corpus(trained.nlp, part)
    if not isinstance(source, str | PathLike):
        return None
    expected, given = (
        trained.history.get("corpus", {}).get(part),
        Path(source).resolve(),
    )
    for folder in (given, given.parent):
        path = folder / CORPUS / f"{part}.spacy"
        if path.is_file() and checksum(path) == expected:
            return path
    return None
