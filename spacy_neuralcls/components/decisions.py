"""From a text's scores to its answer."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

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
