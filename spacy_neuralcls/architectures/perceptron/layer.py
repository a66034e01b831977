"""The perceptron as a thinc model for the stock text classifiers."""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
from spacy.tokens import Doc
from thinc.api import Model
from thinc.types import Floats2d

from ...nn.ragged import Indices
from ..bridge.loading import CheckedModel
from ..caller import is_multi_label
from ..checks import check_fractions
from ..normal_docs import DocReader, is_blank_doc
from ..versions import register
from .features import hashed_ngrams
from .shim import NAME, PerceptronShim

# Saved slots have 32 bits.
MAX_BUCKETS = 2**31
# spaCy hands back `scores - truth`, and 0 for a label that an example leaves open.
# Training scores stay this far from 0 and 1, so that a right answer is not 0 too.
OFFSET = 2**-20


def _build(
    name: str,
    *,
    ngram_size: int = 2,
    char_sizes: list[int] = [4],  # noqa: B006 (`register` copies it)
    buckets: int = 2**22,
    averaged: bool = True,
    normalize: bool = False,
    exclusive_classes: bool | None = None,
) -> Model[list[Doc], Floats2d]:
    """Build a perceptron, which gives each label of a stock textcat a 0 or a 1."""
    multi_label = None if exclusive_classes is None else not exclusive_classes
    if buckets > MAX_BUCKETS:
        raise ValueError(f"{NAME}: buckets must be at most 2**31, but is {buckets}.")
    shim = PerceptronShim(
        ngram_size=ngram_size,
        char_sizes=char_sizes,
        buckets=buckets,
        averaged=averaged,
    )
    return CheckedModel(
        name,
        _forward,
        init=partial(_init, multi_label),
        dims={"nO": None},
        shims=[shim],
        attrs={"dropout_rate": 0.0, "resize_output": _resize, "normalize": normalize},
    )


build_perceptron = register("Perceptron.v1", _build)


def activations(model: Model, docs: list[Doc]) -> np.ndarray:
    """Compute the `w·x + b` that prediction puts through the step: (texts, labels)."""
    shim = _shim(model)
    rows = np.empty((len(docs), shim.perceptron.labels))
    for row, doc in zip(rows, DocReader(model).normal_docs(docs), strict=True):
        x = _features(shim, doc)
        row[:] = shim.perceptron.activations(x, averaged=shim.cfg["averaged"])
    return rows


def _shim(model: Model) -> PerceptronShim:
    return next(shim for shim in model.shims if isinstance(shim, PerceptronShim))


def _init(
    multi_label: bool | None,
    model: Model,
    X: list[Doc] | None = None,
    Y: Floats2d | None = None,
) -> None:
    if Y is not None:
        model.set_dim("nO", Y.shape[1], force=True)
    if X and len(X[0].vocab.vectors):
        warnings.warn(f"{NAME} does not use the pipeline's vectors.", stacklevel=2)
    if X:
        DocReader(model).use_latest_form()
    multi_label = is_multi_label(model, multi_label)
    _shim(model).build(labels=model.get_dim("nO"), multi_label=multi_label)


def _resize(model: Model, labels: int) -> Model:
    model.set_dim("nO", labels, force=True)
    if _shim(model).is_built:
        _shim(model).perceptron.resize(labels)
    return model


def _features(shim: PerceptronShim, doc: Doc, dropout: float = 0.0) -> Indices:
    settings = {name: shim.cfg[name] for name in ("ngram_size", "char_sizes")}
    return hashed_ngrams(doc, buckets=shim.cfg["buckets"], dropout=dropout, **settings)


def _forward(
    model: Model, docs: list[Doc], is_train: bool
) -> tuple[Floats2d, Callable]:
    shim = _shim(model)
    perceptron = shim.perceptron
    scores = np.empty((len(docs), perceptron.labels), dtype=np.float32)
    if not is_train:
        for row, values in zip(scores, activations(model, docs), strict=True):
            row[:] = perceptron.step(values)
        scores[[i for i, doc in enumerate(docs) if is_blank_doc(doc)]] = 0
        return model.ops.xp.asarray(scores), lambda _: []

    check_fractions(NAME, dropout=model.attrs["dropout_rate"])
    docs = DocReader(model).normal_docs(docs)
    texts = [_features(shim, doc, model.attrs["dropout_rate"]) for doc in docs]
    for row, x in zip(scores, texts, strict=True):
        row[:] = perceptron.step(perceptron.activations(x))
    scores = scores.clip(OFFSET, 1 - OFFSET)

    def backprop(d_scores: Floats2d) -> list[Doc]:
        errors = model.ops.to_numpy(d_scores)
        truths = np.where(errors == 0, np.nan, np.round(scores - errors))
        for x, truth in zip(texts, truths, strict=True):
            if (truth >= 0).any() if perceptron.multi_label else (truth == 1).any():
                shim.pending.append((x, truth))
        return []

    return model.ops.xp.asarray(scores), backprop
