"""What `neural_textcat` reads from examples: texts, true scores and weights."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from spacy.tokens import Doc
from spacy.training import Example

from ...architectures.excerpts import excerpts
from ...runtime.decisions import CatsTask
from ..gold import is_complete, with_features

WEIGHT_KEY = "weight"

ClassWeights = Literal["balanced"] | dict[str, float] | None


class Target(NamedTuple):
    """A text to learn from. `cats` is `None` if it has no labels for this component.

    In multi-label, a label that `cats` leaves out is 0 if `complete`, and else unknown.
    """

    doc: Doc
    cats: dict[str, float] | None
    weight: float
    complete: bool = True

    @classmethod
    def of(cls, gold: Doc) -> "Target":
        """Make the target of a Doc that the reader has labelled."""
        weight = gold.user_data.get(WEIGHT_KEY, 1.0)
        return cls(gold, gold.cats, weight, is_complete(gold))


def lists_noes(examples: Iterable[Example], prefix: str) -> bool:
    """Say whether a corpus writes out its noes, so that what it omits is unknown.

    A Doc with a 0 for every label only says that none applies, and shows nothing.
    """
    golds = [example.reference for example in examples]
    rows = [_without_prefix(gold.cats, prefix) for gold in golds]
    labels = len({name for row in rows for name in row})
    return any(map(is_complete, golds)) or any(
        0 in row.values() and (any(row.values()) or len(row) < labels) for row in rows
    )


def read_targets(
    examples: Iterable[Example],
    prefix: str,
    spans: str | None,
    tree_keys: Sequence[str],
    *,
    has_noes: bool,
) -> Iterator[Target]:
    """Yield a target for each example and, with `spans`, for each labelled span.

    `has_noes` is what `lists_noes` says of the corpus that the examples are from.
    """
    for example in examples:
        gold = example.reference
        doc = with_features(example.predicted, gold)
        weight = gold.user_data.get(WEIGHT_KEY, 1.0)
        if not isinstance(weight, int | float | np.number) or not 0 <= weight < np.inf:
            raise ValueError(
                f'user_data["{WEIGHT_KEY}"] must be a number, at least 0, but is '
                f"{weight!r}."
            )
        cats = _without_prefix(gold.cats, prefix)
        # Other components' labels, or those of spans, say nothing about this text.
        unlabelled = not cats and (prefix or spans)
        complete = is_complete(gold) or not has_noes
        yield Target(doc, None if unlabelled else cats, float(weight), complete)
        if spans is not None:
            labelled = _labelled_spans(doc, gold, spans, prefix)
            parts = excerpts(
                doc, (np.arange(*bounds) for bounds in labelled), tree_keys
            )
            for part, cats in zip(parts, labelled.values(), strict=True):
                yield Target(part, cats, float(weight), 0 not in cats.values())


def is_labelled(target: Target, task: CatsTask) -> bool:
    """Say whether a target has anything to teach."""
    if target.cats is None:
        return False
    if task == "multilabel":
        return target.complete or any(x is not None for x in target.cats.values())
    return any(target.cats.values()) if task == "textcat" else bool(target.cats)


def true_labels(targets: Iterable[Target]) -> set[str]:
    """Find the labels that some target gives a value other than 0."""
    items = (item for target in targets for item in (target.cats or {}).items())
    return {label for label, value in items if value}


def _labelled_spans(
    doc: Doc, gold: Doc, key: str, prefix: str
) -> dict[tuple[int, int], dict[str, float]]:
    labelled: dict[tuple[int, int], dict[str, float]] = {}
    for span in gold.spans.get(key, []):
        cats = _without_prefix(
            span._.cats or ({span.label_: 1.0} if span.label_ else {}), prefix
        )
        found = doc.char_span(span.start_char, span.end_char, alignment_mode="expand")
        if cats and found:
            labelled.setdefault((found.start, found.end), {}).update(cats)
    return labelled


def _without_prefix(cats: Mapping[str, float], prefix: str) -> dict[str, float]:
    if not prefix:
        return dict(cats)
    return {
        name[len(prefix) :]: value
        for name, value in cats.items()
        if name.startswith(prefix)
    }


def infer_task(targets: Sequence[Target]) -> CatsTask:
    """Work out the task: labels are exclusive if each text's values add up to 1."""
    totals = [sum(v or 0.0 for v in t.cats.values()) for t in targets if t.cats]
    names = {name for target in targets for name in target.cats or ()}
    exclusive = len(names) != 1 and np.allclose(totals, 1, atol=1e-3)
    return "textcat" if exclusive else "multilabel"


def truth_matrix(
    targets: Sequence[Target], labels: Sequence[str], task: CatsTask
) -> np.ndarray:
    """Give the true values, as (texts, labels). An unknown one is NaN."""
    truth = sparse_truth(targets, labels, task).toarray()
    truth[[not is_labelled(target, task) for target in targets]] = np.nan
    return truth


def sparse_truth(
    targets: Sequence[Target], labels: Sequence[str], task: CatsTask
) -> csr_array:
    """Give the true values as a sparse matrix. An unlabelled text's row is empty."""
    column = {label: i for i, label in enumerate(labels)}
    unknown = dict.fromkeys(labels, np.nan)
    columns: list[int] = []
    values: list[float] = []
    ends = [0]
    for target in targets:
        cats = (target.cats or {}) if is_labelled(target, task) else {}
        is_partial = task == "multilabel" and cats and not target.complete
        if task == "regression" or is_partial:
            cats = unknown | cats
        if task != "regression" and cats:
            cats = {name: value for name, value in cats.items() if value != 0}
            _check_classes(cats, task)
        for name, value in cats.items():
            if name in column:
                columns.append(column[name])
                values.append(value)
        ends.append(len(columns))
    entries = np.array(values, float), np.array(columns, np.int32), ends
    if np.isinf(entries[0]).any():
        raise ValueError("neural_textcat: a value in doc.cats is infinite.")
    return csr_array(entries, shape=(len(targets), len(labels)))


def _check_classes(cats: Mapping[str, float], task: CatsTask) -> None:
    given = {name: value for name, value in cats.items() if value}
    if any(value < 0 or value > 1 for value in given.values()):
        raise ValueError(
            f"neural_textcat: the values in doc.cats must be from 0 to 1, but are "
            f'{given}. To predict numbers, set task = "regression".'
        )
    if task == "textcat" and not abs(sum(given.values()) - 1) < 1e-2:
        raise ValueError(
            f"neural_textcat: exclusive labels must add up to 1, but are {given}. If "
            'a text can have several, set task = "multilabel".'
        )


def class_weights(
    setting: ClassWeights, truth: csr_array, labels: Sequence[str], task: CatsTask
) -> dict[str, float]:
    """Work out each label's weight from the setting and the labelled texts' `truth`."""
    if not isinstance(setting, str):
        return dict(setting or {})
    totals, left_open = (
        np.bincount(truth.indices, values, len(labels))
        for values in (np.nan_to_num(truth.data), np.isnan(truth.data))
    )
    positives = np.maximum(totals, 1)
    # Every label then weighs as much as any other, or as its own negatives.
    if task == "textcat":
        others = positives.mean()
    else:
        others = np.maximum(truth.shape[0] - left_open - totals, 1)
    return dict(zip(labels, (others / positives).tolist(), strict=True))
