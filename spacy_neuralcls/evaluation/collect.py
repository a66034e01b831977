"""Running a pipeline over a dataset, and keeping only what scoring needs."""

import time
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, Token
from tqdm import trange

from ..components.parser.pipe import ConstituencyParser
from ..components.scores import append_none
from ..components.textcat.pipe import NeuralTextcat
from ..components.tree_builder import TreeBuilder
from ..data.corpus import gold_input
from ..data.dataset import Dataset
from ..data.labels.categories import MAX_LISTED_LABELS
from ..messages import InputError
from ..models.loading import Trained
from ..runtime.model import Model, decide
from ..trees.spans import DEFAULT_KEY
from .results import LabelResults, Results, TagResults


def collect_results(
    trained: Trained | Model,
    dataset: Dataset,
    *,
    gold_trees: bool = False,
    held_out_logits: np.ndarray | None = None,
    none_label: str | None = None,
) -> Results:
    """`held_out_logits` are from cross-validation, and replace the model's own.

    `none_label` marks the rows of no class, where the model has no such label.
    """
    if dataset.task != trained.task:
        cause = f"it was read for {dataset.task}, but the model does {trained.task}."
        raise InputError(dataset.path, cause)
    run = _Run(trained, dataset, gold_trees, held_out_logits, none_label)
    if trained.task == "tagger":
        return _collect_tags(run)
    if trained.task == "regression":
        return _collect_numbers(run)
    return _collect_labels(run)


class _Run:
    """One pass over the dataset, which times the pipeline and nothing else."""

    def __init__(
        self,
        trained: Trained | Model,
        dataset: Dataset,
        gold_trees: bool,
        held_out_logits: np.ndarray | None,
        none_label: str | None,
    ) -> None:
        self.none_label = trained.none_label or none_label
        self.held_out_logits = held_out_logits
        self.trained, self.dataset, self.gold_trees = trained, dataset, gold_trees
        self.texts = dataset.texts
        known = {*trained.labels, self.none_label}
        self.unseen = tuple(name for name in dataset.labels if name not in known)
        self.labels = trained.labels + self.unseen
        if self.none_label is not None:
            self.labels += (self.none_label,)
        self.columns = {label: i for i, label in enumerate(self.labels)}
        self.words, self.seconds = 0, 0.0

    @property
    def nlp(self) -> Language:
        assert isinstance(self.trained, Trained)
        return self.trained.nlp

    def process(self, inputs: Iterable[str | Doc]) -> Iterator[Doc]:
        nlp, unused = self.nlp, []
        if self.gold_trees:
            golds = self.dataset.docs
            inputs = (
                gold_input(gold, DEFAULT_KEY, shapes=True, vocab=nlp.vocab)
                for gold in golds
            )
            makers = TreeBuilder | ConstituencyParser
            unused = [name for name, pipe in nlp.pipeline if isinstance(pipe, makers)]
        docs = iter(nlp.pipe(inputs, disable=unused))
        bar = {"desc": "Evaluating", "unit": " texts", "leave": False, "disable": None}
        for _ in trange(len(self.texts), **bar):
            start = time.perf_counter()
            doc = next(docs)
            self.seconds += time.perf_counter() - start
            self.words += len(doc)
            yield doc

    def gold_cats(self, unlisted: float, dtype: str) -> np.ndarray:
        truth = np.full((len(self.texts), len(self.labels)), unlisted, dtype)
        for row, doc in zip(truth, self.dataset.docs, strict=True):
            row[[self.columns[label] for label in doc.cats]] = list(doc.cats.values())
        return truth

    def scores(self) -> np.ndarray:
        """(texts, the model's labels)"""
        if isinstance(self.trained, Model):
            start = time.perf_counter()
            scores = self.trained.scores(self.texts)
            self.seconds = time.perf_counter() - start
            self.words = sum(map(len, self.dataset.docs))
            return scores
        cats = map(self.trained.cats, self.process(self.texts))
        scores = np.array([np.array([*each.values()]) for each in cats])
        if len(rows := np.flatnonzero(~np.isfinite(scores).all(axis=1))):
            cause = "the model's scores are not finite. Its training may have diverged."
            raise InputError(self.dataset.path, cause, self.dataset.lines[rows[0]])
        if self.held_out_logits is None:
            return scores
        assert isinstance(self.trained.pipe, NeuralTextcat)
        return self.trained.pipe.readout.activate(self.held_out_logits)

    def fields(self) -> dict[str, Any]:
        """What all results hold, once the pass is over."""
        history = dict(self.trained.history)
        if self.held_out_logits is not None:
            # No score comes from a model that had seen its text.
            del history["text_hashes"]
        return {
            "task": self.trained.task,
            "source": self.dataset.path,
            "texts": self.texts,
            "lines": self.dataset.lines,
            "labels": self.labels,
            "unseen": self.unseen,
            "history": history,
            "words": self.words,
            "seconds": self.seconds,
        }


def _collect_labels(run: _Run) -> LabelResults:
    trained = run.trained
    # With few labels, a multi-label row lists all but those that were dropped.
    is_listed = trained.task != "textcat" and len(run.labels) <= MAX_LISTED_LABELS
    truth = run.gold_cats(np.nan if is_listed else 0, "float32")
    predicted, chosen = np.zeros_like(truth), np.zeros(truth.shape, dtype=bool)
    scores = run.scores()
    predicted[:, : len(trained.labels)] = scores
    decisions = decide(trained.task, scores, trained.labels, trained.thresholds)
    for row, decision in zip(chosen, decisions, strict=True):
        row[[run.columns[name] for name in decision.labels]] = True
    fields = run.fields()
    has_none = run.none_label is not None and trained.task == "textcat"
    if run.none_label is not None:
        predicted, chosen = predicted[:, :-1], chosen[:, :-1]
        if has_none:
            predicted, chosen = append_none(predicted, chosen)
        else:
            truth, fields["labels"] = truth[:, :-1], run.labels[:-1]
    return LabelResults(
        truth=truth,
        predicted=predicted,
        chosen=chosen,
        thresholds=trained.thresholds,
        precision=trained.precision,
        has_none=has_none,
        **fields,
    )


def _collect_numbers(run: _Run) -> Results:
    truth = run.gold_cats(np.nan, "float64")
    predicted = run.scores()
    return Results(truth=truth, predicted=predicted, **run.fields())


def _collect_tags(run: _Run) -> TagResults:
    golds = run.dataset.docs
    docs = run.process(_with_gold_tokens(run.nlp, gold) for gold in golds)
    rows = [
        (run.columns[true.tag_], run.columns.get(token.tag_, -1), i, *_extent(true))
        for i, (doc, gold) in enumerate(zip(docs, golds, strict=True))
        for token, true in zip(doc, gold, strict=True)
        if true.tag_
    ]
    table = np.array(rows)
    return TagResults(
        truth=table[:, 0], predicted=table[:, 1], places=table[:, 2:], **run.fields()
    )


def _with_gold_tokens(nlp: Language, gold: Doc) -> Doc:
    # The tokenizer runs in any case, so that the speed is what raw text would get.
    doc = nlp.make_doc(gold.text)
    words = [token.text for token in gold]
    if [token.text for token in doc] == words:
        return doc
    return Doc(nlp.vocab, words, [bool(token.whitespace_) for token in gold])


def _extent(token: Token) -> tuple[int, int]:
    return token.idx, token.idx + len(token)
