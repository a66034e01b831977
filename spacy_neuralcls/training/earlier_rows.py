"""The rows for continuing a model, and the scores of the old and the new one."""

from collections.abc import Container
from dataclasses import dataclass, replace
from pathlib import Path

from spacy.tokens import Doc

from ..data.dataset import Dataset
from ..data.split import concatenate, doc_labels, split_dataset, subset
from ..evaluation.assessment import evaluate_dataset
from ..evaluation.summary import show_score
from ..messages import Report, listed, option
from ..models.corpus import find_corpus, read_corpus
from ..models.history import FOLDS_KEY, STUDENT_KEY, describe_training
from ..models.pipeline import PipelineModel
from ..runtime.forms import normalize
from .splits import Splits

# Fewer new rows than this all go to training.
MIN_ROWS_TO_SPLIT = 10


@dataclass(frozen=True)
class EarlierRows:
    """The train and dev rows of an earlier model. Both are empty if they are gone."""

    model: PipelineModel
    train: Dataset
    dev: Dataset

    @classmethod
    def read(
        cls, model: PipelineModel, like: Dataset, *, gold_only: bool
    ) -> "EarlierRows":
        """Read its corpus. With `gold_only`, leave out rows that a teacher labelled."""
        is_student = STUDENT_KEY in model.history
        halves = []
        for part in ("labelled" if gold_only and is_student else "train", "dev"):
            is_repeat = part == "dev" and FOLDS_KEY in model.history
            docs = [] if is_repeat else read_corpus(model.nlp, part)
            halves.append(
                replace(
                    like,
                    path=find_corpus(model.nlp, part) or Path(),
                    docs=docs,
                    labels=list(model.pipe.label_data),
                    lines=list(range(1, len(docs) + 1)),
                )
            )
        return cls(model, halves[0], halves[1])

    @property
    def were_all_learned(self) -> bool:
        """Whether the model was cross-validated on rows that are at hand."""
        history = self.model.history
        is_own = FOLDS_KEY in history and STUDENT_KEY not in history
        return is_own and bool(self.train.docs)

    def split(self, data: Dataset, seed: int, report: Report, *, reuse: bool) -> Splits:
        """Split the new file so that dev holds nothing that was learned already.

        A text stays in its earlier split, unless its label was corrected. With
        `reuse`, the earlier dev rows will be added, so none need be held out.
        """
        learned = {_key(doc) for doc in self.train.docs}
        held_out = {_key(doc): doc for doc in self.dev.docs}
        train: list[int] = []
        dev: list[int] = []
        new: list[int] = []
        for i, doc in enumerate(data.docs):
            key = _key(doc)
            if key in held_out and _same_labels(doc, held_out[key], data):
                dev.append(i)
            elif key in held_out or key in learned:
                train.append(i)
            else:
                new.append(i)
        if (dev or (reuse and self.dev.docs)) and len(new) < MIN_ROWS_TO_SPLIT:
            return subset(data, train + new), subset(data, dev)
        if not new:
            return split_dataset(data, seed=seed, report=report)
        halves = split_dataset(subset(data, new), seed=seed, report=report)
        return (
            concatenate(halves[0], subset(data, train)),
            concatenate(halves[1], subset(data, dev)),
        )

    def add_to(self, new: Splits, report: Report, *, own_dev: bool) -> Splits:
        """Add to `new` each earlier row whose text it lacks.

        With `own_dev`, the user chose the dev set, which gains only labels it lacks.
        """
        if not self.train.docs:
            risk = self.describe_forgetting(new[0])
            report(f"Warning: The earlier model's rows are gone or changed. {risk}")
            return new
        texts = {_key(doc): doc for half in new for doc in half.docs}
        train, dev = (_without(half, texts) for half in (self.train, self.dev))
        if own_dev:
            absent = set(self.train.labels).difference(new[1].labels)
            wanted = [
                i
                for i, doc in enumerate(dev.docs)
                if absent.intersection(doc_labels(doc, dev.task))
            ]
            dev = subset(dev, wanted)
        report(
            f"Using {len(train.docs) + len(dev.docs):,} of the earlier model's rows "
            f"again. To leave them out, give {option('only_new', True)}."
        )
        corrected = sum(
            _key(doc) in texts and not _same_labels(doc, texts[_key(doc)], train)
            for doc in self.train.docs + self.dev.docs
        )
        if corrected:
            report(f"{corrected:,} earlier row(s) take their label from the new file.")
        return concatenate(new[0], train), concatenate(new[1], dev)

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
        """Score both models, on the earlier dev rows and on the new ones."""
        train, dev = data
        if afresh and trained.none_label != self.model.none_label:
            return ["The earlier model was scored another way. To compare, use diff."]
        if afresh:
            return [f"Before: {describe_training(self.model.history)}"]
        # An earlier dev row that was corrected is a training row now.
        earlier = _without(self.dev, {_key(doc) for doc in train.docs})
        seen = {_key(doc) for doc in self.dev.docs + self.train.docs}
        groups = {"earlier": earlier, "new": _without(dev, seen)}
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


def _key(doc: Doc) -> str:
    return " ".join(normalize(doc.text).split())


def _same_labels(first: Doc, second: Doc, data: Dataset) -> bool:
    if data.task == "tagger":
        return [token.tag_ for token in first] == [token.tag_ for token in second]
    if data.task == "regression":
        return first.cats == second.cats
    return {*doc_labels(first, data.task)} == {*doc_labels(second, data.task)}


def _without(data: Dataset, texts: Container[str]) -> Dataset:
    kept = [i for i, doc in enumerate(data.docs) if _key(doc) not in texts]
    return subset(data, kept)
