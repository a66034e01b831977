from spacy.util import registry

from ..nn.pooling import Pooling
from ..nn.rnn import BiLSTM
from .checks import check_choice, check_sizes
from .encoder import EncoderLayer, encoder_layer

NAME = "spacy_neuralcls.BiLSTM.v1"


@registry.architectures(NAME)
def build_bilstm(
    *, width: int = 256, depth: int = 1, pooling: Pooling = "max"
) -> EncoderLayer:
    """A bidirectional LSTM. `width` covers both directions together."""
    check_sizes(NAME, 2, width=width)
    check_sizes(NAME, 1, depth=depth)
    check_choice(NAME, Pooling, pooling=pooling)
    return encoder_layer(BiLSTM, width=width, depth=depth, pooling=pooling)
