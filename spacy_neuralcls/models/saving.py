"""What a pipeline holds when it leaves its trainer: no text of theirs, and no path."""

import os
from collections.abc import Callable, Iterable
from copy import copy
from pathlib import Path
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.util import load_model_from_config, registry
from spacy.vocab import Vocab
from thinc.api import Config

from ..data.files.outputs import Target
from ..messages import InputError
from .history import META_KEY, shareable_history
from .language import borrow
from .location import BEST_FOLDER, CORPUS

NAME = "spacy_neuralcls.shareable.v1"
# The sections of a config that are read when a pipeline is loaded.
LOADED_SECTIONS = ("nlp", "components")

Callback = Callable[[Language], Language]


def shareable(nlp: Language, *, vector_words: bool = True) -> Language:
    """Give a stand-in for `nlp`, to be saved in its place. It cannot process texts.

    Its strings are the labels and, with `vector_words`, the words that have vectors.
    Its config has no absolute path, unless a component needs that to load.
    """
    with borrow(nlp, forget=False):
        view = copy(nlp)
        view.vocab = _bare_vocab(nlp, vector_words)
    view.config = _with_relative_paths(nlp.config)
    view.meta = dict(nlp.meta)
    if META_KEY in view.meta:
        view.meta[META_KEY] = shareable_history(nlp.meta)
    return view


@registry.callbacks(NAME)
def create_shareable(first: Callback | None = None) -> Callback:
    """Make a callback for `[training.before_to_disk]` that saves no training text.

    `first` is a callback to run before it.
    """
    return lambda nlp: shareable(first(nlp) if first else nlp)


class Packed(NamedTuple):
    """A pipeline in memory, as it would be saved."""

    config: str
    data: bytes

    @classmethod
    def of(cls, nlp: Language) -> "Packed":
        view = shareable(nlp)
        return cls(view.config.to_str(interpolate=False), view.to_bytes())

    def load(self) -> Language:
        config = Config().from_str(self.config, interpolate=False)
        return load_model_from_config(config).from_bytes(self.data)


def _bare_vocab(nlp: Language, vector_words: bool) -> Vocab:
    strings, vocab = nlp.vocab.strings, Vocab()
    vectors: Any = nlp.vocab.vectors
    keys = getattr(vectors, "key2row", ()) if vector_words else ()
    labels = (label for labels in nlp.pipe_labels.values() for label in labels)
    for word in (*labels, *(strings[key] for key in keys if key in strings)):
        # A lemmatizer's labels are numbers.
        if isinstance(word, str):
            vocab.strings.add(word)
    # A vocab takes in all the strings of the vectors that it is given.
    vectors.strings = vocab.strings
    vocab.vectors, vocab.lookups = vectors, nlp.vocab.lookups
    vectors.strings = strings
    return vocab


def _with_relative_paths(config: Config) -> Config:
    filled, config = config.interpolate(), config.copy()
    needed = repr([filled[section] for section in LOADED_SECTIONS])
    blocks = [block for name, block in config.items() if name not in LOADED_SECTIONS]
    for block in blocks:
        for key, value in block.items():
            if isinstance(value, dict):
                blocks.append(value)
            # A network names its base, but reads it only when it is initialised.
            elif (
                isinstance(value, str)
                and os.path.isabs(value)
                and (key == "base" or repr(value)[1:-1] not in needed)
            ):
                block[key] = relative_path(Path(value)).as_posix()
    return config


def relative_path(path: Path) -> Path:
    """Give the way to `path` from here or, if that passes the root, just its name."""
    here = Path.cwd()
    if path.parts[:2] == here.parts[:2]:
        return Path(os.path.relpath(path, here))
    # The name of an output includes the folder that it was written to.
    count = 3 if path.parent.name == CORPUS else 2 if path.name == BEST_FOLDER else 1
    return Path(*path.parts[1:][-count:])


def check_pipeline_output(
    output: Path, force: bool, inputs: Iterable[Path | None]
) -> Target:
    """Check the place for a pipeline: an empty folder or, with `force`, a pipeline."""
    is_empty = output.is_dir() and not any(output.iterdir())
    if output.exists() and not (is_empty or (output / "meta.json").is_file()):
        cause = "it exists, and is not a pipeline that could be replaced."
        raise InputError(output, cause)
    return Target(output, force=force, inputs=inputs, folder=True)
