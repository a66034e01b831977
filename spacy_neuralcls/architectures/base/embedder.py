"""The base's own embedding of texts: its network and its head, run by the engine."""

import functools
import math
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import spacy
import torch
from spacy.language import Language
from thinc.api import use_ops

from ...runtime.engine import Engine
from ...runtime.forms import find_blanks
from ...runtime.text_vectors import unit_length
from ..bridge.shim import torch_shim
from ..classifier import Classifier, classifier_v2
from ..embed.layer import embed_v3
from .starting import copy_weights
from .stored import Base, load_base

# The head's last outputs say whether a text has capitals, and not what it means.
CASE_OUTPUTS = 2
# The base learned from short passages, and the maximum over a long text says little.
PASSAGE_WORDS = 40


def embed_texts(path: Path, texts: Sequence[str]) -> np.ndarray:
    """Embed texts by the base in a file, as (texts, width) in float32.

    A row has length 1, so a dot product is a cosine. A blank text's row is zeros.
    A long text gets the mean direction of its passages.
    """
    passages = [_cut(text) for text in texts]
    vectors = _embed(path, [*chain.from_iterable(passages)])
    counts = np.array([*map(len, passages)], int)
    return unit_length(np.add.reduceat(vectors, counts.cumsum() - counts))


def _cut(text: str) -> list[str]:
    """Cut a text into one or more passages of about the same number of words."""
    words = text.split()
    if len(words) <= PASSAGE_WORDS:
        return [text]
    size = math.ceil(len(words) / math.ceil(len(words) / PASSAGE_WORDS))
    return [" ".join(words[i : i + size]) for i in range(0, len(words), size)]


def _embed(path: Path, texts: list[str]) -> np.ndarray:
    nlp, classifier, engine = _open(path, load_base(path))
    if engine.rules:
        vectors, _ = engine.run_texts(texts)
    else:
        vectors, _ = engine.run_words([*map(classifier.words, nlp.pipe(texts))])
    assert vectors is not None
    vectors[find_blanks(texts)] = 0
    return unit_length(vectors)


@functools.lru_cache(maxsize=1)
def _open(path: Path, base: Base) -> tuple[Language, Classifier, Engine]:
    """Build the default classifier, with the base's head as its last layer."""
    nlp = spacy.blank(base.lang)
    head = {name: weights[:-CASE_OUTPUTS] for name, weights in base.head.items()}
    # A seeded run must not depend on whether this was in the cache.
    with use_ops("numpy"), torch.random.fork_rng(devices=[]):
        embed = embed_v3(base=str(path), max_vectors=None)
        model = classifier_v2(embed=embed, exclusive_classes=True)
        model.initialize(X=[nlp("a")], Y=head["bias"][None])
    classifier = Classifier(model)
    copy_weights(torch_shim(classifier.output).module.linear, head)
    return nlp, classifier, classifier.engine(nlp.vocab)
