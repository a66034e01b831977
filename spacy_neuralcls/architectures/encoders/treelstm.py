from spacy.util import registry

from ...nn.tree_encoder import TreePooling
from ...nn.treelstm import TreeLSTM
from ...trees.spans import DEFAULT_KEY
from ..checks import check_choice, check_flags, check_sizes
from .layer import EncoderLayer, encoder_layer

NAME = "spacy_neuralcls.TreeLSTM.v1"
NAME_V2 = "spacy_neuralcls.TreeLSTM.v2"


@registry.architectures(NAME)
def build_treelstm(
    *,
    width: int = 160,
    input_gate: bool = True,
    pooling: TreePooling = "max",
    spans_key: str = DEFAULT_KEY,
) -> EncoderLayer:
    """A binary TreeLSTM over the trees in `doc.spans[spans_key]`."""
    return _build(NAME, width, input_gate, pooling, spans_key)


@registry.architectures(NAME_V2)
def build_treelstm_v2(
    *,
    width: int = 160,
    input_gate: bool = True,
    pooling: TreePooling = "max",
    spans_key: str = DEFAULT_KEY,
) -> EncoderLayer:
    """Like v1, but the engine multiplies by its cell's weights in int8."""
    layer = _build(NAME_V2, width, input_gate, pooling, spans_key)
    layer.attrs["int8"] = True
    return layer


def _build(
    name: str, width: int, input_gate: bool, pooling: TreePooling, spans_key: str
) -> EncoderLayer:
    check_sizes(name, 1, width=width)
    check_flags(name, input_gate=input_gate)
    check_choice(name, TreePooling, pooling=pooling)
    return encoder_layer(
        TreeLSTM,
        spans_key=spans_key,
        width=width,
        input_gate=input_gate,
        pooling=pooling,
    )
