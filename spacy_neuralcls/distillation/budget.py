"""How many texts a teacher can afford to read, and how long that will take."""

import math
import random
import time
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..data.limits import text_limit
from ..messages import Report
from .teachers.fine_tuning import count_passes
from .teachers.fitting import TRIAL_ROWS, stays_frozen
from .teachers.pool import TextPool
from .teachers.transformer import Transformer

# By default, made-up texts have this many words, in at most so many for each real one.
WORDS = 600_000
MAX_COPIES = 30
# Work is word pieces times the weights that each is multiplied by. This is the most for
# made-up texts. With few rows, the others are for those and for the unlabelled ones.
MADE_UP_WORK = 2e13
FROZEN_WORK, UNLABELLED_WORK = 3e12, 1.5e13
# An encoder of more weights is given short texts, and makes no word vectors.
LARGE_COST, SHORT_TOKENS = 40e6, 12
PIECES_PER_WORD = 1.5
# Learning a piece takes this many times as long as reading it.
LEARNING_FACTOR = 3.5
# Training the small networks is about this much work for each word that they read.
STUDENT_COST = 1.2e6
TIMED_PIECES = 600


class Budget(NamedTuple):
    """How many texts to make up, of at most how many tokens, and their words in all."""

    texts: int
    max_tokens: int | None
    words: float

    @classmethod
    def of(
        cls, pool: TextPool, encoder: Transformer | None, asked: int | None
    ) -> "Budget":
        length = max(float(np.mean([len(text.split()) for text in pool.whole])), 1)
        words, max_tokens = float(WORDS), None
        if encoder is not None:
            work = FROZEN_WORK if stays_frozen(pool) else MADE_UP_WORK
            words = min(words, work / encoder.cost / PIECES_PER_WORD)
            if encoder.cost > LARGE_COST:
                length, max_tokens = min(length, 0.7 * SHORT_TOKENS), SHORT_TOKENS
        if asked is None:
            most = min(MAX_COPIES * len(pool.whole), text_limit(len(pool.labels)))
            asked = min(round(words / length), most)
        return cls(asked, max_tokens, asked * length)


def affordable(
    pool: TextPool, encoder: Transformer, seed: int, report: Report
) -> TextPool:
    """Cut the unlabelled texts to a sample, if a frozen encoder would be too slow."""
    if not stays_frozen(pool) or encoder.cost <= LARGE_COST:
        return pool
    texts = random.Random(seed).sample(pool.unlabelled, len(pool.unlabelled))
    work = encoder.count_pieces(texts).cumsum() * encoder.cost
    if (count := int(work.searchsorted(UNLABELLED_WORK))) == len(texts):
        return pool
    report(
        f"This encoder is slow, so it reads a sample of {count:,} of the "
        f"{len(texts):,} unlabelled texts."
    )
    unused = set(texts[count:])
    whole = [text for text in pool.whole if text not in unused]
    return replace(pool, unlabelled=texts[:count], whole=whole)


def expected_minutes(
    pool: TextPool, encoder: Transformer, budget: Budget, *, fits: bool, runs: int
) -> int:
    """Estimate the time by trying the encoder. Each network trains `runs` times."""
    lengths = encoder.count_pieces(pool.labelled.texts)
    # The run's batches have texts of like length, and so little padding.
    longer = lengths.argsort()[len(lengths) // 2 :]
    timed = longer[: lengths[longer].cumsum().searchsorted(TIMED_PIECES) + 1]
    sample = [pool.labelled.texts[i] for i in timed]
    # The first call also reads the weights from the disk.
    encoder.predict(sample)
    start = time.perf_counter()
    encoder.predict(sample)
    seconds_a_piece = (time.perf_counter() - start) / lengths[timed].sum()
    labelled = int(lengths.sum())
    pieces = labelled + encoder.count_pieces(pool.unlabelled).sum()
    pieces += PIECES_PER_WORD * budget.words
    student_pieces = 4 * runs * pieces * STUDENT_COST / max(encoder.cost, STUDENT_COST)
    if fits and not stays_frozen(pool):
        pieces += lengths[:TRIAL_ROWS].sum()
        pieces += LEARNING_FACTOR * count_passes(labelled) * labelled
    return math.ceil((pieces + student_pieces) * seconds_a_piece / 60)
