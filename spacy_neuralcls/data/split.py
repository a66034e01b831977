"""Holding out a dev set, and checking one that the user brought."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from spacy.tokens import Doc

from ..messages import InputError, Report
from .dataset import Dataset
from .options import Task
from .places import describe_lines, file_line

DEV_SHARE = 0.1
# A small file holds out a larger share, up to this many rows: fewer score too noisily.
MIN_DEV_ROWS = 40
MAX_DEV_SHARE = 0.15
MAX_DEV_ROWS = 5_000
# An evaluation holds every label's score for each row. So with many labels, dev has no
# more rows than give this many scores, or than this.
MAX_DEV_SCORES, MANY_LABELS_DEV_ROWS = 1_000_000, 500

# The positions of the Docs that share one text.
Group = list[int]
# The positions of the Docs that each fold holds out.
Folds = Sequence[list[int]]


def split_dataset(
    dataset: Dataset, *, seed: int, name: str = "dev", report: Report
) -> tuple[Dataset, Dataset]:
    """Train and dev, stratified. Every label keeps a row in training."""
    size = len(dataset.docs)
    limit = MAX_DEV_SCORES // max(len(dataset.labels), 1)
    limit = min(max(limit, MANY_LABELS_DEV_ROWS), MAX_DEV_ROWS)
    share = min(max(DEV_SHARE, MIN_DEV_ROWS / size), MAX_DEV_SHARE, limit / size)
    groups = _shuffled_groups(dataset, seed)
    labels = [doc_labels(doc, dataset.task) for doc in dataset.docs]
    in_training = Counter(label for row in labels for label in row)
    dev: set[int] = set()

    def hold_out(group: Group) -> bool:
        needed = Counter(label for i in group for label in labels[i])
        if len(dev) + len(group) > min(limit, size - 1):
            return False
        if any(in_training[label] <= count for label, count in needed.items()):
            return False
        in_training.subtract(needed)
        dev.update(group)
        return True

    owed = 0.0
    for stratum in _strata(dataset, groups, labels, round(1 / share)):
        # Carry the rounding error to the next stratum, but no larger shortfall.
        owed = min(owed, 0.5) + share * sum(map(len, stratum))
        for group in stratum:
            if len(group) <= owed + 0.5 and hold_out(group):
                owed -= len(group)
    if not dev and not any(map(hold_out, sorted(groups, key=len))):
        raise InputError(
            dataset.path,
            f"{size:,} row(s) with {len(groups):,} distinct text(s) are too few to "
            f"hold any out and still train on every label. Add rows, or give a {name} "
            "set.",
        )
    report(f"Held out {len(dev):,} of {size:,} rows as the {name} set.")
    train = [i for i in range(size) if i not in dev]
    return subset(dataset, train), subset(dataset, sorted(dev))


def make_folds(dataset: Dataset, count: int, *, seed: int) -> Folds:
    """At most `count` folds, stratified. Rows with one text share a fold."""
    labels = [doc_labels(doc, dataset.task) for doc in dataset.docs]
    strata = _strata(dataset, _shuffled_groups(dataset, seed), labels, count)
    groups = [group for stratum in strata for group in stratum]
    folds = ([i for x in groups[first::count] for i in x] for first in range(count))
    return [sorted(fold) for fold in folds if fold]


def _shuffled_groups(dataset: Dataset, seed: int) -> list[Group]:
    by_text: dict[str, Group] = defaultdict(list)
    for i, text in enumerate(dataset.texts):
        by_text[text].append(i)
    groups = list(by_text.values())
    random.Random(seed).shuffle(groups)
    return groups


def review_overlap(
    train: Dataset, dev: Dataset, report: Report, name: str = "dev"
) -> None:
    seen = set(train.texts)
    lines = [n for n, text in zip(dev.lines, dev.texts, strict=True) if text in seen]
    if lines:
        report(
            f"Warning: {len(lines):,} of the {len(dev.docs):,} {name} texts are also "
            "in the training data, which flatters a model that learns from them: "
            f"{describe_lines(lines)}."
        )


def doc_labels(doc: Doc, task: Task) -> list[str]:
    if task == "tagger":
        return sorted({token.tag_ for token in doc if token.tag})
    if task in ("regression", "parser"):
        return []
    return [label for label, value in doc.cats.items() if value >= 0.5]


def _strata(
    dataset: Dataset, groups: list[Group], labels: list[list[str]], step: int
) -> list[list[Group]]:
    """Groups that are alike. Each stratum keeps the shuffled order of `groups`."""
    if dataset.task in ("tagger", "parser"):
        return [groups]
    if dataset.task == "regression":
        values = [dataset.docs[group[0]].cats[dataset.labels[0]] for group in groups]
        ranked = sorted(range(len(groups)), key=values.__getitem__)
        runs = (ranked[start : start + step] for start in range(0, len(ranked), step))
        return [[groups[i] for i in sorted(run)] for run in runs]
    counts = Counter(label for row in labels for label in row)
    strata: dict[tuple[int, str], list[Group]] = defaultdict(list)
    for group in groups:
        sizes = ((counts[label], label) for i in group for label in labels[i])
        strata[min(sizes, default=(len(labels), ""))].append(group)
    return [strata[rarest] for rarest in sorted(strata)]


def concatenate(first: Dataset, second: Dataset) -> Dataset:
    """The rows of both, with the task, options and path of `first`."""
    return replace(
        first,
        docs=first.docs + second.docs,
        labels=sorted({*first.labels, *second.labels}),
        lines=[file_line(d.path, line) for d in (first, second) for line in d.lines],
    )


def subset(dataset: Dataset, positions: Sequence[int]) -> Dataset:
    return replace(
        dataset,
        docs=[dataset.docs[i] for i in positions],
        labels=list(dataset.labels),
        lines=[dataset.lines[i] for i in positions],
    )
