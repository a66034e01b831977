"""A vector for each text, from the layers under a classifier's last one."""

from weakref import WeakKeyDictionary

import numpy as np

from .engine import Engine
from .parts import Dense, Matrix, Network

_headless: WeakKeyDictionary[Engine, dict[bool, Engine]] = WeakKeyDictionary()


def headless(engine: Engine, *, ngrams: bool = False) -> Engine:
    """Give an engine whose network's output is what the last layer of `engine` reads.

    With `ngrams`, it runs any n-gram model too.
    """
    made = _headless.setdefault(engine, {})
    if ngrams not in made:
        network = engine.network
        assert network is not None
        width = network.head[-1].matrix.inputs
        same = Matrix(np.eye(width, dtype=np.float32), None, np.zeros(width, "f"))
        head = [*network.head[:-1], Dense(same, "identity")]
        made[ngrams] = Engine(
            engine.rules,
            engine.symbols,
            Network(network.embedding, network.layers, network.pooling, head),
            engine.ngrams if ngrams else None,
            normalizes=engine.normalizes,
        )
    return made[ngrams]


def unit_length(vectors: np.ndarray) -> np.ndarray:
    """Scale each row to length 1. A row of zeros stays as it is."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.maximum(lengths, 1e-12)
