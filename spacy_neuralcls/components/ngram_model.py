"""A linear model over TF-IDF n-grams, whose scores are added to the network's.

It is solved outright before the network's first step. Its loss is convex, and
a solver reaches in seconds an optimum that minibatches would only approach.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import srsly
from scipy.sparse import csr_array, hstack
from spacy.tokens import Doc
from thinc.api import deserialize_attr, serialize_attr

from .decisions import CatsTask
from .ngram_counts import Counts, count_ngrams

# The rarest n-grams are left out to keep n-grams times labels within this.
MAX_WEIGHTS = 20_000_000


class Block(NamedTuple):
    """One kind of n-gram: sorted keys, their IDFs, and weights by label."""

    keys: np.ndarray
    idf: np.ndarray
    weights: np.ndarray


class NgramModel(NamedTuple):
    blocks: tuple[Block, ...] = ()
    bias: np.ndarray = np.zeros(0, dtype=np.float32)

    def scores(self, docs: Sequence[Doc], labels: int) -> np.ndarray:
        """(texts, labels). A label added since the fit gets -1, an SVM's sure no."""
        scores = np.full((len(docs), labels), -1.0, dtype=np.float32)
        fitted = scores[:, : len(self.bias)]
        fitted[:] = self.bias
        for block, (keys, matrix) in zip(self.blocks, count_ngrams(docs), strict=True):
            rows = np.minimum(block.keys.searchsorted(keys), len(block.keys) - 1)
            known = np.flatnonzero(block.keys[rows] == keys)
            features = _tfidf(matrix[:, known], block.idf[rows[known]])
            fitted += features @ block.weights[rows[known]].astype(np.float32)
        return scores


def fit_ngram_model(
    docs: Sequence[Doc], truth: np.ndarray, weights: np.ndarray, task: CatsTask
) -> NgramModel:
    """`truth` and `weights` are (texts, labels). A weight of 0 leaves a cell out."""
    # Importing scikit-learn takes a second, which each spaCy start-up would pay.
    from .ngram_solver import choose_cost, solve

    limit = MAX_WEIGHTS // (2 * truth.shape[1])
    kept = [_commonest(counts, limit) for counts in count_ngrams(docs)]
    if not all(len(keys) for keys, _ in kept):
        return NgramModel()
    idfs = [np.log((1 + len(docs)) / (1 + _texts_with(c))) + 1 for c in kept]
    idfs = [idf.astype(np.float32) for idf in idfs]
    features = hstack(
        [_tfidf(counts.matrix, idf) for counts, idf in zip(kept, idfs, strict=True)],
        format="csr",
        dtype=np.float64,
    )
    table = np.zeros((features.shape[1], truth.shape[1]), dtype=np.float16)
    bias = np.zeros(truth.shape[1], dtype=np.float32)
    cost = choose_cost(features, truth, weights, task)
    for i in range(truth.shape[1]):
        table[:, i], bias[i] = solve(features, truth[:, i], weights[:, i], task, cost)
    tables = np.split(table, [len(idfs[0])])
    keys = [counts.keys.astype(np.uint32) for counts in kept]
    return NgramModel(tuple(map(Block, keys, idfs, tables)), bias)


def _texts_with(counts: Counts) -> np.ndarray:
    return np.bincount(counts.matrix.indices, minlength=len(counts.keys))


def _commonest(counts: Counts, limit: int) -> Counts:
    if len(counts.keys) <= limit:
        return counts
    columns = np.sort(np.argsort(-_texts_with(counts), kind="stable")[:limit])
    return Counts(counts.keys[columns], counts.matrix[:, columns])


def _tfidf(counts: csr_array, idf: np.ndarray) -> csr_array:
    """Logarithmic counts times IDF, with each text scaled to length 1."""
    values = (1 + np.log(counts.data)) * idf[counts.indices]
    features = csr_array((values, counts.indices, counts.indptr), shape=counts.shape)
    norms = np.sqrt(features.power(2).sum(axis=1))
    features.data /= np.repeat(norms, np.diff(features.indptr))
    return features


# As an attribute of the thinc model, it is saved and copied with the weights.
@serialize_attr.register(NgramModel)
def _to_bytes(_: NgramModel, value: NgramModel, *where: Any) -> bytes:
    blocks = [list(block) for block in value.blocks]
    return srsly.msgpack_dumps({"blocks": blocks, "bias": value.bias})


@deserialize_attr.register(NgramModel)
def _from_bytes(_: NgramModel, value: bytes, *where: Any) -> NgramModel:
    saved = srsly.msgpack_loads(value)
    return NgramModel(tuple(Block(*block) for block in saved["blocks"]), saved["bias"])
