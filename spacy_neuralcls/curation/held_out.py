"""Each text's scores from models that were fitted on all of the other texts.

Kernel ridge regression and naive Bayes both give these in closed form, for the cost
of one fit.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, get_lapack_funcs
from scipy.sparse import csr_array
from tqdm import tqdm

from ..architectures.embed.own_vectors import OwnVectors
from ..components.textcat.ngrams.features import make_features

# Time grows with the cube of the texts, so more are split into random groups.
GROUP_TEXTS = 12_000
RIDGE, BIAS_VARIANCE = 0.6, 0.1
# Features in more than this share of the texts are multiplied as a dense array.
DENSE_SHARE = 0.04
# The rows of the kernel that are worked out at once.
SLAB_TEXTS = 1000
SMOOTHING = 1.0
# Naive Bayes counts each n-gram for each label, and the rarest go to keep within this.
MAX_COUNTS = 20_000_000


class HeldOutScores(NamedTuple):
    """Two scores of (texts, labels). `bayes` is log-odds, or 0 if not asked for."""

    ridge: np.ndarray
    bayes: np.ndarray


def leave_one_out(
    tokens: Sequence[Sequence[str]],
    targets: np.ndarray,
    vectors: OwnVectors | None,
    *,
    exclusive: bool,
    progress: bool,
) -> HeldOutScores:
    """Score distinct texts, each without itself. `targets` is (texts, labels)."""
    found = HeldOutScores(np.zeros_like(targets), np.zeros_like(targets))
    order = np.random.default_rng(0).permutation(len(tokens))
    groups = np.array_split(order, -(-len(tokens) // GROUP_TEXTS))
    hidden = None if progress else True
    for rows in tqdm(groups, "Auditing", unit="group", leave=False, disable=hidden):
        own = targets[rows]
        features = make_features(
            (tokens[i] for i in rows),
            vectors,
            may_count_by_word=True,
            max_ngrams=MAX_COUNTS // (2 * own.shape[1]),
        )
        if features is None:
            continue
        matrix = features.matrix.astype(np.float32)
        blocks = 2 if features.vectors is None else 3
        found.ridge[rows] = ridge_scores(matrix / blocks**0.5, own)
        if exclusive:
            ngrams = matrix[:, : len(features.words.keys) + len(features.chars.keys)]
            found.bayes[rows] = bayes_scores(ngrams, own.argmax(axis=1), own.shape[1])
    return found


def ridge_scores(features: csr_array, targets: np.ndarray) -> np.ndarray:
    """Score each row by kernel ridge regression on the others.

    A left-out residual is the dual weight over the inverse's diagonal.
    """
    kernel = _kernel(features)
    kernel[np.diag_indices_from(kernel)] += RIDGE
    # The transpose is the same matrix, in the order that LAPACK can overwrite.
    factor = cholesky(kernel.T, lower=True, overwrite_a=True, check_finite=False)
    invert = get_lapack_funcs("trtri", [factor])
    root, _ = invert(factor, lower=True, overwrite_c=True)
    diagonal = np.einsum("ij,ij->j", root, root)
    return targets - root.T @ (root @ targets) / diagonal[:, None]


def bayes_scores(features: csr_array, labels: np.ndarray, count: int) -> np.ndarray:
    """Score each row by naive Bayes on the others, damped by the text's length."""
    present = csr_array(features != 0, dtype=np.float32)
    texts, sizes = np.arange(len(labels)), np.diff(present.indptr)
    marks = csr_array(
        (np.ones(len(labels), "f"), (texts, labels)), (len(labels), count)
    )
    uses = (present.T @ marks).toarray()
    totals = uses.sum(axis=0) + 1
    scale = totals.mean() / totals
    scores = present @ np.log(uses * scale + SMOOTHING)
    owners = np.repeat(texts, sizes)
    others = (uses[present.indices, labels[owners]] - 1) * scale[labels[owners]]
    scores[texts, labels] = np.bincount(owners, np.log(others + SMOOTHING), len(labels))
    scores -= scores.max(axis=1, keepdims=True)
    return scores / np.sqrt(np.maximum(sizes, 1))[:, None]


def _kernel(features: csr_array) -> np.ndarray:
    """Average the dot product and its square, which favours close texts."""
    columns, size = features.tocsc(), features.shape[0]
    is_dense = np.diff(columns.indptr) > DENSE_SHARE * size
    dense, sparse = columns[:, is_dense].toarray(), columns[:, ~is_dense].tocsr()
    transposed, kernel = sparse.T.tocsr(), dense @ dense.T
    for start in range(0, size, SLAB_TEXTS):
        slab = kernel[start : start + SLAB_TEXTS]
        slab += (sparse[start : start + SLAB_TEXTS] @ transposed).toarray()
        slab *= (1 + slab) / 2
        slab += BIAS_VARIANCE
    return kernel
