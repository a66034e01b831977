from spacy.util import registry

from ...nn.mlp import MLP, Activation
from ...nn.pooling import Pooling
from ..checks import check_choice, check_sizes
from .layer import EncoderLayer, encoder_layer

NAME = "spacy_neuralcls.MLP.v1"
NAME_V2 = "spacy_neuralcls.MLP.v2"


@registry.architectures(NAME)
def build_mlp(
    *,
    width: int = 256,
    depth: int = 1,
    activation: Activation = "relu",
    window_size: int = 2,
    pooling: Pooling = "mean",
) -> EncoderLayer:
    """Hidden layers over a text's pooled embeddings, or over each token's window."""
    return _build(NAME, width, depth, activation, window_size, pooling)


@registry.architectures(NAME_V2)
def build_mlp_v2(
    *,
    width: int = 128,
    depth: int = 1,
    activation: Activation = "relu",
    window_size: int = 2,
    pooling: Pooling = "mean",
) -> EncoderLayer:
    """Like v1, at half the width."""
    return _build(NAME_V2, width, depth, activation, window_size, pooling)


def _build(
    name: str,
    width: int,
    depth: int,
    activation: Activation,
    window_size: int,
    pooling: Pooling,
) -> EncoderLayer:
    check_sizes(name, 1, width=width)
    check_sizes(name, 0, depth=depth, window_size=window_size)
    check_choice(name, Activation, activation=activation)
    check_choice(name, Pooling, pooling=pooling)
    return encoder_layer(
        MLP,
        width=width,
        depth=depth,
        activation=activation,
        window_size=window_size,
        pooling=pooling,
    )
