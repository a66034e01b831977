"""Saving a pipeline without the words of its training data."""

from collections.abc import Iterable
from pathlib import Path

import srsly
from spacy.language import Language

from ..runtime.manifest import mark_pipeline


def save_pipeline(nlp: Language, folder: Path, words: Iterable[str] = ()) -> None:
    """Of the vocab's strings, keep the labels, the vectors' keys and `words`."""
    nlp.to_disk(folder, exclude=["vocab"])
    nlp.vocab.to_disk(folder / "vocab", exclude=["strings"])
    kept = {*words, *(label for labels in nlp.pipe_labels.values() for label in labels)}
    strings = nlp.vocab.strings
    vector_keys = getattr(nlp.vocab.vectors, "key2row", ())
    kept.update(strings[key] for key in vector_keys if key in strings)
    srsly.write_json(folder / "vocab" / "strings.json", sorted(kept), indent=0)
    mark_pipeline(folder)
