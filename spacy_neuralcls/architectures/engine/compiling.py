"""From a trained network's torch modules to the parts that the engine runs."""

from typing import Any

import numpy as np
from spacy.attrs import LOWER
from spacy.vectors import BaseVectors
from thinc.api import Model, to_numpy
from torch import Tensor, nn

from ...nn import embed as nn_embed
from ...nn.cnn import CNN
from ...nn.mlp import MLP
from ...nn.rnn import RNN
from ...nn.window import Window
from ...runtime import parts
from ...runtime.quantize import quantize_matrix, quantize_table
from ..bridge.shim import TorchShim, torch_shim
from ..bridge.updates import DIVERGED
from ..embed.layer import check_vectors
from ..embed.own_vectors import is_plain_table, key_rows, reads_vocab_vectors

# No weight of a sound network comes near this, and a product of two stays finite.
MAX_WEIGHT = 1e12
FOLDED_ROWS = 512

Layer = parts.Convolution | parts.LSTM


def missing_part(embed: Model, encode: Model, vectors: BaseVectors) -> str | None:
    """What the engine lacks to run a `Classifier` or a `Tok2Vec`, if anything."""
    shim = torch_shim(encode)
    if not issubclass(shim.module_class, MLP | CNN | RNN):
        return f"the encoder {shim.module_class.__name__}"
    if shim.cfg.get("cell", "lstm") != "lstm":
        return f"the {shim.cfg['cell']} cell"
    pooling = shim.cfg.get("pooling", "mean")
    if not shim.module.per_token and pooling not in ("max", "mean"):
        return f"{pooling} pooling"
    return missing_embedding(embed, vectors)


def missing_embedding(embed: Model, vectors: BaseVectors) -> str | None:
    own = next((each for each in embed.shims if isinstance(each, TorchShim)), None)
    if own is None or own.module_class is not nn_embed.Embed:
        return f"the embedding {embed.name[:60]}"
    if reads_vocab_vectors(embed) and len(vectors) and not is_plain_table(vectors):
        is_floret = getattr(vectors, "mode", None) == "floret"
        return "floret vectors" if is_floret else "vectors that a spelling cannot find"
    return None


def vocab_vectors(embed: Model, vectors: Any) -> parts.Vectors | None:
    """The vocab's table, which is not copied."""
    check_vectors(embed, vectors)
    keys, rows = key_rows(vectors)
    if not len(keys):
        return None
    order, table = np.argsort(keys), np.asarray(to_numpy(vectors.data), np.float32)
    length, by_lower = _vector_length(table), vectors.attr == LOWER
    return parts.Vectors(keys[order], rows[order], table, length, True, by_lower)


def compile_network(
    embed: Model,
    encode: Model,
    output: Model,
    vectors: parts.Vectors | None,
    *,
    int8: bool,
) -> parts.Network:
    """Needs no `missing_part`, and the vocab's vectors if it reads any."""
    module, settings = torch_shim(encode).module, torch_shim(encode).cfg
    embedding, layers = (
        (_folded_embedding(embed), []) if int8 else float_embedding(embed, vectors)
    )
    head = []
    if isinstance(module, RNN):
        stacks = [stack for stack in (module.forwards, module.backwards) if stack]
        layers += [_lstm(each, int8) for each in zip(*stacks, strict=True)]
    elif isinstance(module, CNN):
        for depth, bank in enumerate(module.layers):
            layers.append(_convolution([*bank.filters], "relu", depth > 0, int8))
    elif module.per_token:
        activation: Any = settings["activation"] if module.depth else "identity"
        layers.append(_convolution([module.window], activation, False, int8))
        layers += [
            token_layer(to_array(each.weight), to_array(each.bias), activation, int8)
            for each in module.layers
        ]
    else:
        head = [_dense(each, settings["activation"]) for each in module.layers]
    if module.per_token:
        return parts.Network(embedding, layers, None, [])
    head.append(_dense(torch_shim(output).module.linear, "identity"))
    return parts.Network(embedding, layers, module.pool.mode, head)


def float_embedding(
    embed: Model, vectors: parts.Vectors | None
) -> tuple[parts.Embedding, list[Layer]]:
    """With a layer for its projection, if it has one."""
    module = torch_shim(embed).module
    if own := embed.attrs.get("own_vectors"):
        table = own["codes"].astype(np.float32)
        vectors = parts.Vectors(
            own["keys"],
            own["rows"],
            table,
            _vector_length(table),
            True,
            own["by_lower"],
        )
    table = module.table.detach().cpu().numpy()
    bias = np.zeros(module.vector_width + table.shape[1], np.float32)
    layers: list[Layer] = []
    if isinstance(linear := module.projection, nn.Linear):
        layers.append(token_layer(to_array(linear.weight), to_array(linear.bias)))
    return _assemble(embed, bias, table, 1.0, vectors), layers


def _folded_embedding(embed: Model) -> parts.Embedding:
    """In int8, with the projection already applied to the vectors and the table."""
    module = torch_shim(embed).module
    table, split = to_array(module.table), module.vector_width
    bias = np.zeros(module.output_width, np.float32)
    for_vectors = for_table = None
    if isinstance(module.projection, nn.Linear):
        weights, bias = (
            to_array(module.projection.weight),
            to_array(module.projection.bias),
        )
        for_vectors, for_table = np.split(weights.T, [split])
    vectors = None
    if own := embed.attrs["own_vectors"]:
        units = _fold(own["codes"], for_vectors, to_unit_length=True)
        codes, scale = quantize_table(units)
        scale *= _vector_length(own["codes"])
        vectors = parts.Vectors(
            own["keys"], own["rows"], codes, scale, False, own["by_lower"]
        )
    return _assemble(embed, bias, *quantize_table(_fold(table, for_table)), vectors)


def _fold(
    table: np.ndarray, weights: np.ndarray | None, *, to_unit_length: bool = False
) -> np.ndarray:
    """In double precision, so that every machine rounds the result alike."""
    width = table.shape[1] if weights is None else weights.shape[1]
    folded = np.empty((len(table), width))
    for start in range(0, len(table), FOLDED_ROWS):
        rows = table[start : start + FOLDED_ROWS].astype(np.float64)
        part = folded[start : start + FOLDED_ROWS]
        part[:] = rows if weights is None else rows @ weights
        if to_unit_length:
            part /= np.maximum(np.einsum("ij,ij->i", rows, rows), 1)[:, None] ** 0.5
    return folded


def _assemble(
    embed: Model,
    bias: np.ndarray,
    table: np.ndarray,
    scale: float,
    vectors: parts.Vectors | None,
) -> parts.Embedding:
    weights = nn_embed.WORD_WEIGHT, 1, nn_embed.FORM_WEIGHT, nn_embed.PAIR_WEIGHT
    return parts.Embedding(
        bias=bias,
        table=table,
        bag_weights=(scale * np.array(weights)).astype(np.float32),
        ngram_sizes=[*embed.attrs["ngram_sizes"]],
        has_pairs=embed.attrs["word_pairs"],
        vectors=vectors,
    )


def _vector_length(table: np.ndarray) -> float:
    return nn_embed.VECTOR_SCALE * table.shape[1] ** 0.5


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


def token_layer(
    weights: np.ndarray,
    bias: np.ndarray,
    activation: parts.Activation = "identity",
    int8: bool = False,
) -> parts.Convolution:
    matrix = to_matrix(weights, None, int8)
    return parts.Convolution(matrix, [1], [len(bias)], bias, activation, False)


def _dense(linear: nn.Linear, activation: parts.Activation) -> parts.Dense:
    """In float32, which costs little because it runs once for each text."""
    matrix = to_matrix(to_array(linear.weight), to_array(linear.bias), int8=False)
    return parts.Dense(matrix, activation)


def to_matrix(weights: np.ndarray, bias: np.ndarray | None, int8: bool) -> parts.Matrix:
    bias = np.zeros(len(weights), np.float32) if bias is None else bias
    if not int8:
        return parts.Matrix(weights, None, bias)
    codes, scales = quantize_matrix(weights)
    return parts.Matrix(codes, scales.ravel(), bias)


def to_array(weights: Tensor) -> np.ndarray:
    array = weights.detach().cpu().numpy().copy()
    # The kernels' saturating steps could hide this.
    if not np.abs(array).max() < MAX_WEIGHT:
        raise ValueError(DIVERGED.format(what="next output of the network"))
    return array
