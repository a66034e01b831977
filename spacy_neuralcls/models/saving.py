"""Saving a pipeline without the words of its training data."""

from collections.abc import Iterable
from pathlib import Path

import srsly
from spacy.language import Language


def save_pipeline(
    nlp: Language, folder: Path, words: Iterable[str] | None = None
) -> None:
    """Of the vocab's strings, keep the labels and `words`, by default the vectors'."""
    nlp.to_disk(folder, exclude=["vocab"])
    nlp.vocab.to_disk(folder / "vocab", exclude=["strings"])
    if words is None:
        strings, keys = nlp.vocab.strings, getattr(nlp.vocab.vectors, "key2row", ())
        words = (strings[key] for key in keys if key in strings)
    kept = {*words, *(label for labels in nlp.pipe_labels.values() for label in labels)}
    srsly.write_json(folder / "vocab" / "strings.json", sorted(kept), indent=0)
