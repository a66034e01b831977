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

# The positions of the Docs that share one text.
Group = list[int]


def split_dataset(
    dataset: Dataset, *, seed: int, name: str = "dev", report: Report
) -> tuple[Dataset, Dataset]:
    """Train and dev, stratified. Every label keeps a row in training."""
    size = len(dataset.docs)
    share = min(max(DEV_SHARE, MIN_DEV_ROWS / size), MAX_DEV_SHARE, MAX_DEV_ROWS / size)
    by_text: dict[str, Group] = defaultdict(list)
    for i, doc in enumerate(dataset.docs):
        by_text[doc.text].append(i)
    groups = list(by_text.values())
    random.Random(seed).shuffle(groups)
    labels = [doc_labels(doc, dataset.task) for doc in dataset.docs]
    in_training = Counter(label for row in labels for label in row)
    dev: set[int] = set()

    def hold_out(group: Group) -> bool:
        needed = Counter(label for i in group for label in labels[i])
        if len(dev) + len(group) > min(MAX_DEV_ROWS, size - 1):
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


def review_overlap(
    train: Dataset, dev: Dataset, report: Report, name: str = "dev"
) -> None:
    seen = {doc.text for doc in train.docs}
    lines = [n for n, doc in zip(dev.lines, dev.docs, strict=True) if doc.text in seen]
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
