from spacy.util import registry

from ..nn.cnn import CNN
from ..nn.pooling import Pooling
from .checks import check_choice, check_filters, check_sizes
from .encoder import EncoderLayer, encoder_layer

NAME = "spacy_neuralcls.CNN.v1"


@registry.architectures(NAME)
def build_cnn(
    *,
    width: int = 384,
    depth: int = 1,
    filter_widths: list[int] = [1, 3, 5],  # noqa: B006 (copied below)
    pooling: Pooling = "max",
) -> EncoderLayer:
    """`width` filters in all, shared evenly among the `filter_widths`."""
    check_filters(NAME, width=width, filter_widths=filter_widths)
    check_sizes(NAME, 1, depth=depth)
    check_choice(NAME, Pooling, pooling=pooling)
    return encoder_layer(
        CNN, width=width, depth=depth, filter_widths=[*filter_widths], pooling=pooling
    )
