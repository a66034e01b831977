"""What training changes for a while, and then puts back."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from spacy.attrs import LOWER, ORTH
from spacy.tokens import Doc

from ..architectures.embed.own_vectors import only_keys
from ..components.textcat.pipe import NeuralTextcat

_generators_lock = threading.Lock()


@contextmanager
def borrow_random_generators() -> Iterator[None]:
    """Take the process's random generators, and restore their state afterwards.

    spaCy seeds the global ones, so threads that train must take turns.
    """
    with _generators_lock, torch.random.fork_rng(devices=[]):
        python_state, numpy_state = random.getstate(), np.random.get_state()
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)


@contextmanager
def one_thread() -> Iterator[None]:
    """Run torch on one thread. A second does not speed up a small network."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@contextmanager
def only_vectors_of(docs: list[Doc], pipe: NeuralTextcat) -> Iterator[None]:
    """Hide the word vectors that `docs` do not use.

    Each evaluation compiles the engine, which takes time for every vector.
    """
    classifier = pipe.classifier
    if not (own := classifier.own_vectors):
        yield
        return
    read = classifier.read(docs, is_train=True)
    keys = np.concatenate([doc.to_array([ORTH, LOWER]).ravel() for doc in read])
    classifier.embedding.own_vectors = only_keys(own, np.unique(keys))
    try:
        yield
    finally:
        classifier.embedding.own_vectors = own
