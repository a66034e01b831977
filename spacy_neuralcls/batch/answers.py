"""The columns that `predict` adds to a table, and their values.

A model's file needs neither spaCy nor torch, so these are imported only for a pipeline.
"""

from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..data.formats.writers import Added
from ..data.options import ReadOptions
from ..messages import Report, listed
from ..pipelines.model_files import find_model_file
from ..runtime.model import Model

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

    from ..pipelines.loading import Trained


class Answerer:
    def __init__(
        self,
        model: "str | Path | Language",
        *,
        component: str | None,
        gpu_id: int,
        threads: int,
    ) -> None:
        self.trained: Model | Trained
        self._predictor: Any
        if found := find_model_file(model, component, gpu_id, threads=threads):
            self.trained = self._predictor = found
            return
        from ..pipelines.loading import load_trained
        from ..prediction.predictor import Predictor

        self.trained = trained = load_trained(model, component=component, gpu_id=gpu_id)
        if trained.task not in ("tagger", "parser"):
            name = trained.pipe.name
            self._predictor = Predictor(trained.nlp, component=name, threads=threads)

    @property
    def read_options(self) -> ReadOptions:
        return ReadOptions.of_history(self.trained.history)

    def columns(self, names: list[str], report: Report) -> list[Added]:
        """Under names that differ from the table's own `names`."""
        added = self._columns()
        taken = {name.strip().casefold() for name in names}
        forms = chain(["{}", "predicted_{}"], (f"predicted_{{}}_{n}" for n in count(2)))
        for form in forms:
            new = [form.format(column.name) for column in added]
            if taken.isdisjoint(map(str.casefold, new)):
                break
        if clashes := [each.name for each in added if each.name.casefold() in taken]:
            report(
                f"The file has {listed(clashes)} already, so {listed(new)} are added."
            )
        return [column._replace(name=form.format(column.name)) for column in added]

    def __call__(self, texts: list[str]) -> list[list[Any]]:
        """A value for each column, for each text."""
        trained, task = self.trained, self.trained.task
        if not isinstance(trained, Model) and task in ("tagger", "parser"):
            # The zone forgets this chunk's words, so no Doc may outlive it.
            with trained.nlp.memory_zone():
                return [_annotations(trained, doc) for doc in trained.nlp.pipe(texts)]
        if task == "regression":
            # The model computes seven digits.
            rows = self._predictor.scores(texts)
            return [[float(f"{x:.7g}") for x in row] for row in rows]
        return [
            [next(iter(labels), None) if task == "textcat" else [*labels], round(p, 4)]
            for labels, p in self._predictor.predict(texts)
        ]

    def _columns(self) -> list[Added]:
        task, labels = self.trained.task, self.trained.labels
        if task == "tagger":
            return [Added("tokens", list, " "), Added("tags", list, " ")]
        if task == "parser":
            return [Added("trees", list, " ")]
        if task == "regression":
            return [Added(x, float) for x in (labels if len(labels) > 1 else ["label"])]
        kind = str if task == "textcat" else list
        return [Added("label", kind, "|"), Added("confidence", float)]


def _annotations(trained: "Trained", doc: "Doc") -> list[Any]:
    from ..components.parser.pipe import ConstituencyParser
    from ..prediction.parse import brackets

    if isinstance(trained.pipe, ConstituencyParser):
        return [brackets(doc, trained.pipe.spans_key)]
    words = [token for token in doc if not token.is_space]
    return [[word.text for word in words], [word.tag_ for word in words]]
