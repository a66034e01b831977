from spacy.util import registry

from ...nn.pooling import Pooling
from ...nn.transformer import Transformer
from ..checks import check_choice, check_sizes
from .layer import EncoderLayer, encoder_layer

NAME = "spacy_neuralcls.Transformer.v1"


@registry.architectures(NAME)
def build_transformer(
    *,
    width: int = 128,
    depth: int = 1,
    heads: int = 4,
    window_size: int = 64,
    pooling: Pooling = "attention",
) -> EncoderLayer:
    """Self-attention over the `window_size` tokens on each side of a token."""
    check_sizes(NAME, 1, width=width, depth=depth, heads=heads, window_size=window_size)
    check_choice(NAME, Pooling, pooling=pooling)
    if width % (2 * heads):
        raise ValueError(
            f"{NAME}: width must be a multiple of {2 * heads}, so that each of the "
            f"{heads} heads has an even share, but is {width}."
        )
    return encoder_layer(
        Transformer,
        width=width,
        depth=depth,
        heads=heads,
        window_size=window_size,
        pooling=pooling,
    )
