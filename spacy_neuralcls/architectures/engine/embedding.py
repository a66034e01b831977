"""From a trained `Embed` to the engine's embedding."""

from dataclasses import replace
from typing import Any

import numpy as np
from spacy.attrs import LOWER
from spacy.vectors import BaseVectors
from thinc.api import Model, to_numpy
from torch import nn

from ...nn import embed as nn_embed
from ...runtime import parts
from ...runtime.quantize import quantize_table
from ..bridge.shim import torch_shim
from ..embed.layer import check_vectors
from ..embed.own_vectors import is_plain_table, key_rows, reads_vocab_vectors
from ..embed.state import LAYER_NAME, Embedding, OwnVectors
from .weights import Layer, to_array, token_layer

FOLDED_ROWS = 512
SHARED_SIZE = 0.85


def missing_embedding(embed: Model, vectors: BaseVectors) -> str | None:
    """Name what the engine lacks to run this embedding, if anything."""
    if embed.name != LAYER_NAME:
        return f"the embedding {embed.name[:60]}"
    if reads_vocab_vectors(embed) and len(vectors) and not is_plain_table(vectors):
        is_floret = getattr(vectors, "mode", None) == "floret"
        return "floret vectors" if is_floret else "vectors that a spelling cannot find"
    return None


def vocab_vectors(embed: Model, vectors: Any) -> parts.Vectors | None:
    """Give the engine the vocab's table, without copying it."""
    check_vectors(embed, vectors)
    keys, rows = key_rows(vectors)
    if not len(keys):
        return None
    order, table = np.argsort(keys), np.asarray(to_numpy(vectors.data), np.float32)
    length, by_lower = _vector_length(table), vectors.attr == LOWER
    return parts.Vectors(keys[order], rows[order], table, length, True, by_lower)


def float_embedding(
    embed: Model, vectors: parts.Vectors | None
) -> tuple[parts.Embedding, list[Layer]]:
    """Compile an `Embed` in float32, with a layer for any projection."""
    module = torch_shim(embed).module
    if own := Embedding(embed).own_vectors:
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


def int8_embedding(embed: Model) -> parts.Embedding:
    """Compile an `Embed` in int8, with its projection folded into both tables."""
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
    if own := Embedding(embed).own_vectors:
        vectors = unit_vectors(own, for_vectors)
        vectors = replace(vectors, scale=vectors.scale * _vector_length(own["codes"]))
    return _assemble(embed, bias, *quantize_table(_fold(table, for_table)), vectors)


def unprojected_embedding(
    embed: Model, units: parts.Vectors
) -> tuple[parts.Embedding, parts.Matrix]:
    """Compile an `Embed` in int8 over `unit_vectors`, and its projection apart."""
    module, own = torch_shim(embed).module, Embedding(embed).own_vectors
    assert own is not None
    scale = units.scale * _vector_length(units.table)
    vectors = replace(units, scale=scale, by_lower=own["by_lower"])
    bias = np.zeros(module.projection.in_features, np.float32)
    embedding = _assemble(embed, bias, *quantize_table(to_array(module.table)), vectors)
    linear = module.projection
    return embedding, parts.Matrix(to_array(linear.weight), None, to_array(linear.bias))


def is_smaller_unprojected(embed: Model, labels: int) -> bool:
    """Say whether sharing the vectors with the n-gram model makes a much smaller file.

    The alternative, which is a little faster, is a projected copy for each of the two.
    """
    module, own = torch_shim(embed).module, Embedding(embed).own_vectors
    if own is None or not isinstance(module.projection, nn.Linear):
        return False
    (words, width), rows = own["codes"].shape, len(module.table)
    projected = (words + rows) * module.output_width + words * min(labels, width)
    return words * width + module.table.numel() < SHARED_SIZE * projected


def unit_vectors(own: OwnVectors, weights: np.ndarray | None = None) -> parts.Vectors:
    """Bring each vector to length 1, project it by any `weights`, and round it."""
    codes, scale = quantize_table(_fold(own["codes"], weights, to_unit_length=True))
    return parts.Vectors(own["keys"], own["rows"], codes, scale, False, own["by_lower"])


def _fold(
    table: np.ndarray, weights: np.ndarray | None, *, to_unit_length: bool = False
) -> np.ndarray:
    """Project a table in double precision, so that every machine rounds it alike."""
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
        ngram_sizes=[*Embedding(embed).ngram_sizes],
        has_pairs=Embedding(embed).word_pairs,
        vectors=vectors,
    )


def _vector_length(table: np.ndarray) -> float:
    return nn_embed.VECTOR_SCALE * table.shape[1] ** 0.5
