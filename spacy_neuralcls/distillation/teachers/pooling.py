"""The ways in which sentence-transformers makes one vector of a text's states.

Each takes states of (texts, pieces, width), and a mask of (texts, pieces, 1) that is 0
for the padding on the right.
"""

import torch
from torch import Tensor


def _first(states: Tensor, mask: Tensor) -> Tensor:
    return states[:, 0]


def _last(states: Tensor, mask: Tensor) -> Tensor:
    return states[torch.arange(len(states)), mask.sum((1, 2)) - 1]


def _max(states: Tensor, mask: Tensor) -> Tensor:
    return states.masked_fill(mask == 0, -torch.inf).amax(1).nan_to_num(neginf=0)


def _mean(states: Tensor, mask: Tensor) -> Tensor:
    return (states * mask).sum(1) / mask.sum(1).clamp(min=1)


def _sum_over_root(states: Tensor, mask: Tensor) -> Tensor:
    return _mean(states, mask) * mask.sum(1).sqrt()


def _mean_by_position(states: Tensor, mask: Tensor) -> Tensor:
    return _mean(states, mask.cumsum(1) * mask)


# Each mode's flag in a config, and its function. Several are joined in this order.
POOLINGS = {
    "cls": ("pooling_mode_cls_token", _first),
    "max": ("pooling_mode_max_tokens", _max),
    "mean": ("pooling_mode_mean_tokens", _mean),
    "mean_sqrt_len_tokens": ("pooling_mode_mean_sqrt_len_tokens", _sum_over_root),
    "weightedmean": ("pooling_mode_weightedmean_tokens", _mean_by_position),
    "lasttoken": ("pooling_mode_lasttoken", _last),
}


def pool(states: Tensor, mask: Tensor, modes: list[str]) -> Tensor:
    """Join each text's vectors, one for each of `modes`."""
    return torch.cat([POOLINGS[mode][1](states, mask) for mode in modes], dim=1)
