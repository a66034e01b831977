"""Pretrained vectors for a network that will copy only those that it needs."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import srsly
from spacy.language import Language
from spacy.training.initialize import load_vectors_into_model
from spacy.util import get_package_path, is_package, registry
from spacy.vectors import Vectors

NAME = "spacy_neuralcls.open_vectors.v1"


@registry.callbacks(NAME)
def create_open_vectors(source: str | None) -> Callable[[Language], Language]:
    """Make a callback for `[initialize.before_init]` that opens a pipeline's vectors.

    spaCy would load the whole of the pipeline `source`. This maps its table from the
    disk, so a row is read only when it is used.
    """
    return partial(_open, source)


def _open(source: str | None, nlp: Language) -> Language:
    if source is None:
        return nlp
    vectors, folder = nlp.vocab.vectors, _plain_table(source)
    if folder is None or type(vectors) is not Vectors:
        load_vectors_into_model(nlp, source)
        return nlp
    vectors.from_disk(folder, exclude=["vectors", "strings"])
    vectors.data = np.load(folder / "vectors", mmap_mode="r")
    # Only of lower-case words does the network need to know the spelling.
    for string in srsly.read_json(folder / "strings.json"):
        if string == string.lower():
            nlp.vocab.strings.add(string)
    return nlp


def _plain_table(source: str) -> Path | None:
    """Find the folder of a table that has a row for each word."""
    root = get_package_path(source) if is_package(source) else Path(source)
    # A package keeps its pipeline in a folder of its own.
    for settings in (
        *root.glob("vocab/vectors.cfg"),
        *root.glob("*/vocab/vectors.cfg"),
    ):
        return (
            settings.parent if srsly.read_json(settings)["mode"] == "default" else None
        )
    return None
