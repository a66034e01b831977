"""Word vectors that take little room on disk."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import numpy as np
from spacy.util import registry
from spacy.vectors import Vectors
from spacy.vocab import Vocab
from thinc.api import get_current_ops, to_numpy

from ...runtime.quantize import Quantized
from .own_vectors import rank_rows

NAME = "spacy_neuralcls.QuantizedVectors.v1"
SCALES_FILE = "vectors.scales.npy"
# For each row that is kept, this many more are mapped to the nearest kept one.
REMAPPED_PER_ROW = 3
NEIGHBOUR_BATCH = 1024


@registry.vectors(NAME)
def create_quantized_vectors() -> Callable[[Vocab], Vectors]:
    return _create


def _create(vocab: Vocab) -> Vectors:
    return QuantizedVectors(strings=vocab.strings)


class QuantizedVectors(Vectors):
    """spaCy's own vectors in memory, and a byte an entry on disk."""

    data: Any

    def to_disk(self, path: str | Path, *, exclude: Collection[str] = ()) -> None:
        exact = self.data
        self.data, scales = Quantized.of(to_numpy(exact))
        try:
            super().to_disk(path, exclude=exclude)
        finally:
            self.data = exact
        np.save(Path(path, SCALES_FILE), scales)

    def from_disk(self, path: str | Path, *, exclude: Collection[str] = ()) -> Vectors:
        super().from_disk(path, exclude=exclude)
        if self.data.dtype == np.int8:
            saved = Quantized(to_numpy(self.data), np.load(Path(path, SCALES_FILE)))
            self.data = get_current_ops().xp.asarray(saved.restore())
        return self


def prune(vectors: Vectors, rows: int, needed: np.ndarray) -> QuantizedVectors:
    """Keep at most `rows` vectors: those most often `needed`, then the commonest."""
    small = QuantizedVectors(strings=vectors.strings)
    small.from_bytes(vectors.to_bytes(exclude=["strings", "key2row"]))
    small.name, small.data = vectors.name, to_numpy(small.data).astype(np.float32)
    if vectors.mode != "default":
        # Each of floret's rows serves many words.
        return small
    order = rank_rows(vectors, needed)
    kept, remapped = order[:rows], order[rows : (1 + REMAPPED_PER_ROW) * rows]
    new_row = np.full(len(vectors), -1)
    new_row[kept] = np.arange(len(kept))
    new_row[remapped] = _nearest(small.data[remapped], small.data[kept])
    small.data, moved = small.data[kept], new_row.tolist()
    small.key2row = {k: moved[i] for k, i in vectors.key2row.items() if moved[i] >= 0}
    return small


def _nearest(queries: np.ndarray, table: np.ndarray) -> np.ndarray:
    """Find the row of `table` with the highest cosine to each query."""
    norms = np.linalg.norm(table, axis=1)
    units = table.T / np.where(norms > 0, norms, 1)
    batches = np.array_split(queries, len(queries) // NEIGHBOUR_BATCH + 1)
    return np.concatenate([(batch @ units).argmax(axis=1) for batch in batches])
