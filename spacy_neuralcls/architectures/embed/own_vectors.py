"""The pretrained vectors that `Embed.v2` holds, so that it needs none in the vocab."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from spacy.attrs import LOWER, ORTH
from spacy.language import Language
from spacy.strings import get_string_id
from spacy.tokens import Doc
from spacy.util import registry
from spacy.vectors import BaseVectors, Vectors
from thinc.api import Model, to_numpy

from ...runtime.quantize import Quantized
from ...runtime.vocabulary import private_words
from ..bridge.shim import TorchShim
from .state import Embedding, OwnVectors

DROP_VECTORS = "spacy_neuralcls.drop_vectors.v1"


def is_plain_table(vectors: BaseVectors) -> bool:
    """Say whether each word's vector is a row that its spelling alone finds."""
    is_table = isinstance(vectors, Vectors) and vectors.mode == "default"
    return is_table and vectors.attr in (ORTH, LOWER)


def key_rows(vectors: Vectors) -> tuple[np.ndarray, np.ndarray]:
    """List the keys in the order that they were added, and the row of each."""
    mapping = vectors.key2row
    keys = np.fromiter(mapping, np.uint64, len(mapping))
    return keys, np.fromiter(mapping.values(), np.uint32, len(mapping))


def needed_keys(docs: Sequence[Doc]) -> np.ndarray:
    """List the keys under which the tokens may have vectors, but no private word's."""
    texts = [doc.to_array([ORTH, LOWER]).reshape(-1, 2) for doc in docs]
    private = private_words([token.text for token in doc] for doc in docs)
    keys = np.concatenate([np.empty((0, 2), np.uint64), *texts])
    hidden = np.array([*map(get_string_id, private)], np.uint64)
    return keys[~np.isin(keys[:, 1], hidden)].ravel()


def rank_rows(vectors: Vectors, needed: np.ndarray) -> np.ndarray:
    """Rank rows: those of the keys most often `needed`, then of the earliest keys.

    Lists of vectors begin with the commonest words. spaCy's keys keep that order,
    but the rows of `en_core_web_lg` do not.
    """
    _, rows = key_rows(vectors)
    used, first_key = np.unique(rows, return_index=True)
    keys, counts = np.unique(needed, return_counts=True)
    found = np.array([vectors.key2row.get(key, -1) for key in keys.tolist()], np.int64)
    uses = np.bincount(found[found >= 0], counts[found >= 0], len(vectors))
    return used[np.lexsort((first_key, -uses[used]))]


def copy_vectors(vectors: Vectors, limit: int | None, needed: np.ndarray) -> OwnVectors:
    kept = rank_rows(vectors, needed)[:limit]
    keys, rows = key_rows(vectors)
    new_row = np.full(len(vectors), len(kept), np.uint32)
    new_row[kept] = np.arange(len(kept))
    order = np.flatnonzero(new_row[rows] < len(kept))
    order = order[np.argsort(keys[order])]
    table = to_numpy(vectors.data)[kept].astype(np.float32, copy=False)
    if not np.isfinite(table).all():
        raise ValueError("Some of the word vectors are NaN or infinite.")
    return OwnVectors(
        keys=keys[order],
        rows=new_row[rows[order]],
        codes=Quantized.of(table).codes,
        by_lower=vectors.attr == LOWER,
    )


def first_rows(own: OwnVectors, count: int | None) -> OwnVectors:
    return own if count is None else _select(own, own["rows"] < count)


def only_keys(own: OwnVectors, needed: np.ndarray) -> OwnVectors:
    """Keep the vectors that `needed` finds. Like any table, it has at least one."""
    return _select(own, np.isin(own["keys"], np.append(needed, own["keys"][:1])))


def _select(own: OwnVectors, is_kept: np.ndarray) -> OwnVectors:
    used, rows = np.unique(own["rows"][is_kept], return_inverse=True)
    return OwnVectors(
        keys=own["keys"][is_kept],
        rows=rows.astype(np.uint32),
        codes=own["codes"][used],
        by_lower=own["by_lower"],
    )


def look_up(own: OwnVectors, orth: np.ndarray, lower: np.ndarray) -> np.ndarray:
    """Look up each word's vector, or else its lower case's, or else zeros."""
    keys = np.stack([lower if own["by_lower"] else orth, lower])
    places = np.minimum(own["keys"].searchsorted(keys), len(own["keys"]) - 1)
    is_found = own["keys"][places] == keys
    rows = own["rows"][np.where(is_found[0], places[0], places[1])]
    return own["codes"][rows].astype(np.float32) * is_found.any(axis=0)[:, None]


def reads_vocab_vectors(layer: Model) -> bool:
    """Say whether it is spaCy's layer for vectors, or an `Embed` that has no copy."""
    shims = (shim for shim in layer.shims if isinstance(shim, TorchShim))
    has_vectors = any(shim.cfg.get("vector_width") for shim in shims)
    is_stock = layer.name == "static_vectors"
    return is_stock or (has_vectors and not Embedding(layer).own_vectors)


def vector_holders(nlp: Language) -> Iterator[Model]:
    """Yield the pipeline's layers that hold vectors of their own."""
    return (layer for layer in all_layers(nlp) if Embedding(layer).own_vectors)


def all_layers(nlp: Language) -> Iterator[Model]:
    for _, pipe in nlp.components:
        if isinstance(model := getattr(pipe, "model", None), Model):
            yield from model.walk()


@registry.callbacks(DROP_VECTORS)
def create_drop_vectors() -> Callable[[Language], Language]:
    """Make a callback for `[initialize.after_init]` that drops copied vectors."""
    return _drop_vectors


def _drop_vectors(nlp: Language) -> Language:
    if any(vector_holders(nlp)) and not any(map(reads_vocab_vectors, all_layers(nlp))):
        nlp.vocab.vectors = Vectors(strings=nlp.vocab.strings)
    return nlp
