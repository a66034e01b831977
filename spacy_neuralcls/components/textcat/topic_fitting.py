"""Fitting `Topics`, by which a model that abstains doubts a text that is off topic.

This is the Mahalanobis distance of Lee et al. (2018), with a scale for each class.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from spacy.training import Example

from .truth import Truth

# No centre is the mean of fewer different texts, so none is a text's own vector.
MIN_CLASS_TEXTS = 5
MIN_TEXTS = 30
MAX_TEXTS, MAX_TOKENS = 20_000, 150_000
# The share of the mean variance that is added in every direction.
SHRINKAGE = 0.1
# A class's usual distance is found as if so many more texts had that of all classes.
PRIOR_TEXTS = 10
# Beyond so many times a class's usual distance, logits shrink by this power of it.
REACH, POWER = 1.3, 1.7


def topic_sample(examples: Sequence[Example]) -> list[Example]:
    """Take as many examples as the fit needs, evenly."""
    tokens = sum(len(example.predicted) for example in examples)
    share = min(MAX_TEXTS / max(len(examples), 1), MAX_TOKENS / max(tokens, 1), 1)
    # A fixed step could fall in with labels that take turns.
    order = np.random.default_rng(0).permutation(len(examples))
    return [examples[i] for i in sorted(order[: round(share * len(examples))])]


def fit_topics(vectors: np.ndarray, truth: Truth) -> dict[str, Any] | None:
    """Fit the fields of `Topics` on some texts' vectors, unless they are too few."""
    if len(vectors) < MIN_TEXTS:
        return None
    classes = truth.values.argmax(axis=1)
    kept = np.unique(vectors, axis=0, return_index=True)[1]
    vectors, classes = vectors[kept].astype(np.float64), classes[kept]
    # Rare classes share one centre, or have none if even that would be of too few.
    is_rare = np.bincount(classes)[classes] < MIN_CLASS_TEXTS
    kept = ~is_rare | (is_rare.sum() >= MIN_CLASS_TEXTS)
    if kept.sum() < MIN_TEXTS:
        return None
    vectors, classes = vectors[kept], np.where(is_rare, -1, classes)[kept]
    _, classes, sizes = np.unique(classes, return_inverse=True, return_counts=True)
    centres = np.zeros((len(sizes), vectors.shape[1]))
    np.add.at(centres, classes, vectors / sizes[classes, None])
    offsets = vectors - centres[classes]
    variances, axes = np.linalg.eigh(offsets.T @ offsets / len(offsets))
    axes /= np.sqrt(variances + SHRINKAGE * variances.mean())
    # Each text's distance, had it been left out of the centre and of the covariance.
    own, outward = ((offsets @ axes) ** 2).sum(1), (sizes / (sizes - 1))[classes]
    distances = outward**2 * own / np.maximum(1 - outward * own / len(own), 1e-3)
    logs = np.log(distances + 1e-9)
    spreads = (np.bincount(classes, logs) + PRIOR_TEXTS * logs.mean()) / (
        sizes + PRIOR_TEXTS
    )
    return {
        "axes": axes.astype(np.float32),
        "centres": centres.astype(np.float16),
        "reaches": (REACH * np.exp(spreads)).astype(np.float32),
        "power": POWER,
    }
