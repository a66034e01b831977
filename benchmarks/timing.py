"""Rates that can be compared, though the machine's speed drifts."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

ROUNDS = 5

Labeller = Callable[[Sequence[str]], Sequence[Any]]


def piping(nlp: Any) -> Labeller:
    return lambda texts: [
        max(doc.cats, key=doc.cats.get, default=None) for doc in nlp.pipe(texts)
    ]


def cpu_seconds(label: Labeller, texts: Sequence[str]) -> float:
    start = time.process_time()
    label(texts)
    return time.process_time() - start


def rates(
    labellers: Mapping[str, Labeller], warm_up: Sequence[str], texts: Sequence[str]
) -> dict[str, float]:
    """Texts a CPU second. The labellers take turns, and see each text once."""
    seconds = dict.fromkeys(labellers, 0.0)
    for label in labellers.values():
        label(warm_up)
    for turn in range(ROUNDS):
        for name, label in labellers.items():
            seconds[name] += cpu_seconds(label, texts[turn::ROUNDS])
    return {name: len(texts) / seconds[name] for name in labellers}
