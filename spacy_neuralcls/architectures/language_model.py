"""The network of `neural_lm`. It sees words only as numbers."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
import torch
from thinc.api import Model
from thinc.types import Floats2d
from thinc.util import xp2torch

from ..nn.language_model import LanguageModel
from ..nn.ragged import Indices
from .bridge.clipping import GradientClip, clip_next_update
from .bridge.shim import TorchShim, torch_shim
from .versions import module_settings, register

INITIAL_STD = 0.05
# The root mean square of the entries that come from pretrained vectors.
PRETRAINED_STD = 0.2


def _build(name: str, **settings: Any) -> Model[Indices, Floats2d]:
    """Build a layer that gives the negative log probability of a window's last word."""
    shim = TorchShim(LanguageModel, **settings)
    return Model(
        name,
        _forward,
        params={"E": None},
        shims=[GradientClip(), shim],
        attrs={"dropout_rate": 0.0},
    )


build_language_model = register(
    "LanguageModel.v1", _build, settings=module_settings(LanguageModel)
)
NAME = build_language_model.__name__


def initialize_language_model(
    model: Model, counts: Indices, vectors: np.ndarray | None = None
) -> None:
    """Create the weights, from each word's count and its vector, or zeros for none."""
    shim = torch_shim(model)
    shim.build(words=len(counts))
    shim.module.start_from_counts(counts)
    table = torch.randn(len(counts), shim.cfg["embed_width"]) * INITIAL_STD
    if vectors is not None:
        found = torch.as_tensor(vectors.any(axis=1))
        reduced = _principal_components(torch.as_tensor(vectors)[found], table.shape[1])
        table[found, : reduced.shape[1]] += PRETRAINED_STD * reduced
    model.set_param("E", model.ops.xp.asarray(table.numpy()))


def next_word_probabilities(model: Model, context: Indices) -> np.ndarray:
    """Predict the probability of every word after one context."""
    module = torch_shim(model).module
    table = xp2torch(model.get_param("E"), device=module.word_bias.device)
    with torch.no_grad():
        return module.probabilities(table, context[None])[0].cpu().numpy()


def _principal_components(vectors: torch.Tensor, width: int) -> torch.Tensor:
    """Reduce vectors to at most `width` columns, with a root mean square of 1."""
    unit = torch.nn.functional.normalize(vectors, dim=1)
    left, strengths, _ = torch.linalg.svd(unit - unit.mean(0), full_matrices=False)
    reduced = (left * strengths)[:, :width]
    return reduced / reduced.square().mean().sqrt().clamp(min=1e-6)


def _forward(
    model: Model, windows: Indices, is_train: bool
) -> tuple[Floats2d, Callable]:
    if isinstance(windows, list):
        # `spacy debug model` gives Docs to every model.
        make, size = model.attrs["make_windows"], torch_shim(model).cfg["context_size"]
        windows = np.concatenate([make(doc, size) for doc in windows])
    if is_train:
        clip_next_update(model)
    shim, table = torch_shim(model), cast(Floats2d, model.get_param("E"))
    losses, backprop_table = shim.run(model, table, windows, is_train=is_train)

    def backprop(d_losses: Floats2d) -> Indices:
        model.inc_grad("E", backprop_table(d_losses))
        return np.zeros_like(windows)

    return losses, backprop
