"""The early exit: a text that is sure enough is answered without the recurrence.

A *glance* is the network's logits when each word is read alone, which the engine works
out once for each word. With the n-gram scores, it estimates the network's real logits.
`native/early_exit.c` has the same arithmetic.
"""

import math
from dataclasses import dataclass

import numpy as np

from .checks import check_array, require
from .parts import LSTM, Network, Ngrams
from .reference_layers import run_head, run_layers

# A word's state is kept in a byte, in steps of one over this.
STATE_STEPS = 127


@dataclass(frozen=True, eq=False)
class EarlyExit:
    """How to estimate a network's logits, and when the estimate may replace them."""

    glance_weight: float
    ngram_weight: float
    bias: np.ndarray
    # The n-grams' weight in the blend, over the network's.
    ngram_share: float
    # The lead that the best label needs over the second, in the network's units.
    margin: float

    def __post_init__(self) -> None:
        check_array("the exit's bias", self.bias, "float32", None)
        numbers = self.glance_weight, self.ngram_weight, self.ngram_share, self.margin
        require(all(map(math.isfinite, numbers)), "a finite exit")

    @classmethod
    def glance(cls, labels: int) -> "EarlyExit":
        """Make the exit that gives every text its plain glance."""
        return cls(1.0, 0.0, np.zeros(labels, np.float32), 0.0, 0.0)

    def check(self, network: Network | None, ngrams: Ngrams | None) -> None:
        """Refuse a model that this exit does not fit."""
        require(can_exit(network, ngrams), "a network that can exit early")
        assert ngrams is not None
        require(len(self.bias) == len(ngrams.bias), "an exit's bias for each label")

    def estimate(self, glances: np.ndarray, ngrams: np.ndarray) -> np.ndarray:
        """Estimate the network's logits. All three arrays are (texts, labels)."""
        return self.glance_weight * glances + self.ngram_weight * ngrams + self.bias

    def leads(self, estimates: np.ndarray, ngrams: np.ndarray) -> np.ndarray:
        """Measure how far each text's best label is ahead, to compare with `margin`."""
        ranked = np.sort(estimates + self.ngram_share * ngrams, axis=1)
        return ranked[:, -1] - ranked[:, -2]


def can_exit(network: Network | None, ngrams: Ngrams | None) -> bool:
    """Whether the model is n-grams beside one int8 LSTM layer with max pooling."""
    if network is None or ngrams is None or len(network.layers) != 1:
        return False
    (layer,) = network.layers
    return (
        isinstance(layer, LSTM)
        and layer.input.scales is not None
        and not network.embedding.has_pairs
        and network.pooling == "max"
        and network.output_width == len(ngrams.bias) > 1
    )


@np.errstate(all="ignore")
def run_glances(network: Network, x: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Compute each text's glance in numpy, from its tokens' embeddings."""
    states = run_layers(network, x, np.ones(len(x), np.int64))
    steps = np.floor(states * STATE_STEPS + 0.5)
    return run_head(network, steps * np.float32(1 / STATE_STEPS), lengths)
