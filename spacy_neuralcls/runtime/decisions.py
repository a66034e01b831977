"""From a text's scores to its answer."""

from collections.abc import Mapping, Sequence
from itertools import repeat
from typing import Literal, NamedTuple

import numpy as np

CatsTask = Literal["textcat", "multilabel", "regression"]


class Decision(NamedTuple):
    """`labels` is empty where none applies or, if exclusive, to abstain."""

    labels: tuple[str, ...]
    confidence: float


def choose(
    cats: Mapping[str, float], thresholds: Mapping[str, float], *, exclusive: bool
) -> Decision:
    """The labels that reach their thresholds, likeliest first.

    The confidence is the probability of the likeliest exclusive label. Otherwise
    it is that of the weakest label chosen or, with none, of the likeliest not
    applying.
    """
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
    """`choose` for each row of (texts, labels)."""
    if not exclusive:
        rows = (dict(zip(labels, row, strict=True)) for row in scores.tolist())
        return [choose(cats, thresholds, exclusive=False) for cats in rows]
    best, confidences = scores.argmax(axis=1), scores.max(axis=1)
    needed = np.array([thresholds.get(label, 0.0) for label in labels])
    best[(confidences <= 0) | (confidences < needed[best])] = -1
    answers = [*zip(labels), ()]
    pairs = zip(
        map(answers.__getitem__, best.tolist()), confidences.tolist(), strict=True
    )
    # Decision's own constructor would run Python code for each text.
    return [*map(tuple.__new__, repeat(Decision), pairs)]
