"""The texts that people have labelled for a model, as far as they can be known."""

from collections.abc import Iterable

from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..components.copies import plain_form
from ..components.gold import label_source, label_value
from ..messages import Report, option
from ..models.corpus import read_corpus
from ..models.history import STUDENT_KEY
from ..models.location import CORPUS
from ..models.model import Model


class TrainedTexts:
    """A set of texts, which starts as those that are done in a model's corpus."""

    def __init__(self, model: Model | None, report: Report) -> None:
        self._hashes: set[int] = set()
        if model is None:
            return
        parts = "labelled" if STUDENT_KEY in model.history else "train", "dev"
        for part in parts:
            docs = read_corpus(model, part, Vocab())
            self.add(doc.text for doc in docs if _is_done(doc, model))
        if not all(map(model.find_rows, parts)):
            report(
                f"Warning: the model's {CORPUS} folder is not at hand, so some texts "
                f"that are labelled already may be picked. Give them as "
                f"{option('exclude')}."
            )

    def add(self, texts: Iterable[str]) -> None:
        self._hashes.update(hash(plain_form(text)) for text in texts)

    def has(self, text: str) -> bool:
        return hash(plain_form(text)) in self._hashes


def _is_done(doc: Doc, model: Model) -> bool:
    """Say whether a person has answered for each of the model's labels."""
    asked = model.labels if model.task == "multilabel" else ()
    is_known = all(label_value(doc, label) is not None for label in asked)
    return is_known and label_source(doc) == "person"
