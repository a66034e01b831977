"""How large a batch is, and how many steps a run takes, for data of a given size."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from spacy.tokens import Doc

BATCH_TEXTS = 32
BATCH_TOKENS = (200, 4000)
# Steps are this many times the square root of the batches in one pass.
STEPS_FACTOR = 130
MIN_PASSES = 2
# Long texts make large batches. Past `MIN_PASSES`, training reads this many at most.
MAX_TOKENS = 4_000_000
EVALUATIONS = 8
# A parser's step is slow, and a small treebank has no more to give after these.
PARSER_PASSES = 50
PARSER_MIN_STEPS = 160


class Size(NamedTuple):
    texts: int = 10_000
    tokens: int = 200_000

    @classmethod
    def of(cls, docs: Sequence[Doc]) -> "Size":
        return cls(len(docs), sum(map(len, docs)))


class Schedule(NamedTuple):
    batch_tokens: int
    steps: int
    eval_frequency: int


def schedule(size: Size, effort: float, *, parser: bool = False) -> Schedule:
    low, high = BATCH_TOKENS
    batch = min(max(round(BATCH_TEXTS * size.tokens / size.texts), low), high)
    batches = max(size.tokens / batch, 1)
    steps = min(STEPS_FACTOR * math.sqrt(batches), MAX_TOKENS / batch) * effort
    if parser:
        steps = min(steps, max(PARSER_PASSES * batches, PARSER_MIN_STEPS))
    frequency = math.ceil(max(steps, MIN_PASSES * batches) / EVALUATIONS)
    return Schedule(batch, EVALUATIONS * frequency, frequency)
