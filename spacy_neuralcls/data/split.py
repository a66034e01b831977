"""Holding out a dev set or folds, so that no row is scored by a model that knows it."""

import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np
from spacy.tokens import Doc

from ..components.copies import group_copies, number_alike, plain_form
from ..components.gold import label_source
from ..messages import InputError, Report, silent
from .dataset import Dataset
from .options import Task
from .places import file_line

DEV_SHARE = 0.1
# A small file holds out a larger share, up to this many rows: fewer score too noisily.
MIN_DEV_ROWS = 40
MAX_DEV_SHARE = 0.15
MAX_DEV_ROWS = 5_000
# An evaluation holds every label's score for each row. So with many labels, dev has no
# more rows than give this many scores, or than this.
MAX_DEV_SCORES, MANY_LABELS_DEV_ROWS = 1_000_000, 500
# Fewer groups of near copies, in all or for each label, leave none to spare.
MIN_GROUPS, MIN_LABEL_GROUPS = 10, 2

# The positions of the Docs that are copies of each other.
Group = list[int]
# The positions of the Docs that each fold holds out.
Folds = Sequence[list[int]]


def split_dataset(
    dataset: Dataset, *, seed: int, name: str = "dev", report: Report
) -> tuple[Dataset, Dataset]:
    """Split into train and dev, stratified. Every label keeps a row in training."""
    size = len(dataset.docs)
    limit = MAX_DEV_SCORES // max(len(dataset.labels), 1)
    limit = min(max(limit, MANY_LABELS_DEV_ROWS), MAX_DEV_ROWS)
    share = min(max(DEV_SHARE, MIN_DEV_ROWS / size), MAX_DEV_SHARE, limit / size)
    groups = _shuffled_groups(dataset, seed, report)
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
            if len(group) <= 2 * owed and hold_out(group):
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


def make_folds(
    dataset: Dataset, count: int, *, seed: int, report: Report = silent
) -> Folds:
    """Make at most `count` folds, stratified. Copies share a fold."""
    labels = [doc_labels(doc, dataset.task) for doc in dataset.docs]
    strata = _strata(dataset, _shuffled_groups(dataset, seed, report), labels, count)
    groups = [group for stratum in strata for group in stratum]
    folds = ([i for x in groups[first::count] for i in x] for first in range(count))
    return [sorted(fold) for fold in folds if fold]


def near_copies(dataset: Dataset) -> np.ndarray:
    """Give each row a number that its copies and near copies share."""
    labels: Sequence[Hashable] = [None] * len(dataset.docs)
    if dataset.task == "regression":
        values = np.array([doc.cats[dataset.labels[0]] for doc in dataset.docs])
        labels = (values > np.median(values)).tolist()
    elif dataset.task in ("textcat", "multilabel"):
        labels = [frozenset(doc_labels(doc, dataset.task)) for doc in dataset.docs]
    return group_copies(dataset.texts, labels)


def find_groups(dataset: Dataset, report: Report = silent) -> np.ndarray:
    """Number the groups of rows that must be held out together.

    They are the near copies or, where those make too few groups, the exact ones.
    """
    groups = near_copies(dataset)
    labels = len(dataset.labels) if dataset.task == "textcat" else 0
    if (count := groups.max() + 1) >= max(MIN_GROUPS, MIN_LABEL_GROUPS * labels):
        return groups
    exact = number_alike(map(plain_form, dataset.texts))
    if 2 * count > exact.max() + 1:
        return groups
    report(
        f"Warning: the {len(groups):,} rows are near copies of only {count:,} text(s), "
        "too few to hold any out. So the scores hold only for more copies of these, "
        "and say nothing of other texts. Add rows that are worded differently."
    )
    return exact


def find_copies(dataset: Dataset, of: Dataset, report: Report = silent) -> np.ndarray:
    """Mark the rows of `dataset` that are in a group with a row of the other."""
    if not (dataset.docs and of.docs):
        return np.zeros(len(dataset.docs), bool)
    groups = find_groups(concatenate(of, dataset), report)
    return np.isin(groups[len(of.docs) :], groups[: len(of.docs)])


def by_source(dataset: Dataset) -> tuple[Dataset, Dataset]:
    """Part the rows that people labelled from those that a model did."""
    by_people = np.array([label_source(x) == "person" for x in dataset.docs], bool)
    return where(dataset, by_people), where(dataset, ~by_people)


def fit_to_score(dataset: Dataset, report: Report) -> Dataset:
    """Keep the rows that people labelled or, if there are none, all of them."""
    people, others = by_source(dataset)
    if not people.docs:
        report("No person gave these labels, so scores show only agreement with them.")
    elif others.docs:
        report(f"The {len(others.docs):,} row(s) that a model labelled are not scored.")
    return people if people.docs and others.docs else dataset


def _shuffled_groups(dataset: Dataset, seed: int, report: Report) -> list[Group]:
    members: dict[int, Group] = defaultdict(list)
    for i, number in enumerate(find_groups(dataset, report).tolist()):
        members[number].append(i)
    groups = list(members.values())
    random.Random(seed).shuffle(groups)
    return groups


def doc_labels(doc: Doc, task: Task) -> list[str]:
    """List the labels or tags that apply to a Doc."""
    if task == "tagger":
        return sorted({token.tag_ for token in doc if token.tag})
    if task in ("regression", "parser"):
        return []
    return [label for label, value in doc.cats.items() if value >= 0.5]


def _strata(
    dataset: Dataset, groups: list[Group], labels: list[list[str]], step: int
) -> list[list[Group]]:
    """Sort the groups into strata, each of which keeps their shuffled order."""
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
    """Join the rows of both, with the task, options and path of `first`."""
    return replace(
        first,
        docs=first.docs + second.docs,
        labels=sorted({*first.labels, *second.labels}),
        lines=[file_line(d.path, line) for d in (first, second) for line in d.lines],
    )


def subset(dataset: Dataset, positions: Sequence[int]) -> Dataset:
    """Take the rows at these positions."""
    return replace(
        dataset,
        docs=[dataset.docs[i] for i in positions],
        labels=list(dataset.labels),
        lines=[dataset.lines[i] for i in positions],
    )


def where(dataset: Dataset, marks: Sequence[bool] | np.ndarray) -> Dataset:
    """Take the rows that are marked."""
    return subset(dataset, np.flatnonzero(marks).tolist())
