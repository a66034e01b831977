import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .dropout import Dropout
from .encoder import Encoder
from .pooling import Pool, Pooling
from .ragged import Indices, starts, take

# Saved weights depend on these: a change needs a new version.
# A head's pairs of units turn by between 1 and 1 / ROTARY_BASE radians a token.
ROTARY_BASE = 100.0
FEED_FORWARD_FACTOR = 2

# Smaller blocks of queries would spend their time in the kernel's overhead.
MIN_BLOCK = 16


class Transformer(Encoder):
    """Self-attention and feed-forward blocks (Vaswani et al. 2017).

    Each sublayer normalises its input and is residual. Positions are rotary (Su
    et al. 2021). A token attends to those within `window_size` of it, so time and
    memory are linear in the length of a text.
    """

    def __init__(
        self,
        *,
        input_width: int,
        per_token: bool,
        width: int,
        depth: int = 1,
        heads: int = 4,
        window_size: int = 64,
        pooling: Pooling = "attention",
    ) -> None:
        super().__init__(output_width=width, per_token=per_token)
        self.window_size = window_size
        self.head_width = width // heads
        self.input = nn.Linear(input_width, width)
        self.input.bias.data.zero_()
        self.blocks = nn.ModuleList(
            Block(width=width, heads=heads) for _ in range(depth)
        )
        self.norm = nn.LayerNorm(width)
        if not per_token:
            self.pool = Pool(width=width, mode=pooling)

    def forward(self, x: Tensor, lengths: Indices) -> Tensor:
        x = self.input(self.dropout(x))
        band = _Band(lengths, self.window_size, like=x)
        turns = _turns(lengths, self.head_width, like=x)
        for block in self.blocks:
            x = block(x, band, turns)
        x = self.norm(x)
        return self.dropout(x if self.per_token else self.pool(x, lengths))


class Block(nn.Module):
    def __init__(self, *, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.attention_norm = nn.LayerNorm(width)
        # Rows: the queries of every head, then their keys, then their values.
        self.projections = nn.Linear(width, 3 * width)
        self.mix = nn.Linear(width, width)
        self.feed_norm = nn.LayerNorm(width)
        self.expand = nn.Linear(width, FEED_FORWARD_FACTOR * width)
        self.contract = nn.Linear(FEED_FORWARD_FACTOR * width, width)
        self.dropout = Dropout()
        # A block starts near the identity, or it would drown the small embeddings.
        for layer in (self.mix, self.contract):
            layer.weight.data *= 0.1
            layer.bias.data.zero_()

    def forward(self, x: Tensor, band: "_Band", turns: Tensor) -> Tensor:
        """(tokens, width) -> (tokens, width)"""
        projected = self.projections(self.attention_norm(x))
        queries, keys, values = projected.view(len(x), 3, self.heads, -1).unbind(1)
        attended = band.attend(_rotate(queries, turns), _rotate(keys, turns), values)
        x = x + self.dropout(self.mix(attended))
        return x + self.dropout(self.contract(self.expand(self.feed_norm(x)).relu()))


class _Band:
    """Attention between nearby tokens of one text, over the flat batch.

    The batch is cut into equal blocks of queries, whatever texts they fall in.
    Each block gets the keys that any of its queries can reach, and a mask
    leaves each query its own. So no text is padded to the length of another.
    """

    def __init__(self, lengths: Indices, window_size: int, *, like: Tensor) -> None:
        count = int(lengths.sum())
        reach = min(window_size, int(lengths.max()) - 1)
        size = min(max(reach, MIN_BLOCK), count)
        corners = np.arange(0, count, size)[:, None]
        self.queries = np.minimum(corners + np.arange(size), count - 1)
        span = min(size + 2 * reach, count)
        self.keys = np.clip(corners - reach, 0, count - span) + np.arange(span)
        first = np.repeat(starts(lengths), lengths)[self.queries]
        last = np.repeat(np.cumsum(lengths) - 1, lengths)[self.queries]
        low = np.maximum(first, self.queries - reach)[:, :, None]
        high = np.minimum(last, self.queries + reach)[:, :, None]
        keys = self.keys[:, None]
        hidden = torch.as_tensor((keys < low) | (high < keys), device=like.device)
        # Given booleans, the kernel would make and keep this anew in each layer.
        self.mask = like.new_zeros(hidden.shape).masked_fill_(hidden, -torch.inf)

    def attend(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """Three of (tokens, heads, head_width) -> (tokens, width)"""

        def blocks(rows: Tensor, index: Indices) -> Tensor:
            return take(rows, index.ravel()).unflatten(0, index.shape).transpose(1, 2)

        attended = F.scaled_dot_product_attention(
            blocks(queries, self.queries),
            blocks(keys, self.keys),
            blocks(values, self.keys),
            attn_mask=self.mask[:, None],
        )
        return attended.transpose(1, 2).reshape(self.queries.size, -1)[: len(queries)]


def _turns(lengths: Indices, head_width: int, *, like: Tensor) -> Tensor:
    """Make each token's rotations, as complex numbers: (tokens, 1, head_width / 2)."""
    speeds = ROTARY_BASE ** -(np.arange(0, head_width, 2) / head_width)
    # Single precision cannot hold the angles far into a long text.
    table = np.exp(1j * np.arange(lengths.max())[:, None, None] * speeds)
    dtype = torch.promote_types(like.dtype, torch.float32).to_complex()
    turns = torch.as_tensor(table, dtype=dtype, device=like.device)
    return take(turns, np.arange(lengths.sum()) - np.repeat(starts(lengths), lengths))


def _rotate(x: Tensor, turns: Tensor) -> Tensor:
    # Complex numbers of half precision have no gradient.
    pairs = torch.view_as_complex(x.to(turns.dtype.to_real()).unflatten(2, (-1, 2)))
    return torch.view_as_real(pairs * turns).flatten(2)
