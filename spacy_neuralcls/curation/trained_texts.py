"""The texts that a model has been trained on, as far as they can be known."""

from collections.abc import Iterable

from spacy.vocab import Vocab

from ..data.formats.docbins import read_docs
from ..messages import Report, option
from ..models.history import (
    FOLDS_KEY,
    SAMPLED_HASHES,
    STUDENT_KEY,
    sampled_hashes,
    text_hash,
)
from ..models.location import CORPUS
from ..models.model import Model
from .duplicates import plain_form


class TrainedTexts:
    """A set of texts, filled from a model's corpus and the hashes in its history."""

    def __init__(self, model: Model, report: Report) -> None:
        self._sampled = set(sampled_hashes(model.history).tolist())
        self._hashes: set[int] = set()
        parts = "labelled" if STUDENT_KEY in model.history else "train", "dev"
        paths = [model.find_rows(part) for part in parts]
        for path in filter(None, paths):
            with path.open("rb") as file:
                self.add(doc.text for doc in read_docs(path, file, Vocab()))
        is_whole = FOLDS_KEY in model.history and len(self._sampled) < SAMPLED_HASHES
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
