"""Weighing a text's tokens, for each kind of classifier."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from spacy.pipeline import MultiLabel_TextCategorizer
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..architectures.classifier import NAMES as CLASSIFIERS
from ..architectures.classifier import Classifier
from ..architectures.excerpts import tree_keys
from ..architectures.perceptron import layer as perceptron
from ..components.textcat.attribution import attribute
from ..components.textcat.pipe import NeuralTextcat
from ..components.tokenizer import make_doc
from ..runtime.readout import log_odds
from .model import Weight


def weigh_spans(
    text: str,
    spans: list[tuple[int, int]],
    odds: Callable[[list[str], list[list[str]]], np.ndarray],
) -> list[Weight]:
    """Weigh the engine's tokens. `odds` is given some texts, and their words."""

    def score(docs: list[Doc]) -> np.ndarray:
        return odds([doc.text for doc in docs], [[x.text for x in doc] for doc in docs])

    doc = make_doc(Vocab(), text, spans)
    return _with_tokens(doc, attribute(doc, score, []))


def weigh_doc(pipe: Any, doc: Doc, label: str) -> list[Weight]:
    """Weigh the tokens of a Doc that the classifier `pipe` has processed."""
    if isinstance(pipe, NeuralTextcat):
        return _with_tokens(doc, pipe.explain(doc, label))
    odds = partial(_stock_log_odds, pipe, pipe.labels.index(label))
    return _with_tokens(doc, attribute(doc, odds, tree_keys(pipe.model)))


def _with_tokens(doc: Doc, weights: list[float]) -> list[Weight]:
    pairs = zip(doc, weights, strict=True)
    return [Weight(token.text, token.whitespace_, weight) for token, weight in pairs]


def _stock_log_odds(pipe: Any, column: int, docs: list[Doc]) -> np.ndarray:
    """Return a label's log-odds under `textcat` or `textcat_multilabel`."""
    network, exclusive = pipe.model, not isinstance(pipe, MultiLabel_TextCategorizer)
    if network.name == perceptron.NAME:
        # Its scores are 0 or 1, which have no odds, so this is the label's lead.
        values = perceptron.activations(network, docs)
        rival = np.delete(values, column, axis=1).max(axis=1) if exclusive else 0
        return values[:, column] - rival
    if network.name in CLASSIFIERS:
        # These have logits even for a text without words, whose scores are all 0.
        logits = network.ops.to_numpy(Classifier(network).predict_logits(docs)[0])
        return log_odds("textcat" if exclusive else "multilabel", logits, column)
    scores, limits = network.ops.to_numpy(pipe.predict(docs)), np.finfo(np.float32)
    own = np.maximum(scores[:, column], limits.tiny)
    if not exclusive:
        return np.log(own) - np.log(np.maximum(1 - own, limits.epsneg))
    # Unlike 1 - own, the others' sum keeps its digits when the model is sure.
    others = np.delete(scores, column, axis=1).sum(axis=1)
    return np.log(own) - np.log(np.maximum(others, limits.tiny))
