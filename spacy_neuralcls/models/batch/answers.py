"""The columns that `predict` adds to a table, and their values.

A model's file needs neither spaCy nor torch, so these are imported only for a pipeline.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ...data.formats.output import Added, rename_apart
from ...messages import Report, check_count, option
from ...runtime.decisions import check_threshold, choose_thresholds
from ...runtime.drift import Traffic
from ...runtime.forms import find_blanks
from ...runtime.model import Model, check_loaded_options, decide
from ..model_files import find_model_file

if TYPE_CHECKING:
    from spacy.tokens import Doc

    from ...evaluation.models import AnyModel
    from ..loading import Trained
    from ..predictor import Predictor

DECIMALS = 4
_NOT_CLASSIFIERS = {
    "regression": "predicts numbers",
    "tagger": "is a tagger",
    "parser": "is a parser",
}


@dataclass(frozen=True)
class AnswerOptions:
    """What is asked of a classifier beyond its usual answer. See `predict`."""

    top_k: int | None = None
    probabilities: bool = False
    threshold: float | None = None

    def __post_init__(self) -> None:
        # numpy's numbers become Python's, which a part's record can save.
        if self.top_k is not None:
            object.__setattr__(self, "top_k", check_count("top_k", self.top_k))
        if self.threshold is not None:
            object.__setattr__(self, "threshold", check_threshold(self.threshold))
        object.__setattr__(self, "probabilities", bool(self.probabilities))

    def check_task(self, task: str) -> None:
        for name, value in vars(self).items():
            if task in _NOT_CLASSIFIERS and value is not None and value is not False:
                raise ValueError(
                    f"{option(name)} needs a classifier's probabilities, but this "
                    f"model {_NOT_CLASSIFIERS[task]}."
                )


class Answerer:
    """Gives texts their values in the added columns."""

    def __init__(
        self,
        model: "AnyModel",
        options: AnswerOptions,
        *,
        component: str | None,
        gpu_id: int,
        threads: int,
    ) -> None:
        self.trained, self._scorer = _load(model, component, gpu_id, threads)
        options.check_task(self.trained.task)
        self._options = options
        self._top_k = min(options.top_k or 0, len(self.trained.labels))

    def columns(self, names: list[str], report: Report) -> list[Added]:
        """The added columns, renamed if the table's own `names` have one of them."""
        return rename_apart(self._columns(), names, "predicted", report)

    def new_traffic(self) -> Traffic:
        trained = self.trained
        labels = () if trained.task in _NOT_CLASSIFIERS else trained.labels
        return Traffic(labels, trained.history)

    def __call__(self, texts: list[str], traffic: Traffic) -> list[list[Any]]:
        """For each text, a value for each column. `traffic` counts the answers."""
        trained = self.trained
        if self._scorer is None:
            assert not isinstance(trained, Model)
            # The zone forgets this chunk's words, so no Doc may outlive it.
            with trained.nlp.memory_zone():
                return [_annotations(trained, doc) for doc in trained.nlp.pipe(texts)]
        scores = self._scorer.scores(texts)
        if trained.task == "regression":
            traffic.add(texts)
            # The model computes seven digits.
            return [[float(f"{x:.7g}") for x in row] for row in scores]
        rows = self._answers(texts, scores, traffic)
        if self._top_k or self._options.probabilities:
            blanks = set(find_blanks(texts))
            for i, row in enumerate(rows):
                details = self._details(scores[i])
                row += [None] * len(details) if i in blanks else details
        return rows

    def _answers(
        self, texts: list[str], scores: np.ndarray, traffic: Traffic
    ) -> list[list[Any]]:
        """Each text's label, or list of labels, and confidence."""
        task, labels = self.trained.task, self.trained.labels
        own = self.trained.thresholds
        thresholds = choose_thresholds(own, labels, self._options.threshold)
        decisions = decide(task, scores, labels, thresholds, texts)
        traffic.add(texts, decisions)
        if task == "multilabel":
            return [[list(chosen), round(p, DECIMALS)] for chosen, p in decisions]
        return [
            [chosen[0] if chosen else None, round(p, DECIMALS)]
            for chosen, p in decisions
        ]

    def _details(self, scores: np.ndarray) -> list[Any]:
        """One text's likeliest labels, and then its probability for every label."""
        values: list[Any] = []
        if self._top_k:
            labels = self.trained.labels
            # A stable sort breaks ties as the answer does.
            for i in np.argsort(-scores, kind="stable")[: self._top_k]:
                values += [labels[i], round(float(scores[i]), DECIMALS)]
        if self._options.probabilities:
            values += [round(score, DECIMALS) for score in scores.tolist()]
        return values

    def _columns(self) -> list[Added]:
        task, labels = self.trained.task, self.trained.labels
        if task == "tagger":
            return [Added("tokens", list, " "), Added("tags", list, " ")]
        if task == "parser":
            return [Added("trees", list, " ")]
        if task == "regression":
            return [Added(x, float) for x in (labels if len(labels) > 1 else ["label"])]
        kind = str if task == "textcat" else list
        columns = [Added("label", kind, "|"), Added("confidence", float)]
        for rank in range(1, self._top_k + 1):
            columns.append(Added(f"top_{rank}_label", str))
            columns.append(Added(f"top_{rank}_probability", float))
        if self._options.probabilities:
            columns += [Added(f"probability_{label}", float) for label in labels]
        return columns


def _load(
    model: "AnyModel", component: str | None, gpu_id: int, threads: int
) -> "tuple[Model | Trained, Model | Predictor | None]":
    """The model, and what gives its scores. A tagger or a parser has no scores."""
    if isinstance(model, Model):
        check_loaded_options(component, gpu_id)
        return model, model
    if found := find_model_file(model, component, gpu_id, threads=threads):
        return found, found
    from ...evaluation.models import check_model_source
    from ..loading import load_trained
    from ..predictor import Predictor

    if isinstance(model, Predictor):
        check_loaded_options(component, gpu_id)
        return model.trained, model
    source = check_model_source(model)
    trained = load_trained(source, component=component, gpu_id=gpu_id)
    if trained.task in ("tagger", "parser"):
        return trained, None
    return trained, Predictor(trained.nlp, component=trained.pipe.name, threads=threads)


def _annotations(trained: "Trained", doc: "Doc") -> list[Any]:
    from ...components.parser.pipe import ConstituencyParser
    from ...trees.drawing import brackets

    if isinstance(trained.pipe, ConstituencyParser):
        return [brackets(doc, trained.pipe.spans_key)]
    words = [token for token in doc if not token.is_space]
    return [[word.text for word in words], [word.tag_ for word in words]]
