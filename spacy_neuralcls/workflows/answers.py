"""The columns that `predict` adds to a table, and their values."""

from collections.abc import Callable
from functools import cached_property
from itertools import chain, count
from typing import Any

from spacy.tokens import Doc

from ..components.constituency_parser import ConstituencyParser
from ..data.files import listed
from ..data.writers import Added
from .models import Trained
from .parse import brackets
from .predictor import Predictor


class Answerer:
    def __init__(self, trained: Trained) -> None:
        self.trained = trained

    def columns(self, names: list[str], report: Callable[[str], None]) -> list[Added]:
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
        task, nlp = self.trained.task, self.trained.nlp
        if task in ("tagger", "parser"):
            # The zone forgets this chunk's words, so no Doc may outlive it.
            with nlp.memory_zone():
                return [*map(self._annotations, nlp.pipe(texts))]
        if task == "regression":
            # The model computes seven digits.
            rows = self._predictor.scores(texts)
            return [[float(f"{x:.7g}") for x in row] for row in rows]
        return [
            [next(iter(labels), None) if task == "textcat" else [*labels], round(p, 4)]
            for labels, p in self._predictor.predict(texts)
        ]

    @cached_property
    def _predictor(self) -> Predictor:
        return Predictor(self.trained.nlp, component=self.trained.pipe.name)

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

    def _annotations(self, doc: Doc) -> list[Any]:
        if isinstance(self.trained.pipe, ConstituencyParser):
            return [brackets(doc, self.trained.pipe.spans_key)]
        words = [token for token in doc if not token.is_space]
        return [[word.text for word in words], [word.tag_ for word in words]]
