from spacy.util import registry

from ...nn.cnn import CNN
from ...nn.pooling import Pooling
from ..checks import check_choice, check_filters, check_sizes
from .layer import EncoderLayer, encoder_layer

NAME = "spacy_neuralcls.CNN.v1"
NAME_V2 = "spacy_neuralcls.CNN.v2"


@registry.architectures(NAME)
def build_cnn(
    *,
    width: int = 384,
    depth: int = 1,
    filter_widths: list[int] = [1, 3, 5],  # noqa: B006 (copied below)
    pooling: Pooling = "max",
) -> EncoderLayer:
    """`width` filters in all, shared evenly among the `filter_widths`."""
    return _build(NAME, width, depth, filter_widths, pooling)


@registry.architectures(NAME_V2)
def build_cnn_v2(
    *,
    width: int = 192,
    depth: int = 1,
    filter_widths: list[int] = [1, 3, 5],  # noqa: B006 (copied below)
    pooling: Pooling = "max",
) -> EncoderLayer:
    """Like v1, with half the filters."""
    return _build(NAME_V2, width, depth, filter_widths, pooling)


def _build(
    name: str, width: int, depth: int, filter_widths: list[int], pooling: Pooling
) -> EncoderLayer:
    check_filters(name, width=width, filter_widths=filter_widths)
    check_sizes(name, 1, depth=depth)
    check_choice(name, Pooling, pooling=pooling)
    return encoder_layer(
        CNN, width=width, depth=depth, filter_widths=[*filter_widths], pooling=pooling
    )
