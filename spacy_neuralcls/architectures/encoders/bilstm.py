from spacy.util import registry

from ...nn.pooling import Pooling
from ...nn.rnn import BiLSTM
from ..checks import check_choice, check_sizes
from .layer import EncoderLayer, encoder_layer

NAME = "spacy_neuralcls.BiLSTM.v1"
NAME_V2 = "spacy_neuralcls.BiLSTM.v2"


@registry.architectures(NAME)
def build_bilstm(
    *, width: int = 256, depth: int = 1, pooling: Pooling = "max"
) -> EncoderLayer:
    """A bidirectional LSTM. `width` covers both directions together."""
    return _build(NAME, width, depth, pooling)


@registry.architectures(NAME_V2)
def build_bilstm_v2(
    *, width: int = 128, depth: int = 1, pooling: Pooling = "max"
) -> EncoderLayer:
    """Like v1, but narrow enough for a direction's weights to stay in CPU cache."""
    return _build(NAME_V2, width, depth, pooling)


def _build(name: str, width: int, depth: int, pooling: Pooling) -> EncoderLayer:
    check_sizes(name, 2, width=width)
    check_sizes(name, 1, depth=depth)
    check_choice(name, Pooling, pooling=pooling)
    return encoder_layer(BiLSTM, width=width, depth=depth, pooling=pooling)
