"""Reading the gradients of thinc and torch layers, without changing them."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from thinc.api import Model, PyTorchShim
from thinc.util import xp2torch
from torch import Tensor, nn

from ...nn.encoder import Encoder
from ...nn.ragged import Indices
from .shim import TorchShim

# Tokens are told apart up to this far from the end of their text.
MAX_DISTANCE = 100

# Gives the norm of a layer's pending gradient, or None if it has none.
Probe = Callable[[], float | None]


def layer_probes(model: Model) -> dict[str, Probe]:
    """Make a probe for each layer that has weights, in the order of the model."""
    probes: dict[str, Probe] = {}
    for name, probe in _layers(model):
        unique, count = name, 1
        while unique in probes:
            count += 1
            unique = f"{name} #{count}"
        probes[unique] = probe
    return probes


class BackwardHook:
    """Calls `callback` after each backward pass of a thinc model, until closed."""

    def __init__(self, model: Model, callback: Callable[[], None]) -> None:
        self._model, self._callback = model, callback
        # thinc has a public way to replace a forward function, but none to read it.
        self._forward = model._func
        model.replace_callbacks(self._watch, init=model.init)

    def close(self) -> None:
        self._model.replace_callbacks(self._forward, init=self._model.init)

    def _watch(self, model: Model, inputs: Any, is_train: bool) -> tuple[Any, Callable]:
        outputs, backprop = self._forward(model, inputs, is_train=is_train)

        def backprop_and_call(d_outputs: Any) -> Any:
            d_inputs = backprop(d_outputs)
            self._callback()
            return d_inputs

        return outputs, backprop_and_call


class TokenProbe:
    """Sums the gradient norms of an encoder's input tokens, by distance from the end.

    A layer's norm adds up all positions, so it hides what is lost over time.
    """

    def __init__(self, encoder: Encoder) -> None:
        self._totals = np.zeros((2, MAX_DISTANCE))
        self._hook = encoder.register_forward_pre_hook(self._watch)

    def take(self) -> np.ndarray:
        """Return the sums and token counts since the last call: (2, distances)."""
        totals, self._totals = self._totals, np.zeros_like(self._totals)
        return totals

    def close(self) -> None:
        self._hook.remove()

    def _watch(self, encoder: nn.Module, inputs: tuple[Any, ...]) -> None:
        x, lengths = inputs[:2]
        if x.requires_grad:
            x.register_hook(partial(self._add, lengths))

    def _add(self, lengths: Indices, d_x: Tensor) -> None:
        norms = torch.linalg.vector_norm(d_x, dim=1, dtype=torch.float64).cpu().numpy()
        distances = np.repeat(np.cumsum(lengths), lengths) - 1 - np.arange(len(norms))
        for totals, weights in zip(self._totals, (norms, None), strict=True):
            totals += np.bincount(distances, weights, MAX_DISTANCE)[:MAX_DISTANCE]


def token_probe(model: Model) -> TokenProbe | None:
    """Probe the encoder of whole texts, if any. A tagger has a loss at each token."""
    for node in model.walk():
        for module in _modules(node):
            if isinstance(module, Encoder) and not module.per_token:
                return TokenProbe(module)
    return None


def _layers(model: Model) -> Iterator[tuple[str, Probe]]:
    for node in model.walk(order="dfs_post"):
        name = node.name.removeprefix("spacy_neuralcls.")
        if node.param_names:
            yield name, partial(_thinc_norm, node)
        for module in _modules(node):
            for path, layer in module.named_modules(prefix=name):
                if params := list(layer.parameters(recurse=False)):
                    yield path, partial(_torch_norm, params)


def _modules(node: Model) -> Iterator[nn.Module]:
    for shim in node.shims:
        if isinstance(shim, TorchShim):
            yield shim.module
        elif isinstance(shim, PyTorchShim):
            # thinc has no public way to the module that it wraps.
            yield shim._model


def _thinc_norm(node: Model) -> float | None:
    return _norm([xp2torch(node.get_grad(name)) for name in node.grad_names])


def _torch_norm(params: Sequence[nn.Parameter]) -> float | None:
    gradients = [param.grad for param in params if param.grad is not None]
    return _norm([g.coalesce().values() if g.is_sparse else g for g in gradients])


def _norm(gradients: Sequence[Tensor]) -> float | None:
    # In float32, the squares of the very gradients in question would overflow or be 0.
    norms = [float(torch.linalg.vector_norm(g, dtype=torch.float64)) for g in gradients]
    return math.hypot(*norms) if norms else None
