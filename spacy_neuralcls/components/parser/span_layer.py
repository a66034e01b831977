"""The loss and the probabilities of either version of the parser's span layer."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from scipy.special import expit, logit, softmax
from thinc.api import Model, torch2xp, xp2torch
from torch.nn import functional as F

from ...architectures.bridge.shim import TorchShim, torch_shim
from ...architectures.engine.weights import to_array, to_matrix
from ...nn.ragged import Indices
from ...nn.span_scorer import WIDTH_STEPS, BracketScorer
from ...runtime.trees.span_scores import Edges, score_spans, span_hidden
from ..losses import cross_entropy
from .labels import MIN_BRACKET_PROBABILITY, UNKNOWN

# Each module's int8 copy, with the revision of the weights that it was made from.
_EDGES: WeakKeyDictionary[Any, tuple[int, Edges]] = WeakKeyDictionary()


def learn_spans(
    layer: Model, x: Any, lengths: Indices, ids: Indices
) -> tuple[Any, Any]:
    """Compute the loss, and its gradient at the states `x`. `ids` are spans' chains."""
    ops, module = layer.ops, torch_shim(layer).module
    if not isinstance(module, BracketScorer):
        logits, backprop = layer.begin_update((x, lengths))
        loss, d_logits = cross_entropy(ops, logits, ids)
        return loss, backprop(d_logits)
    labelled = np.flatnonzero(ids > 0)
    outputs, backprop = layer.begin_update((x, lengths, labelled))
    odds = xp2torch(outputs[: len(ids)])
    is_none, is_known = odds.new_tensor(ids == 0), odds.new_tensor(ids != UNKNOWN)
    d_odds = torch2xp((odds.sigmoid() - is_none) * is_known, ops=ops)
    logits = outputs[len(ids) :].reshape(-1, module.output.out_features - 1)
    loss, d_logits = cross_entropy(ops, logits, ids[labelled] - 1)
    loss += float(((F.softplus(odds) - is_none * odds) * is_known).sum())
    return loss, backprop(ops.xp.concatenate([d_odds, d_logits.ravel()]))


def likely_spans(
    layer: Model, x: Any, lengths: Indices, *, int8: bool = False
) -> tuple[Indices, np.ndarray]:
    """Find the spans that may be worth a bracket, and each chain's probability."""
    ops, shim = layer.ops, torch_shim(layer)
    module, min_odds = shim.module, logit(MIN_BRACKET_PROBABILITY)
    if not isinstance(module, BracketScorer):
        logits = ops.to_numpy(layer.predict((x, lengths)))
        # Skip spans that cannot reach the least probability for a bracket.
        margin = logits[:, 1:].max(axis=1) - logits[:, 0]
        spans = np.flatnonzero(margin > min_odds - np.log(logits.shape[1]))
        return spans, softmax(logits[spans], axis=1)
    if int8:
        edges = _int8_edges(shim).run(x, lengths)
    else:
        edges = ops.to_numpy(shim.infer(layer, module.edge_rows, xp2torch(x), lengths))
    widths, weight, bias = (
        each.detach().cpu().numpy()
        for each in (module.widths, module.output.weight, module.output.bias)
    )
    sizes = widths[WIDTH_STEPS.searchsorted(np.arange(WIDTH_STEPS[-1]) + 1, "right")]
    odds = -(score_spans(edges, sizes, weight[0], lengths) + bias[0])
    spans = np.flatnonzero(odds > min_odds)
    logits = span_hidden(edges, sizes, lengths, spans) @ weight[1:].T + bias[1:]
    is_phrase = expit(odds[spans, None])
    return spans, np.hstack([1 - is_phrase, is_phrase * softmax(logits, axis=1)])


def _int8_edges(shim: TorchShim) -> Edges:
    module = shim.module
    if (cached := _EDGES.get(module)) is None or cached[0] != shim.revision:
        weight, bias = to_array(module.edges.weight), to_array(module.edges.bias)
        edges = Edges(to_matrix(weight, bias, int8=True), to_array(module.outside))
        cached = _EDGES[module] = shim.revision, edges
    return cached[1]
