from spacy.util import registry

from ...nn.tree_encoder import TreePooling
from ...nn.treelstm import TreeLSTM
from ...trees.spans import DEFAULT_KEY
from ..checks import check_choice, check_flags, check_sizes
from .layer import EncoderLayer, encoder_layer

NAME = "spacy_neuralcls.TreeLSTM.v1"


@registry.architectures(NAME)
def build_treelstm(
    *,
    width: int = 160,
    input_gate: bool = True,
    pooling: TreePooling = "max",
    spans_key: str = DEFAULT_KEY,
) -> EncoderLayer:
    """A binary TreeLSTM over the trees in `doc.spans[spans_key]`."""
    check_sizes(NAME, 1, width=width)
    check_flags(NAME, input_gate=input_gate)
    check_choice(NAME, TreePooling, pooling=pooling)
    return encoder_layer(
        TreeLSTM,
        spans_key=spans_key,
        width=width,
        input_gate=input_gate,
        pooling=pooling,
    )
