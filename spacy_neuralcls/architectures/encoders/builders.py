"""The registered encoders: a row a name, whose settings are its torch module's."""

from inspect import Parameter
from typing import Any

from ...nn.cnn import CNN
from ...nn.encoder import Encoder
from ...nn.mlp import MLP
from ...nn.recursive import Recursive
from ...nn.rnn import RNN, BiLSTM
from ...nn.transformer import Transformer
from ...nn.tree_encoder import TreeEncoder
from ...nn.treelstm import TreeLSTM
from ...trees.spans import DEFAULT_KEY
from ..checks import check_filters, check_sizes
from ..versions import Architecture, module_settings, register
from .layer import EncoderLayer, Encoding, encoder_layer

SPANS_KEY = Parameter(
    "spans_key", Parameter.KEYWORD_ONLY, default=DEFAULT_KEY, annotation=str
)


def register_encoder(
    short_name: str, module_class: type[Encoder], *, int8: bool = False, **defaults: Any
) -> Architecture:
    """Register an encoder. With `int8`, the engine rounds a TreeLSTM's cell."""
    settings = module_settings(module_class)
    if issubclass(module_class, TreeEncoder):
        settings.append(SPANS_KEY)

    def build(name: str, **values: Any) -> EncoderLayer:
        _check_together(name, module_class, values)
        layer = encoder_layer(module_class, **values)
        Encoding(layer).int8 = int8
        return layer

    build.__doc__ = module_class.__doc__
    return register(short_name, build, settings=settings, **defaults)


def _check_together(name: str, kind: type[Encoder], settings: dict[str, Any]) -> None:
    """Refuse settings that are each in range, but do not fit one another."""
    width = settings["width"]
    if kind is CNN:
        check_filters(name, width=width, filter_widths=settings["filter_widths"])
    if kind is BiLSTM or settings.get("bidirectional"):
        check_sizes(name, 2, width=width)
    if context_width := settings.get("context_width"):
        check_sizes(name, 2, context_width=context_width)
    if (
        kind is RNN
        and settings["cell"] != "simple"
        and settings["activation"] != "tanh"
    ):
        raise ValueError(
            f"{name}: activation is {settings['activation']!r}, but the "
            f"{settings['cell']} cell always uses tanh. Remove the setting, or set "
            'cell = "simple".'
        )
    if kind is Transformer and width % (2 * (heads := settings["heads"])):
        raise ValueError(
            f"{name}: width must be a multiple of {2 * heads}, so that each of the "
            f"{heads} heads has an even share, but is {width}."
        )


# The narrow .v2 layers keep their weights in the CPU's cache.
mlp_v1 = register_encoder("MLP.v1", MLP, width=256)
mlp_v2 = register_encoder("MLP.v2", MLP, width=128)
cnn_v1 = register_encoder("CNN.v1", CNN, width=384)
cnn_v2 = register_encoder("CNN.v2", CNN, width=192)
bilstm_v1: Architecture = register_encoder("BiLSTM.v1", BiLSTM, width=256)
bilstm_v2: Architecture = register_encoder("BiLSTM.v2", BiLSTM, width=128)
rnn_v1 = register_encoder("RNN.v1", RNN, width=256)
transformer_v1 = register_encoder("Transformer.v1", Transformer, width=128)
treelstm_v1 = register_encoder("TreeLSTM.v1", TreeLSTM, width=160)
treelstm_v2 = register_encoder("TreeLSTM.v2", TreeLSTM, width=160, int8=True)
recursive_v1 = register_encoder("Recursive.v1", Recursive, width=256)
