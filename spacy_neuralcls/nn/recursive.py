from functools import partial

from torch import Tensor, nn

from .encoder import Count
from .mlp import ACTIVATIONS, Activation
from .tree_encoder import TreeEncoder, TreePooling


class RecursiveCell(nn.Module):
    """`h = g(W[h_l; h_r] + b)`"""

    def __init__(self, *, width: int, activation: Activation) -> None:
        super().__init__()
        self.linear = nn.Linear(2 * width, width)
        self.activation = ACTIVATIONS[activation]

    def forward(self, pairs: Tensor) -> Tensor:
        """(nodes, 2, width) -> (nodes, width)"""
        return self.activation(self.linear(pairs.flatten(1)))


class Recursive(TreeEncoder):
    """The recursive network of Socher et al. (2011).

    A leaf is a linear map of its token, so over a left-branching tree this is a
    simple recurrent network whose first state is the first leaf.
    """

    def __init__(
        self,
        *,
        input_width: int,
        per_token: bool,
        width: int,
        activation: Activation = "tanh",
        pooling: TreePooling = "max",
        context_width: Count = 0,
    ) -> None:
        super().__init__(
            input_width=input_width,
            leaf_width=width,
            make_cell=partial(RecursiveCell, width=width, activation=activation),
            per_token=per_token,
            width=width,
            pooling=pooling,
            context_width=context_width,
        )
