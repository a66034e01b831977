"""Opening a saved spaCy pipeline, and running it from several threads."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from os import PathLike
from typing import TypeVar
from weakref import WeakKeyDictionary

import torch
from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import load_model_from_package, load_model_from_path
from thinc.api import require_cpu, require_gpu

from ..architectures.bridge.devices import check_device
from ..components.gold import FEATURES_KEY
from ..components.tokenizer import use_linear_time
from ..data.batching import batch_by_size
from ..messages import InputError, option
from ..runtime.feature_columns import RowText
from .damage import check_files, find_unreadable
from .location import NOWHERE, Location, locate
from .model import Model, check_texts

T = TypeVar("T")

# A pipeline forgets its Docs' words after about this much text.
BATCH_CHARS = 250_000
# Even an empty text's Doc takes about the room of this many characters.
DOC_CHARS = 100
_locks: WeakKeyDictionary[Language, AbstractContextManager] = WeakKeyDictionary()


def open_pipeline(
    model: str | PathLike[str] | Language | Model,
) -> tuple[Language, Location]:
    """Return a model's pipeline, loading it if need be, and where it is saved."""
    if isinstance(model, Language):
        is_saved = model.path is not None and (model.path / "meta.json").is_file()
        return model, locate(str(model.path)) if is_saved else NOWHERE
    location = model.location if isinstance(model, Model) else locate(model)
    return getattr(model, "nlp", None) or _read(location), location


def load_pipeline(model: str | PathLike[str] | Language | Model) -> Language:
    return open_pipeline(model)[0]


def _read(location: Location) -> Language:
    folder, package = location.pipeline, location.package
    if folder is None:
        cause = "this needs the pipeline's folder, and not just the model's file."
        raise InputError(location.name, cause)
    if package is None:
        check_files(folder)
    try:
        return use_linear_time(
            load_model_from_package(package)
            if package
            else load_model_from_path(folder)
        )
    except (MemoryError, torch.OutOfMemoryError) as error:
        cause = f"there is not enough memory to load it. {error}"
        raise InputError(location.name, cause) from error
    except Exception as error:
        # spaCy, numpy and msgpack each have their own errors for a damaged file.
        place = location.name if package else find_unreadable(folder)
        raise InputError(place, f"cannot load the pipeline: {error}") from error


@contextmanager
def borrow(nlp: Language, *, forget: bool = True) -> Iterator[None]:
    """Take a turn with a pipeline, and afterwards forget the words that it met.

    No Doc may outlive the block, unless `forget` is false. Threads take turns, because
    a memory zone that ends frees the words of every thread.
    """
    with _locks.setdefault(nlp, threading.RLock()):
        # Zones do not nest: the end of this one would free the caller's words too.
        is_in_zone = nlp.vocab.in_memory_zone  # type: ignore[attr-defined]
        with nlp.memory_zone() if forget and not is_in_zone else nullcontext():
            yield


def run_pipeline(
    nlp: Language, texts: Iterable[str], read: Callable[[Doc], T]
) -> list[T]:
    """Process each text, and return what `read` takes from its Doc."""
    found: list[T] = []
    texts = check_texts(texts, nlp.max_length)
    for batch in batch_by_size(texts, lambda text: len(text) + DOC_CHARS, BATCH_CHARS):
        with borrow(nlp):
            found += map(read, nlp.pipe(_as_input(nlp, text) for text in batch))
    return found


def _as_input(nlp: Language, text: str) -> str | Doc:
    """Make a Doc of a text that carries feature columns."""
    if not isinstance(text, RowText):
        return text
    doc = nlp.make_doc(str(text))
    doc.user_data[FEATURES_KEY] = dict(text.cells)
    return doc


def use_gpu(gpu_id: int) -> None:
    """Put the pipelines that are made from now on on a GPU, unless the ID is -1."""
    if gpu_id >= 0:
        try:
            require_gpu(gpu_id)
            check_device()
        except ValueError as error:
            require_cpu()
            raise ValueError(
                f"Cannot use {option('gpu_id', gpu_id)}: {error}"
            ) from None
