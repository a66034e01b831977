"""From a text's scores to its answer."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice, repeat
from numbers import Real
from typing import Literal, NamedTuple

import numpy as np

from ..messages import option

CatsTask = Literal["textcat", "multilabel", "regression"]


class Decision(NamedTuple):
    """A model's answer for one text.

    Attributes:
        labels: The labels that apply, likeliest first. It is empty where none does,
            or where a model of exclusive labels abstains.
        confidence: The probability of the likeliest exclusive label. In multi-label
            it is that of the last label or, with none, of the likeliest not applying.
    """

    labels: tuple[str, ...]
    confidence: float


class Candidate(NamedTuple):
    """One of a text's likeliest labels."""

    label: str
    probability: float


class RankedDecision(NamedTuple):
    """A `Decision`, with the text's likeliest labels whatever the thresholds."""

    labels: tuple[str, ...]
    confidence: float
    top: tuple[Candidate, ...]


# The answer for a text that has nothing but white space and invisible characters.
NO_TEXT = Decision((), 0.0)


def check_threshold(threshold: float) -> float:
    """Refuse anything but a probability. NaN fails the comparison too."""
    is_number = isinstance(threshold, Real) and not isinstance(threshold, bool)
    if not is_number or not 0 <= threshold <= 1:
        raise ValueError(
            f"{option('threshold')} must be a probability from 0 to 1, but is "
            f"{threshold!r}."
        )
    return float(threshold)


def choose_thresholds(
    own: Mapping[str, float], labels: Sequence[str], threshold: float | None
) -> Mapping[str, float]:
    """Use the model's `own` thresholds, unless the caller gave one for all labels."""
    if threshold is None:
        return own
    return dict.fromkeys(labels, check_threshold(threshold))


def choose(
    cats: Mapping[str, float], thresholds: Mapping[str, float], *, exclusive: bool
) -> Decision:
    """The labels that reach their thresholds, likeliest first."""
    best = max(cats, key=cats.__getitem__)
    if exclusive:
        # A text without tokens scores zero everywhere.
        answers = cats[best] > 0 and cats[best] >= thresholds.get(best, 0.0)
        return Decision((best,) if answers else (), cats[best])
    chosen = [name for name in cats if cats[name] >= thresholds.get(name, 0.5)]
    chosen.sort(key=cats.__getitem__, reverse=True)
    return Decision(tuple(chosen), cats[chosen[-1]] if chosen else 1 - cats[best])


def choose_all(
    scores: np.ndarray,
    labels: Sequence[str],
    thresholds: Mapping[str, float],
    *,
    exclusive: bool,
) -> list[Decision]:
    """Apply `choose` to each row of (texts, labels) scores."""
    default = 0.0 if exclusive else 0.5
    needed = np.array([thresholds.get(label, default) for label in labels])
    answers, confidences = (_choose_one if exclusive else _choose_many)(
        scores, labels, needed
    )
    pairs = zip(answers, confidences.tolist(), strict=True)
    # Decision's own constructor would run Python code for each text.
    return [*map(tuple.__new__, repeat(Decision), pairs)]


def rank_all(
    scores: np.ndarray, labels: Sequence[str], count: int
) -> list[tuple[Candidate, ...]]:
    """List the `count` likeliest labels for each row of (texts, labels) scores."""
    # A stable sort breaks ties as the answer does.
    order = np.argsort(-scores, axis=1, kind="stable")[:, :count]
    rows = zip(
        order.tolist(), np.take_along_axis(scores, order, 1).tolist(), strict=True
    )
    return [
        tuple(map(Candidate, (labels[i] for i in best), values))
        for best, values in rows
    ]


def _choose_one(
    scores: np.ndarray, labels: Sequence[str], needed: np.ndarray
) -> tuple[Iterable[tuple[str, ...]], np.ndarray]:
    best = scores.argmax(axis=1)
    confidences = scores[np.arange(len(scores)), best]
    best[(confidences <= 0) | (confidences < needed[best])] = -1
    answers = [*((label,) for label in labels), ()]
    return map(answers.__getitem__, best.tolist()), confidences


def _choose_many(
    scores: np.ndarray, labels: Sequence[str], needed: np.ndarray
) -> tuple[Iterable[tuple[str, ...]], np.ndarray]:
    is_chosen = scores >= needed
    texts, columns = np.nonzero(is_chosen)
    columns = columns[np.lexsort((-scores[is_chosen], texts))]
    names, counts = map(labels.__getitem__, columns.tolist()), is_chosen.sum(axis=1)
    weakest = scores.min(axis=1, where=is_chosen, initial=np.inf)
    confidences = np.where(counts > 0, weakest, 1 - scores.max(axis=1))
    return (tuple(islice(names, count)) for count in counts.tolist()), confidences
