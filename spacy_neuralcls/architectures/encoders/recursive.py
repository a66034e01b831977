from spacy.util import registry

from ...nn.mlp import Activation
from ...nn.recursive import Recursive
from ...nn.tree_encoder import TreePooling
from ...trees.spans import DEFAULT_KEY
from ..checks import check_choice, check_sizes
from .layer import EncoderLayer, encoder_layer

NAME = "spacy_neuralcls.Recursive.v1"


@registry.architectures(NAME)
def build_recursive(
    *,
    width: int = 256,
    activation: Activation = "tanh",
    pooling: TreePooling = "max",
    spans_key: str = DEFAULT_KEY,
) -> EncoderLayer:
    """A plain recursive network over the trees in `doc.spans[spans_key]`."""
    check_sizes(NAME, 1, width=width)
    check_choice(NAME, Activation, activation=activation)
    check_choice(NAME, TreePooling, pooling=pooling)
    return encoder_layer(
        Recursive,
        spans_key=spans_key,
        width=width,
        activation=activation,
        pooling=pooling,
    )
