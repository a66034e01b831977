"""The columns that `predict` adds to a table, and their values."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...data.formats.output import Added, rename_apart
from ...messages import Report, check_count, option
from ...runtime.decisions import check_threshold
from ...runtime.drift import Traffic
from ...runtime.forms import find_blanks
from ..model import Model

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

    def __init__(self, model: Model, options: AnswerOptions) -> None:
        options.check_task(model.task)
        self.model, self._options = model, options
        self._top_k = min(options.top_k or 0, len(model.labels))

    def columns(self, names: list[str], report: Report) -> list[Added]:
        """Return the added columns, renamed apart from the table's own `names`."""
        return rename_apart(self._columns(), names, "predicted", report)

    def new_traffic(self) -> Traffic:
        labels = () if self.model.task in _NOT_CLASSIFIERS else self.model.labels
        return Traffic(labels, self.model.history)

    def __call__(self, texts: list[str], traffic: Traffic) -> list[list[Any]]:
        """Give each text a value for each column, and count it in `traffic`."""
        if not self.model.has_scores:
            return [[*each.values()] for each in self.model.annotate(texts)]
        scores = self.model.scores(texts)
        if self.model.task == "regression":
            traffic.add(texts)
            # The model computes seven digits.
            return [[float(f"{x:.7g}") for x in row] for row in scores]
        rows = self._answers(texts, scores, traffic)
        if self._top_k or self._options.probabilities:
            for row, details in zip(rows, self._details(texts, scores), strict=True):
                row += details
        return rows

    def _answers(
        self, texts: list[str], scores: np.ndarray, traffic: Traffic
    ) -> list[list[Any]]:
        """Return each text's label, or list of labels, and confidence."""
        decisions = self.model.decide(scores, texts, threshold=self._options.threshold)
        traffic.add(texts, decisions)
        if self.model.task == "multilabel":
            return [[list(chosen), round(p, DECIMALS)] for chosen, p in decisions]
        return [
            [chosen[0] if chosen else None, round(p, DECIMALS)]
            for chosen, p in decisions
        ]

    def _details(self, texts: list[str], scores: np.ndarray) -> list[list[Any]]:
        """Return each text's likeliest labels, and then every label's probability."""
        rows: list[list[Any]] = [[] for _ in texts]
        if self._top_k:
            ranked = self.model.rank(scores, texts, self._top_k)
            rows = [
                [x for name, p in top for x in (name, round(p, DECIMALS))]
                for top in ranked
            ]
        if self._options.probabilities:
            for row, values in zip(rows, scores.tolist(), strict=True):
                row += [round(p, DECIMALS) for p in values]
        width = 2 * self._top_k + self._options.probabilities * scores.shape[1]
        for i in find_blanks(texts):
            rows[i] = [None] * width
        return rows

    def _columns(self) -> list[Added]:
        task, labels = self.model.task, self.model.labels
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
