"""From a trained network's torch modules to the parts that the engine runs.

An encoder joins the engine with one function, and its row in `ENCODERS`.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from spacy.vectors import BaseVectors
from thinc.api import Model
from torch import nn

from ...nn.cnn import CNN
from ...nn.encoder import Encoder
from ...nn.mlp import MLP
from ...nn.rnn import RNN, BiLSTM
from ...nn.window import Window
from ...runtime import parts
from ..bridge.shim import torch_shim
from .embedding import (
    float_embedding,
    int8_embedding,
    missing_embedding,
    unprojected_embedding,
)
from .weights import Layer, to_array, to_matrix, token_layer


class CompiledEncoder(NamedTuple):
    """`layers` run on each token. `head` runs on a text's vector, after pooling."""

    layers: list[Layer]
    head: list[parts.Dense]


def _compile_mlp(module: MLP, settings: dict[str, Any], int8: bool) -> CompiledEncoder:
    activation: Any = settings["activation"] if module.depth else "identity"
    if not module.per_token:
        return CompiledEncoder([], [_dense(each, activation) for each in module.layers])
    layers: list[Layer] = [_convolution([module.window], activation, False, int8)]
    layers += [
        token_layer(to_array(each.weight), to_array(each.bias), activation, int8)
        for each in module.layers
    ]
    return CompiledEncoder(layers, [])


def _compile_cnn(module: CNN, settings: dict[str, Any], int8: bool) -> CompiledEncoder:
    layers: list[Layer] = [
        _convolution([*bank.filters], "relu", depth > 0, int8)
        for depth, bank in enumerate(module.layers)
    ]
    return CompiledEncoder(layers, [])


def _compile_lstm(module: RNN, settings: dict[str, Any], int8: bool) -> CompiledEncoder:
    stacks = [stack for stack in (module.forwards, module.backwards) if stack]
    return CompiledEncoder(
        [_lstm(each, int8) for each in zip(*stacks, strict=True)], []
    )


# Each function takes the module, its keyword arguments, and whether to use int8.
ENCODERS: dict[
    type[Encoder], Callable[[Any, dict[str, Any], bool], CompiledEncoder]
] = {
    MLP: _compile_mlp,
    CNN: _compile_cnn,
    BiLSTM: _compile_lstm,
    RNN: _compile_lstm,
}


def missing_part(embed: Model, encode: Model, vectors: BaseVectors) -> str | None:
    """Name what the engine lacks to run a `Classifier` or a `Tok2Vec`, if anything."""
    shim = torch_shim(encode)
    if shim.module_class not in ENCODERS:
        return f"the encoder {shim.module_class.__name__}"
    if shim.module_class is RNN and shim.cfg["cell"] != "lstm":
        return f"the {shim.cfg['cell']} cell"
    pooling = shim.cfg.get("pooling", "mean")
    if not shim.module.per_token and pooling not in ("max", "mean"):
        return f"{pooling} pooling"
    return missing_embedding(embed, vectors)


def compile_network(
    embed: Model,
    encode: Model,
    output: Model,
    vectors: parts.Vectors | None,
    *,
    int8: bool,
    shared: parts.Vectors | None = None,
) -> parts.Network:
    """Compile a network that has no `missing_part`.

    `vectors` are the vocab's. `shared` are the n-gram model's, for an int8 network to
    read in place of a projected copy.
    """
    shim = torch_shim(encode)
    compile_encoder = partial(ENCODERS[type(shim.module)], shim.module, shim.cfg)
    encoder = compile_encoder(int8)
    if shared:
        embedding, projection = unprojected_embedding(embed, shared)
        in_floats = compile_encoder(False).layers
        layers = _merge_projection(projection, in_floats, encoder.layers)
    elif int8:
        embedding, layers = int8_embedding(embed), encoder.layers
    else:
        embedding, layers = float_embedding(embed, vectors)
        layers += encoder.layers
    if shim.module.per_token:
        return parts.Network(embedding, layers, None, [])
    head = [*encoder.head, _dense(torch_shim(output).module.linear, "identity")]
    return parts.Network(embedding, layers, shim.module.pool.mode, head)


def _merge_projection(
    projection: parts.Matrix, in_floats: list[Layer], in_int8: list[Layer]
) -> list[Layer]:
    """Merge the projection, which is linear, into the first layer's matrix."""
    if not in_int8:
        return [token_layer(projection.weights, projection.bias, int8=True)]
    first = in_floats[0].input
    # In double precision, so that every machine rounds the result alike.
    weights = first.weights.astype(np.float64)
    bias = (weights @ projection.bias + first.bias).astype(np.float32)
    merged = to_matrix(weights @ projection.weights, bias, int8=True)
    return [replace(in_int8[0], input=merged), *in_int8[1:]]


def _lstm(directions: tuple[Any, ...], int8: bool) -> parts.LSTM:
    weights = np.concatenate([to_array(each.weight_ih_l0) for each in directions])
    biases = [to_array(each.bias_ih_l0 + each.bias_hh_l0) for each in directions]
    recurrent = [
        to_matrix(to_array(each.weight_hh_l0), None, int8) for each in directions
    ]
    return parts.LSTM(to_matrix(weights, np.concatenate(biases), int8), recurrent)


def _convolution(
    windows: list[Window], activation: parts.Activation, is_residual: bool, int8: bool
) -> parts.Convolution:
    weights = np.concatenate([to_array(each.weight.flatten(0, 1)) for each in windows])
    return parts.Convolution(
        input=to_matrix(weights, None, int8),
        sizes=[each.weight.shape[0] for each in windows],
        counts=[each.weight.shape[1] for each in windows],
        bias=np.concatenate([to_array(each.bias) for each in windows]),
        activation=activation,
        is_residual=is_residual,
    )


def _dense(linear: nn.Linear, activation: parts.Activation) -> parts.Dense:
    """Compile a layer in float32, which costs little since it runs once a text."""
    matrix = to_matrix(to_array(linear.weight), to_array(linear.bias), int8=False)
    return parts.Dense(matrix, activation)
