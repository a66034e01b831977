"""Saving a pipeline without the words of its training data."""

from collections.abc import Iterable
from pathlib import Path

import srsly
from spacy.language import Language

from ..data.files.outputs import Target
from ..messages import InputError


def save_pipeline(
    nlp: Language, folder: Path, words: Iterable[str] | None = None
) -> None:
    """Save a pipeline. Of its strings, only the labels and `words` are kept.

    By default, `words` are those that have vectors.
    """
    nlp.to_disk(folder, exclude=["vocab"])
    nlp.vocab.to_disk(folder / "vocab", exclude=["strings"])
    if words is None:
        strings, keys = nlp.vocab.strings, getattr(nlp.vocab.vectors, "key2row", ())
        words = (strings[key] for key in keys if key in strings)
    kept = {*words, *(label for labels in nlp.pipe_labels.values() for label in labels)}
    srsly.write_json(folder / "vocab" / "strings.json", sorted(kept), indent=0)


def check_pipeline_output(
    output: Path, force: bool, inputs: Iterable[Path | None]
) -> Target:
    """Check the place for a pipeline: an empty folder or, with `force`, a pipeline."""
    is_empty = output.is_dir() and not any(output.iterdir())
    if output.exists() and not (is_empty or (output / "meta.json").is_file()):
        cause = "it exists, and is not a pipeline that could be replaced."
        raise InputError(output, cause)
    return Target(output, force=force, inputs=inputs, folder=True)
