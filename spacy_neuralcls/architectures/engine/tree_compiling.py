"""From a trained TreeLSTM's torch modules to the engine's."""

import numpy as np
from spacy.vectors import BaseVectors
from thinc.api import Model

from ...nn.treelstm import TreeLSTM
from ...runtime import parts
from ...runtime.engine import Engine
from ...runtime.native.packing import pad
from ...runtime.trees import treelstm
from ..bridge.shim import torch_shim
from ..encoders.layer import Encoding
from .compiling import ENCODERS
from .embedding import float_embedding, missing_embedding
from .token_rules import symbols
from .weights import to_array, to_matrix, token_layer


def has_tree_engine(embed: Model, encode: Model, vectors: BaseVectors) -> bool:
    shim = torch_shim(encode)
    return (
        shim.module_class is TreeLSTM
        and not shim.module.per_token
        and shim.module.pooling != "attention"
        and not missing_embedding(embed, vectors)
    )


def compile_treelstm(
    embed: Model, encode: Model, vectors: parts.Vectors | None
) -> treelstm.TreeLSTM:
    """Compile a TreeLSTM. Its leaves, and any BiLSTM under them, stay in float32."""
    module, width = torch_shim(encode).module, torch_shim(encode).cfg["width"]

    def padded(array: np.ndarray) -> np.ndarray:
        gates = np.split(array, len(array) // width)
        return np.concatenate([pad(gate, treelstm.WIDTH_MULTIPLE) for gate in gates])

    embedding, layers = float_embedding(embed, vectors)
    if context := module.context:
        layers += ENCODERS[type(context)](context, {}, False).layers
    weights, bias = (
        padded(to_array(x)) for x in (module.leaf.weight, module.leaf.bias)
    )
    network = parts.Network(embedding, [*layers, token_layer(weights, bias)], None, [])
    linear = module.up.linear
    weights = padded(padded(to_array(linear.weight)).T).T
    cell = to_matrix(weights, padded(to_array(linear.bias)), Encoding(encode).int8)
    leaves = Engine(None, symbols(), network)
    return treelstm.TreeLSTM(leaves, cell, module.pooling, width)
