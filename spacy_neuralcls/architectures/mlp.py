from spacy.util import registry

from ..nn.mlp import MLP, Activation
from ..nn.pooling import Pooling
from .checks import check_choice, check_sizes
from .encoder import EncoderLayer, encoder_layer

NAME = "spacy_neuralcls.MLP.v1"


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
    check_sizes(NAME, 1, width=width)
    check_sizes(NAME, 0, depth=depth, window_size=window_size)
    check_choice(NAME, Activation, activation=activation)
    check_choice(NAME, Pooling, pooling=pooling)
    return encoder_layer(
        MLP,
        width=width,
        depth=depth,
        activation=activation,
        window_size=window_size,
        pooling=pooling,
    )
