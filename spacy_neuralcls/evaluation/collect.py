"""Running a model over a dataset, and keeping only what scoring needs."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import minibatch
from tqdm import tqdm

from ..components.gold import is_complete, with_features
from ..components.parser.pipe import ConstituencyParser
from ..components.scores import append_none
from ..components.textcat.pipe import NeuralTextcat
from ..components.tree_builder import TreeBuilder
from ..data.corpus import gold_input
from ..data.dataset import Dataset
from ..messages import InputError
from ..models.corpus import overlap_warning
from ..models.language import borrow
from ..models.model import Model
from ..models.pipeline import PipelineModel
from ..trees.spans import DEFAULT_KEY
from .results import LabelResults, Results, TagResults

T = TypeVar("T")

BATCH_TEXTS = 1000
BAR = {"desc": "Evaluating", "unit": " texts", "leave": False, "disable": None}


def collect_results(
    model: Model,
    dataset: Dataset,
    *,
    gold_trees: bool = False,
    held_out_logits: np.ndarray | None = None,
    none_label: str | None = None,
) -> Results:
    """Predict for each row, and put the predictions beside the truth.

    The arguments are those of `assess`.
    """
    if dataset.task != model.task:
        cause = f"it was read for {dataset.task}, but the model does {model.task}."
        raise InputError(dataset.path, cause)
    none_label = model.none_label or none_label
    known = {*model.labels, none_label}
    unseen = tuple(name for name in dataset.labels if name not in known)
    fields: dict[str, Any] = {
        "task": model.task,
        "source": dataset.path,
        "texts": dataset.texts,
        "lines": dataset.lines,
        "labels": model.labels + unseen + (() if none_label is None else (none_label,)),
        "unseen": unseen,
        "history": model.history,
        "words": sum(map(len, dataset.docs)),
    }
    if model.has_scores:
        # The first call compiles the engine, which is no part of its speed.
        model.scores([])
    start = time.perf_counter()
    predict = _predict_scores if model.has_scores else _predict_tags
    predicted: Any = predict(model, dataset, gold_trees)
    fields["seconds"] = time.perf_counter() - start
    if held_out_logits is not None:
        assert isinstance(model, PipelineModel)
        assert isinstance(model.pipe, NeuralTextcat)
        predicted = model.pipe.labeller.activate(held_out_logits)
    else:
        fields["overlap"] = overlap_warning(model, dataset.texts)
    if model.task == "tagger":
        return _tag_results(dataset, predicted, fields)
    if model.task == "regression":
        truth = _gold_cats(dataset, fields["labels"], "float64")
        return Results(truth=truth, predicted=predicted, **fields)
    return _label_results(model, dataset, predicted, none_label is not None, fields)


def _predict_scores(model: Model, dataset: Dataset, gold_trees: bool) -> np.ndarray:
    if gold_trees:
        assert isinstance(model, PipelineModel)
        cats = _run_on_docs(model.nlp, dataset, gold_trees, model.cats)
        scores = np.array([[*each.values()] for each in cats])
    else:
        batches = minibatch(tqdm(dataset.texts, **BAR), BATCH_TEXTS)
        scores = np.concatenate([*map(model.scores, batches)])
    if len(rows := np.flatnonzero(~np.isfinite(scores).all(axis=1))):
        cause = "the model's scores are not finite. Its training may have diverged."
        raise InputError(dataset.path, cause, dataset.lines[rows[0]])
    return scores


def _predict_tags(model: Model, dataset: Dataset, gold_trees: bool) -> Any:
    assert isinstance(model, PipelineModel)
    return _run_on_docs(
        model.nlp, dataset, gold_trees, lambda doc: [token.tag_ for token in doc]
    )


def _run_on_docs(
    nlp: Language, dataset: Dataset, gold_trees: bool, read: Callable[[Doc], T]
) -> list[T]:
    """Process the dataset's own tokens, and perhaps trees, and `read` each Doc."""
    make: Callable[[Doc], Doc] = partial(_with_gold_tokens, nlp)
    unused = []
    if gold_trees:
        make = partial(gold_input, key=DEFAULT_KEY, shapes=True, vocab=nlp.vocab)
        makers = TreeBuilder | ConstituencyParser
        unused = [name for name, pipe in nlp.pipeline if isinstance(pipe, makers)]
    found: list[T] = []
    for golds in minibatch(tqdm(dataset.docs, **BAR), BATCH_TEXTS):
        with borrow(nlp):
            docs = (with_features(make(gold), gold) for gold in golds)
            found += map(read, nlp.pipe(docs, disable=unused))
    return found


def _gold_cats(dataset: Dataset, labels: tuple[str, ...], dtype: str) -> np.ndarray:
    """Give the true values, as (texts, labels). An unknown one is NaN."""
    columns = {label: i for i, label in enumerate(labels)}
    truth = np.full((len(dataset.docs), len(labels)), np.nan, dtype)
    truth[[dataset.task == "textcat" or is_complete(x) for x in dataset.docs]] = 0
    for row, doc in zip(truth, dataset.docs, strict=True):
        # Rows that were read for another model also say no to its own labels.
        cats = {x: y for x, y in doc.cats.items() if x in columns}
        row[[columns[label] for label in cats]] = list(cats.values())
    return truth


def _label_results(
    model: Model,
    dataset: Dataset,
    scores: np.ndarray,
    ends_with_none: bool,
    fields: dict[str, Any],
) -> LabelResults:
    """Compare labels. With `ends_with_none`, the last one stands for no class."""
    labels = fields["labels"]
    columns = {label: i for i, label in enumerate(labels)}
    truth = _gold_cats(dataset, labels, "float32")
    predicted, chosen = np.zeros_like(truth), np.zeros(truth.shape, dtype=bool)
    predicted[:, : len(model.labels)] = scores
    for row, decision in zip(chosen, model.decide(scores), strict=True):
        row[[columns[name] for name in decision.labels]] = True
    has_none = ends_with_none and model.task == "textcat"
    if ends_with_none:
        predicted, chosen = predicted[:, :-1], chosen[:, :-1]
        if has_none:
            predicted, chosen = append_none(predicted, chosen)
        else:
            truth, fields["labels"] = truth[:, :-1], labels[:-1]
    return LabelResults(
        truth=truth,
        predicted=predicted,
        chosen=chosen,
        thresholds=model.thresholds,
        precision=model.precision,
        has_none=has_none,
        **fields,
    )


def _tag_results(
    dataset: Dataset, tags: list[list[str]], fields: dict[str, Any]
) -> TagResults:
    columns = {label: i for i, label in enumerate(fields["labels"])}
    rows = [
        (columns[true.tag_], columns.get(tag, -1), i, true.idx, true.idx + len(true))
        for i, (own, gold) in enumerate(zip(tags, dataset.docs, strict=True))
        for tag, true in zip(own, gold, strict=True)
        if true.tag_
    ]
    table = np.array(rows)
    return TagResults(
        truth=table[:, 0], predicted=table[:, 1], places=table[:, 2:], **fields
    )


def _with_gold_tokens(nlp: Language, gold: Doc) -> Doc:
    # The tokenizer runs in any case, so that the speed is what raw text would get.
    doc = nlp.make_doc(gold.text)
    words = [token.text for token in gold]
    if [token.text for token in doc] == words:
        return doc
    return Doc(nlp.vocab, words, [bool(token.whitespace_) for token in gold])
