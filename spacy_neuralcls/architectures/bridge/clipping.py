"""Clipping by the norm of all of a network's gradients."""

from collections.abc import Iterator

import torch
from thinc.api import Model, Optimizer, Shim
from thinc.util import xp2torch

from ..caller import real_optimizer
from .shim import TorchShim
from .updates import DIVERGED, clip


def clip_next_update(model: Model) -> None:
    """This must come before each training pass of a model with a `GradientClip`."""
    shim = next(shim for shim in model.shims if isinstance(shim, GradientClip))
    shim.network = model


class GradientClip(Shim):
    """Clips the norm over all of a network's gradients, torch's and thinc's.

    thinc clips each tensor alone. It does update a model's own shims before its
    layers, even inside another model, so this one sees every gradient first.
    """

    def __init__(self) -> None:
        super().__init__(None)
        # Set by each training pass, since a copy of the shim cannot know its model.
        self.network: Model | None = None

    def finish_update(self, optimizer: Optimizer) -> None:
        network, self.network = self.network, None
        gradients = [] if network is None else list(_gradients(network))
        norm = torch.nn.utils.get_total_norm(gradients)
        if norm.device.type == "cpu" and not norm.isfinite():
            raise ValueError(DIVERGED.format(what="gradient"))
        if limit := real_optimizer(optimizer).grad_clip:
            clip(gradients, norm, limit)

    def to_device(self, device_type: str, device_id: int) -> None:
        """There are no weights to move."""

    def to_bytes(self) -> bytes:
        return b""

    def from_bytes(self, data: bytes) -> "GradientClip":
        return self


def _gradients(model: Model) -> Iterator[torch.Tensor]:
    for node in model.walk():
        for name in node.grad_names:
            yield xp2torch(node.get_grad(name))
        for shim in node.shims:
            if isinstance(shim, TorchShim):
                yield from shim.gradients()
