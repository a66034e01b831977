"""Rates that can be compared, though the machine's speed drifts."""

import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence

from spacy.language import Language

ROUNDS = 5

Labeller = Callable[[Sequence[str]], object]


def piping(nlp: Language) -> Labeller:
    return lambda texts: deque(nlp.pipe(texts), maxlen=0)


def rates(
    labellers: Mapping[str, Labeller], warm_up: Sequence[str], texts: Sequence[str]
) -> dict[str, float]:
    """Texts a CPU second. The labellers take turns, and see each text once."""
    seconds = dict.fromkeys(labellers, 0.0)
    for label in labellers.values():
        label(warm_up)
    for turn in range(ROUNDS):
        for name, label in labellers.items():
            start = time.process_time()
            label(texts[turn::ROUNDS])
            seconds[name] += time.process_time() - start
    return {name: len(texts) / seconds[name] for name in labellers}
