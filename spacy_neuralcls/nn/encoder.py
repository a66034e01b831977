from torch import Tensor, nn

from .dropout import Dropout
from .products import Products, WordMap
from .ragged import Indices


class Encoder(nn.Module):
    """A network over token vectors, built for one of two views.

    `forward(x, lengths)` takes (tokens, input_width) and the length of each
    text. It returns (tokens, output_width) when `per_token`, and otherwise
    (texts, output_width). Every text has at least one token.

    To predict faster, a subclass may override `word_maps` and `from_products`.
    """

    # How many times the usual number of tokens it can take at once.
    part_scale = 1

    def __init__(self, *, output_width: int, per_token: bool) -> None:
        super().__init__()
        self.output_width = output_width
        self.per_token = per_token
        self.dropout = Dropout()

    def word_maps(self) -> list[WordMap]:
        """The linear maps through which alone `forward` reads `x`, if there are any."""
        return []

    def gains_from_products(self, lengths: Indices) -> bool:
        return True

    def from_products(
        self, products: list[Products], lengths: Indices, *trees: Indices
    ) -> Tensor:
        """`forward`, from the results of `word_maps` or, with none, from `x`."""
        return self(products[0].rows(), lengths, *trees)


def share(width: int, parts: int) -> list[int]:
    """Split `width` into near-equal parts that add up to it."""
    return [(width + part) // parts for part in reversed(range(parts))]
