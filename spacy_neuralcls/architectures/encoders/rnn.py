from spacy.util import registry

from ...nn.rnn import RNN, Cell, CellActivation, RNNPooling
from ..checks import check_choice, check_flags, check_sizes
from .layer import EncoderLayer, encoder_layer

NAME = "spacy_neuralcls.RNN.v1"


@registry.architectures(NAME)
def build_rnn(
    *,
    cell: Cell = "gru",
    bidirectional: bool = True,
    width: int = 256,
    depth: int = 1,
    activation: CellActivation = "tanh",
    pooling: RNNPooling = "max",
) -> EncoderLayer:
    """A recurrent network. `width` covers both directions together."""
    check_choice(NAME, Cell, cell=cell)
    check_flags(NAME, bidirectional=bidirectional)
    check_sizes(NAME, 2 if bidirectional else 1, width=width)
    check_sizes(NAME, 1, depth=depth)
    check_choice(NAME, CellActivation, activation=activation)
    check_choice(NAME, RNNPooling, pooling=pooling)
    if cell != "simple" and activation != "tanh":
        raise ValueError(
            f"{NAME}: activation is {activation!r}, but the {cell} cell always uses "
            'tanh. Remove the setting, or set cell = "simple".'
        )
    return encoder_layer(
        RNN,
        cell=cell,
        bidirectional=bidirectional,
        width=width,
        depth=depth,
        activation=activation,
        pooling=pooling,
    )
