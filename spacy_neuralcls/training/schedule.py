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
# A tagger learns from every token, so its batches are counted in those. A pass has
# this many batches, if their sizes allow.
TAGGER_BATCH_TOKENS, TAGGER_BATCHES = (200, 800), 100
TAGGER_STEPS_FACTOR = 225

# A narrow network's step is much overhead, so it takes fewer and larger ones.
NARROW_BATCH_TEXTS = (32, 64)
NARROW_BATCH_TOKENS = (200, 2000)
NARROW_STEPS_FACTOR = 85
# Few rows are learned sooner, and cross-validation repeats each step.
FEW_ROWS_STEPS_SHARE = 0.6
# With few rows, the steps follow the logarithm of the number of labels instead.
NARROW_LABELS_FACTOR = 80
NARROW_MAX_TOKENS = 3_500_000
# Cross-validation repeats a run, so few rows have a lower limit.
FEW_ROWS, FEW_ROWS_MAX_TOKENS = 2000, 400_000
# Where the last layer starts solved, this share of the steps is enough, if it makes
# so many passes.
SOLVED_STEPS_SHARE, SOLVED_PASSES = 0.4, 6
# Texts of more tokens than this, on average, end less accurate from that start.
SOLVED_LENGTH = 64
# Training stops after this many evaluations with no gain.
PATIENCE = 4


class Size(NamedTuple):
    texts: int = 10_000
    tokens: int = 200_000
    labels: int = 2

    @classmethod
    def of(cls, docs: Sequence[Doc]) -> "Size":
        labels = {label for doc in docs for label in doc.cats}
        return cls(len(docs), sum(map(len, docs)), max(len(labels), 1))


class Schedule(NamedTuple):
    batch_tokens: int
    steps: int
    eval_frequency: int
    # The steps after the best one at which training stops, or 0 for no limit.
    patience: int = 0


def schedule(size: Size, effort: float, *, parser: bool = False) -> Schedule:
    low, high = BATCH_TOKENS
    batch = min(max(round(BATCH_TEXTS * size.tokens / size.texts), low), high)
    batches = max(size.tokens / batch, 1)
    steps = min(STEPS_FACTOR * math.sqrt(batches), MAX_TOKENS / batch) * effort
    if parser:
        steps = min(steps, max(PARSER_PASSES * batches, PARSER_MIN_STEPS))
    frequency = math.ceil(max(steps, MIN_PASSES * batches) / EVALUATIONS)
    return Schedule(batch, EVALUATIONS * frequency, frequency, PATIENCE * frequency)


def tagger_schedule(size: Size) -> Schedule:
    """Plan the default tagger's run from a base, where more passes still help."""
    low, high = TAGGER_BATCH_TOKENS
    batch = min(max(size.tokens // TAGGER_BATCHES, low), high)
    batches = max(size.tokens / batch, 1)
    steps = min(TAGGER_STEPS_FACTOR * math.sqrt(batches), MAX_TOKENS / batch)
    frequency = math.ceil(max(steps, MIN_PASSES * batches) / EVALUATIONS)
    return Schedule(batch, EVALUATIONS * frequency, frequency, PATIENCE * frequency)


def narrow_schedule(size: Size, effort: float, *, solved: bool = False) -> Schedule:
    is_few, (low, high) = size.texts < FEW_ROWS, NARROW_BATCH_TOKENS
    texts = NARROW_BATCH_TEXTS[0 if is_few else 1]
    batch = min(max(round(texts * size.tokens / size.texts), low), high)
    batches = max(size.tokens / batch, 1)
    share = FEW_ROWS_STEPS_SHARE if is_few else 1
    steps = max(
        NARROW_STEPS_FACTOR * share * math.sqrt(batches),
        NARROW_LABELS_FACTOR * math.log(2 * size.labels),
    )
    steps = min(steps, (FEW_ROWS_MAX_TOKENS if is_few else NARROW_MAX_TOKENS) / batch)
    if solved:
        steps = min(max(SOLVED_STEPS_SHARE * steps, SOLVED_PASSES * batches), steps)
    frequency = math.ceil(max(steps * effort, MIN_PASSES * batches) / EVALUATIONS)
    return Schedule(batch, EVALUATIONS * frequency, frequency, PATIENCE * frequency)
