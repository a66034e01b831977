"""The registered encoders: a builder that checks the settings, and a row a name."""

from ...nn.cnn import CNN
from ...nn.mlp import MLP, Activation
from ...nn.pooling import Pooling
from ...nn.recursive import Recursive
from ...nn.rnn import RNN, BiLSTM, Cell, CellActivation, RNNPooling
from ...nn.transformer import Transformer
from ...nn.tree_encoder import TreePooling
from ...nn.treelstm import TreeLSTM
from ...trees.spans import DEFAULT_KEY
from ..checks import check_choice, check_filters, check_flags, check_sizes
from ..versions import Architecture, register
from .layer import EncoderLayer, Encoding, encoder_layer


def build_mlp(
    name: str,
    *,
    width: int,
    depth: int = 1,
    activation: Activation = "relu",
    window_size: int = 2,
    pooling: Pooling = "mean",
) -> EncoderLayer:
    """Hidden layers over a text's pooled embeddings, or over each token's window."""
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


def build_cnn(
    name: str,
    *,
    width: int,
    depth: int = 1,
    filter_widths: list[int] = [1, 3, 5],  # noqa: B006 (copied below)
    pooling: Pooling = "max",
) -> EncoderLayer:
    """A convolution of `width` filters, shared evenly among the `filter_widths`."""
    check_filters(name, width=width, filter_widths=filter_widths)
    check_sizes(name, 1, depth=depth)
    check_choice(name, Pooling, pooling=pooling)
    return encoder_layer(
        CNN, width=width, depth=depth, filter_widths=[*filter_widths], pooling=pooling
    )


def build_bilstm(
    name: str, *, width: int, depth: int = 1, pooling: Pooling = "max"
) -> EncoderLayer:
    """A bidirectional LSTM. `width` covers both directions together."""
    check_sizes(name, 2, width=width)
    check_sizes(name, 1, depth=depth)
    check_choice(name, Pooling, pooling=pooling)
    return encoder_layer(BiLSTM, width=width, depth=depth, pooling=pooling)


def build_rnn(
    name: str,
    *,
    cell: Cell = "gru",
    bidirectional: bool = True,
    width: int,
    depth: int = 1,
    activation: CellActivation = "tanh",
    pooling: RNNPooling = "max",
) -> EncoderLayer:
    """A recurrent network. `width` covers both directions together."""
    check_choice(name, Cell, cell=cell)
    check_flags(name, bidirectional=bidirectional)
    check_sizes(name, 2 if bidirectional else 1, width=width)
    check_sizes(name, 1, depth=depth)
    check_choice(name, CellActivation, activation=activation)
    check_choice(name, RNNPooling, pooling=pooling)
    if cell != "simple" and activation != "tanh":
        raise ValueError(
            f"{name}: activation is {activation!r}, but the {cell} cell always uses "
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


def build_transformer(
    name: str,
    *,
    width: int,
    depth: int = 1,
    heads: int = 4,
    window_size: int = 64,
    pooling: Pooling = "attention",
) -> EncoderLayer:
    """Self-attention over the `window_size` tokens on each side of a token."""
    check_sizes(name, 1, width=width, depth=depth, heads=heads, window_size=window_size)
    check_choice(name, Pooling, pooling=pooling)
    if width % (2 * heads):
        raise ValueError(
            f"{name}: width must be a multiple of {2 * heads}, so that each of the "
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


def build_treelstm(
    name: str,
    *,
    width: int,
    input_gate: bool = True,
    pooling: TreePooling = "max",
    spans_key: str = DEFAULT_KEY,
    int8: bool,
) -> EncoderLayer:
    """A binary TreeLSTM over the trees in `doc.spans[spans_key]`."""
    check_sizes(name, 1, width=width)
    check_flags(name, input_gate=input_gate)
    check_choice(name, TreePooling, pooling=pooling)
    layer = encoder_layer(
        TreeLSTM,
        spans_key=spans_key,
        width=width,
        input_gate=input_gate,
        pooling=pooling,
    )
    Encoding(layer).int8 = int8
    return layer


def build_recursive(
    name: str,
    *,
    width: int,
    activation: Activation = "tanh",
    pooling: TreePooling = "max",
    spans_key: str = DEFAULT_KEY,
) -> EncoderLayer:
    """A plain recursive network over the trees in `doc.spans[spans_key]`."""
    check_sizes(name, 1, width=width)
    check_choice(name, Activation, activation=activation)
    check_choice(name, TreePooling, pooling=pooling)
    return encoder_layer(
        Recursive,
        spans_key=spans_key,
        width=width,
        activation=activation,
        pooling=pooling,
    )


# The narrow .v2 layers keep their weights in the CPU's cache.
mlp_v1 = register("MLP.v1", build_mlp, width=256)
mlp_v2 = register("MLP.v2", build_mlp, width=128)
cnn_v1 = register("CNN.v1", build_cnn, width=384)
cnn_v2 = register("CNN.v2", build_cnn, width=192)
bilstm_v1: Architecture = register("BiLSTM.v1", build_bilstm, width=256)
bilstm_v2: Architecture = register("BiLSTM.v2", build_bilstm, width=128)
rnn_v1 = register("RNN.v1", build_rnn, width=256)
transformer_v1 = register("Transformer.v1", build_transformer, width=128)
treelstm_v1 = register("TreeLSTM.v1", build_treelstm, width=160, fixed={"int8": False})
treelstm_v2 = register("TreeLSTM.v2", build_treelstm, width=160, fixed={"int8": True})
recursive_v1 = register("Recursive.v1", build_recursive, width=256)
