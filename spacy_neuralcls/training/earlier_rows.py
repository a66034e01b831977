"""The rows for continuing a model, and the scores of the old and the new one."""

import math
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from spacy.tokens import Doc

from ..components.copies import plain_form
from ..components.gold import feature_cells, is_complete, label_source, label_value
from ..data.dataset import Dataset
from ..data.split import (
    by_source,
    concatenate,
    doc_labels,
    find_copies,
    split_dataset,
    subset,
    where,
)
from ..evaluation.assessment import evaluate_dataset
from ..evaluation.summary import show_score
from ..messages import InputError, Report, listed, option
from ..models.corpus import read_corpus
from ..models.history import FOLDS_KEY, STUDENT_KEY, describe_training
from ..models.pipeline import PipelineModel
from ..runtime.feature_columns import read_value
from .splits import Splits

# Fewer new rows than this all go to training, if there is a dev set without them.
MIN_ROWS_TO_SPLIT = 10
# So many new rows can give the scores alone, where no earlier row can.
MIN_ROWS_TO_SCORE = 30
# A new label is unknown in the earlier rows, if the new have so many noes for each yes.
MIN_NO_SHARE = 0.5


@dataclass(frozen=True)
class EarlierRows:
    """The rows of an earlier model. All are empty if its corpus is gone.

    Attributes:
        model: The model.
        train: The rows that people labelled, and that it or its teacher learned.
        dev: The rows that people labelled, and that it has not learned.
        taught: The rows that a model labelled.
    """

    model: PipelineModel
    train: Dataset
    dev: Dataset
    taught: Dataset

    @classmethod
    def read(
        cls, model: PipelineModel, like: Dataset, *, gold_only: bool
    ) -> "EarlierRows":
        """Read its corpus. With `gold_only`, leave out rows that a teacher labelled."""

        def read(part: str, is_there: bool) -> tuple[Dataset, Dataset]:
            docs = read_corpus(model, part, model.nlp.vocab) if is_there else []
            # The rows that the names gave are made anew for each model.
            docs = [doc for doc in docs if label_source(doc) != "name"]
            path, lines = model.find_rows(part) or Path(), [*range(1, len(docs) + 1)]
            labels = [*model.pipe.label_data]
            return by_source(
                replace(like, path=path, docs=docs, labels=labels, lines=lines)
            )

        is_student = STUDENT_KEY in model.history
        train, taught = read("train", not (is_student and gold_only))
        if is_student:
            train = read("labelled", True)[0]
        dev = read("dev", FOLDS_KEY not in model.history)[0]
        return cls(model, train, dev, subset(taught, []) if gold_only else taught)

    @property
    def are_at_hand(self) -> bool:
        return self.model.find_rows("train") is not None

    def reusable(
        self, new: Dataset, report: Report, *, only_new: bool
    ) -> "EarlierRows":
        """Keep the rows whose text `new` lacks, and share what each side knows."""
        parts = self.train, self.dev, self.taught
        if only_new:
            return EarlierRows(self.model, *(subset(part, []) for part in parts))
        texts = {self._key(doc): doc for doc in new.docs}
        both = [
            (doc, texts[key])
            for doc in self.train.docs + self.dev.docs
            if (key := self._key(doc)) in texts
        ]
        if new.task == "multilabel":
            self._share_answers(new, both)
        old = EarlierRows(self.model, *(self._without(part, texts) for part in parts))
        taught = f", and {len(old.taught.docs):,} of its teacher's" * bool(
            old.taught.docs
        )
        if (count := len(old.train.docs) + len(old.dev.docs)) or taught:
            report(
                f"Using {count:,} of the earlier model's rows again{taught}. To leave "
                f"them out, give {option('only_new', True)}."
            )
        if corrected := sum(not _same_labels(*pair, new) for pair in both):
            report(f"{corrected:,} earlier row(s) take their label from the new file.")
        return old

    def _share_answers(self, new: Dataset, both: list[tuple[Doc, Doc]]) -> None:
        """Fill in what multi-label rows leave unknown, where the others tell."""
        for old, own in both:
            own.cats |= {
                k: v for k, v in old.cats.items() if label_value(own, k) is None
            }
        for label in sorted(set(new.labels).difference(self.train.labels)):
            values = [label_value(doc, label) for doc in new.docs]
            # Rows that were gathered for a label do not show where it does not apply.
            is_gathered = values.count(0) < MIN_NO_SHARE * values.count(1)
            for doc in self.train.docs + self.dev.docs + self.taught.docs:
                if is_gathered or is_complete(doc):
                    doc.cats[label] = 0.0 if is_gathered else math.nan

    def unlearned(self, new: Dataset) -> Dataset:
        """Keep the rows that people labelled, unless they copy an earlier such row."""
        people = by_source(new)[0]
        return where(people, ~find_copies(people, concatenate(self.train, self.dev)))

    def are_enough(self, unlearned: Dataset) -> bool:
        """Say whether these new rows can give the scores with no earlier row."""
        return len(unlearned.docs) >= (MIN_ROWS_TO_SCORE if self.train.docs else 1)

    def beside(self, new: Dataset, dev: Dataset) -> Splits:
        """Add these rows to the user's own splits. Dev gains only labels it lacks."""
        train = concatenate(new, self.train)
        absent = set(self.train.labels).difference(dev.labels)
        wanted = [bool(absent & {*doc_labels(x, dev.task)}) for x in self.dev.docs]
        added = where(self.dev, wanted)
        added = where(added, ~find_copies(added, concatenate(train, dev)))
        dev = concatenate(dev, added)
        return concatenate(
            train, self._without(self.taught, {*map(self._key, dev.docs)})
        ), dev

    def split(
        self,
        new: Dataset,
        unlearned: Dataset,
        old: "EarlierRows",
        seed: int,
        report: Report,
    ) -> Splits | None:
        """Split the `new` and the reusable `old` rows, so that dev was never learned.

        An earlier dev text stays in dev, unless its label was corrected. The result is
        `None` if that leaves nothing to score on, or if every earlier row was learned.
        """
        if old.train.docs and not self.dev.docs:
            return None
        earlier = {self._key(doc): doc for doc in self.dev.docs}
        stays = [
            (key := self._key(doc)) in earlier and _same_labels(doc, earlier[key], new)
            for doc in new.docs
        ]
        dev = concatenate(where(new, stays), old.dev)
        if len(unlearned.docs) >= (MIN_ROWS_TO_SPLIT if dev.docs else 1):
            # Where each new label has one row, none can be spared.
            with suppress(InputError):
                held = split_dataset(unlearned, seed=seed, report=report)[1]
                dev = concatenate(held, dev)
        train = concatenate(self._without(new, {*map(self._key, dev.docs)}), old.train)
        dev = where(dev, ~find_copies(dev, concatenate(train, self.train)))
        return (concatenate(train, old.taught), dev) if dev.docs else None

    def describe_forgetting(self, train: Dataset) -> str:
        """Warn of what is lost by training on `train` alone."""
        before = self.model.history.get("rows")
        line = f"The model is fitted to these {len(train.docs):,} rows alone"
        if before:
            line += f", where it had {before:,}"
        line += ", and may lose much of its accuracy on texts like the earlier ones."
        absent = set(self.train.labels).difference(train.labels)
        if absent and train.task != "regression":
            line += f" It will forget the label(s) {listed(sorted(absent))}."
        return f"{line} To keep it, give the earlier data beside the new."

    def compare(
        self, trained: PipelineModel, data: Splits, *, afresh: bool
    ) -> list[str]:
        """Score both models, on the earlier dev rows and on the new ones.

        With `afresh`, one of the two has learned them, and cannot be scored.
        """
        train, dev = data
        if afresh and trained.none_label != self.model.none_label:
            return ["The earlier model was scored another way. To compare, use diff."]
        if afresh:
            line = describe_training(self.model.history)
            return [f"Before: {line}"] if line else []
        earlier = where(self.dev, ~find_copies(self.dev, by_source(train)[0]))
        seen = {self._key(doc) for doc in self.dev.docs + self.train.docs}
        groups = {"earlier": earlier, "new": self._without(dev, seen)}
        is_new = trained.none_label not in self.model.labels
        lines, none_label = [], trained.none_label if is_new else None
        for name, rows in groups.items():
            if not rows.docs:
                continue
            before, after = (
                evaluate_dataset(model, rows, none_label=none_label)
                for model in (self.model, trained)
            )
            scores = [show_score(e, e.headline.value) for e in (before, after)]
            lines.append(
                f"On the {len(rows.docs):,} {name} dev row(s), {after.headline.name} "
                f"was {scores[0]} with the earlier model, and is {scores[1]} now."
            )
        return lines

    def _key(self, doc: Doc) -> tuple:
        """Identify a row by its text, and by the feature columns that the model has."""
        cells = map(feature_cells(doc).get, self._feature_columns)
        return plain_form(doc.text), *map(read_value, cells)

    @cached_property
    def _feature_columns(self) -> tuple[str, ...]:
        return self.model.feature_columns

    def _without(self, data: Dataset, keys: Container[tuple]) -> Dataset:
        return where(data, [self._key(doc) not in keys for doc in data.docs])


def _same_labels(first: Doc, second: Doc, data: Dataset) -> bool:
    if data.task == "tagger":
        return [token.tag_ for token in first] == [token.tag_ for token in second]
    if data.task == "regression":
        return first.cats == second.cats
    return {*doc_labels(first, data.task)} == {*doc_labels(second, data.task)}
