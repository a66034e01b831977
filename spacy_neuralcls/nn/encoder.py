from typing import Annotated

from torch import nn

from .dropout import Dropout

# A setting that may be 0. One that is a plain `int` must be 1 or more.
Count = Annotated[int, "0 or more"]


class Encoder(nn.Module):
    """A network over token vectors, that gives token states or text vectors.

    `forward(x, lengths)` takes (tokens, input_width) and the length of each
    text. It returns (tokens, output_width) when `per_token`, and otherwise
    (texts, output_width). Every text has at least one token.

    A subclass takes `input_width`, `per_token` and then a config's settings.
    """

    def __init__(self, *, output_width: int, per_token: bool) -> None:
        super().__init__()
        self.output_width = output_width
        self.per_token = per_token
        self.dropout = Dropout()


def split_width(width: int, parts: int) -> list[int]:
    """Split `width` into near-equal parts that add up to it."""
    return [(width + part) // parts for part in reversed(range(parts))]
