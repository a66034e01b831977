"""The texts that teacher and student may learn from: none that is held out."""

from collections.abc import Iterable
from typing import cast

import numpy as np

from ..components.textcat.labeller import Labeller
from ..components.textcat.phrases import phrase_cats
from ..components.textcat.targets import Target, truth_matrix
from ..data.dataset import Dataset
from ..data.labels.spellings import fold
from ..runtime.decisions import CatsTask
from ..trees.spans import DEFAULT_KEY
from .teachers.pool import TextPool, TrainingBatch


def text_key(text: str) -> str:
    """Make a key that ignores a text's case, width and spacing."""
    return fold(text).replace(" ", "")


class Deduplicator:
    """Tells whether a text is new: neither seen before nor held out."""

    def __init__(self, held_out: Iterable[str]) -> None:
        self._seen = {"", *map(text_key, held_out)}

    def is_new(self, text: str) -> bool:
        if (key := text_key(text)) in self._seen:
            return False
        self._seen.add(key)
        return True


def as_batch(data: Dataset, labels: list[str]) -> TrainingBatch:
    task = cast(CatsTask, data.task)
    truth = truth_matrix([*map(Target.of, data.docs)], labels, task)
    return TrainingBatch(task, data.texts, truth, 1.0 - np.isnan(truth))


def gather(
    data: Dataset,
    labels: list[str],
    unlabelled: list[str],
    held_out: list[str],
    *,
    phrases: bool,
) -> TextPool:
    """Pool the rows, their phrases and the unlabelled texts, without repeats."""
    rows = [doc.text for doc in data.docs]
    seen = Deduplicator(held_out + rows)
    unlabelled = [*filter(seen.is_new, unlabelled)]
    whole, texts = rows + unlabelled, [*rows]
    targets = [*map(Target.of, data.docs)]
    labeller = Labeller(data.task)  # type: ignore[arg-type]
    labeller.labels.extend(labels)
    for row in targets.copy() if phrases else ():
        for span in row.doc.spans.get(DEFAULT_KEY, ()):
            if not seen.is_new(span.text):
                continue
            if cats := phrase_cats(span.label_, "", labeller):
                texts.append(span.text)
                targets.append(row._replace(cats=cats, complete=True))
            else:
                unlabelled.append(span.text)
    truth = truth_matrix(targets, labels, labeller.task)
    weights = np.array([[target.weight] for target in targets]) * ~np.isnan(truth)
    labelled = TrainingBatch(labeller.task, texts, truth, weights)
    return TextPool(labels, labelled, unlabelled, whole, held_out)
