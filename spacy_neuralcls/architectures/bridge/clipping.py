"""Clipping by the norm of all of a network's gradients."""

from collections.abc import Iterator

import torch
from thinc.api import Model, Optimizer, Shim
from thinc.util import xp2torch

from .shim import TorchShim
from .updates import DIVERGED


def clip_next_update(model: Model) -> None:
    """Tell the model's `GradientClip` that a training pass begins."""
    shim = next(shim for shim in model.shims if isinstance(shim, GradientClip))
    shim.network = model


class GradientClip(Shim):
    """Clips the norm over all of a network's gradients, torch's and thinc's.

    thinc clips each tensor alone. It does update a model's own shims before its
    layers, even inside another model, so this one sees every gradient first. It
    also stops an update that a layer refuses, before any weight has changed.
    """

    def __init__(self) -> None:
        super().__init__(None)
        # Set by each training pass, since a copy of the shim cannot know its model.
        self.network: Model | None = None

    def finish_update(self, optimizer: Optimizer) -> None:
        network, self.network = self.network, None
        if network is None:
            return
        gradients = list(_gradients(network))
        for shim in _torch_shims(network):
            refusal, shim.refusal = shim.refusal, None
            if refusal:
                for gradient in gradients:
                    gradient.zero_()
                raise ValueError(refusal)
        norm = torch.nn.utils.get_total_norm(gradients)
        if norm.device.type == "cpu" and not norm.isfinite():
            raise ValueError(DIVERGED.format(what="gradient"))
        # The stand-in of `nlp.rehearse` has no limit, and its optimizer clips later.
        limit = getattr(optimizer, "grad_clip", 0)
        if limit and (not norm.is_cpu or norm > limit):
            scale = (limit / norm).clamp(max=1)
            for gradient in gradients:
                gradient.mul_(scale)

    def to_device(self, device_type: str, device_id: int) -> None:
        """Do nothing, as there are no weights to move."""

    def to_bytes(self) -> bytes:
        return b""

    def from_bytes(self, data: bytes) -> "GradientClip":
        return self


def _gradients(model: Model) -> Iterator[torch.Tensor]:
    for node in model.walk():
        for name in node.grad_names:
            yield xp2torch(node.get_grad(name))
    for shim in _torch_shims(model):
        yield from shim.gradients()


def _torch_shims(model: Model) -> Iterator[TorchShim]:
    for node in model.walk():
        yield from (shim for shim in node.shims if isinstance(shim, TorchShim))
