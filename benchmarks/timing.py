"""Take timings that can be compared, though the machine's speed drifts."""

import gc
import time
from collections.abc import Callable, Sequence
from statistics import median
from typing import Any

import spacy
from spacy.language import Language

from .report import rounded
from .runs import Scores

ROUNDS = 5
SPACY_PIPELINE = "en_core_web_sm"

Labeller = Callable[[Sequence[str]], Sequence[Any]]
Clock = Callable[[], float]


def piping(nlp: Language) -> Labeller:
    return lambda texts: [
        max(doc.cats, key=doc.cats.__getitem__, default=None) for doc in nlp.pipe(texts)
    ]


def seconds(
    label: Labeller, texts: Sequence[str], clock: Clock = time.process_time
) -> float:
    start = clock()
    label(texts)
    return clock() - start


def rate_ratio(
    load: Callable[[], Labeller],
    load_peer: Callable[[], Labeller],
    texts: Sequence[str],
    clock: Clock = time.process_time,
) -> float:
    """Give a model's rate over its peer's, as the median of some rounds.

    Each round loads both anew, so that no cache has met the texts.
    """
    ratios = []
    for _ in range(ROUNDS):
        label, peer = load(), load_peer()
        # What loading left would otherwise be collected in one of the timings.
        gc.collect()
        ratios.append(seconds(peer, texts, clock) / seconds(label, texts, clock))
    return median(ratios)


def time_beside_spacy(
    nlp: Language, component: str, warm_up: Sequence[str], texts: Sequence[str]
) -> Scores:
    """Time a pipeline and spaCy's own `component` in turns, on each text once."""
    peer = spacy.load(SPACY_PIPELINE, enable=["tok2vec", component])
    labellers = {"ours": piping(nlp), "spacy": piping(peer)}
    totals = dict.fromkeys(labellers, 0.0)
    for label in labellers.values():
        label(warm_up)
    for turn in range(ROUNDS):
        for name, label in labellers.items():
            totals[name] += seconds(label, texts[turn::ROUNDS])
    return {name: len(texts) / total for name, total in totals.items()}


def rows_beside_spacy(rates: Scores) -> list[list[str]]:
    return [
        ["Sentences a second, from raw text", rounded(rates["ours"])],
        [f"Rate over `{SPACY_PIPELINE}`'s", f"{rates['ours'] / rates['spacy']:.1f}"],
    ]
