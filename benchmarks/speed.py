"""Rates from raw, unseen text to labels, beside fastText's, and what serving costs."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import median
from unittest import mock

import spacy

import spacy_neuralcls
from spacy_neuralcls.runtime.engine import KERNELS_VARIABLE

from . import sets
from .accuracy import DEFAULT
from .contenders import Contender, Ours, Peer
from .report import rounded, write_table
from .runs import Scores, kept
from .timing import ROUNDS, Labeller, piping, rate_ratio, seconds

SETS = ("sst2", "banking77", "emotion7")
LONG_WORDS = 500
WARM_UP_TEXTS = 10_000
# A round's warm-up and its timing each get only as many texts as fit in this.
SECONDS_A_STAGE = 2.0
TRIAL_TEXTS = 20

FIRST_ANSWER = """
import json, sys, time, spacy_neuralcls
spacy_neuralcls.load(sys.argv[1]).predict(["My parcel is late."])
peak = open("/proc/self/status").read().partition("VmHWM:")[2].split()[0]
print(json.dumps([time.process_time(), 1024 * int(peak)]))
"""


def timed_texts(data: str, is_long: bool) -> list[str]:
    """Give the test texts, or the dev and test texts joined into long ones."""
    if not is_long:
        return sets.texts(data, "test")
    words = " ".join(sets.texts(data, "dev", "test")).split()
    starts = range(0, len(words) - LONG_WORDS, LONG_WORDS)
    return [" ".join(words[start : start + LONG_WORDS]) for start in starts]


def warmed(label: Labeller, texts: Sequence[str]) -> Labeller:
    label(texts)
    return label


def within_budget(label: Labeller, texts: list[str]) -> list[str]:
    """Thin out the texts for a slow model."""
    label(texts[:TRIAL_TEXTS])
    each = seconds(label, texts[-TRIAL_TEXTS:]) / TRIAL_TEXTS
    return texts[:: 1 + int(each * len(texts) / SECONDS_A_STAGE)]


@kept
def time_fasttext(folder: Path, data: str, is_long: bool) -> Scores:
    label, texts = Peer(data, "fastText").load(), timed_texts(data, is_long)
    return {"rate": len(texts) / median(seconds(label, texts) for _ in range(ROUNDS))}


@kept
def time_beside_fasttext(
    folder: Path, contender: Contender, is_long: bool, kernels: str, is_warm: bool
) -> Scores:
    known = sets.texts(contender.data, "train")[:WARM_UP_TEXTS]
    with mock.patch.dict(os.environ, {KERNELS_VARIABLE: kernels} if kernels else {}):
        texts = within_budget(contender.load(), timed_texts(contender.data, is_long))
        warm_up = within_budget(contender.load(), known) if is_warm else []
        # fastText keeps nothing from one call to the next.
        peer = Peer(contender.data, "fastText").load()
        ratio = rate_ratio(
            lambda: warmed(contender.load(), warm_up),
            lambda: warmed(peer, texts),
            texts,
        )
    return {"ratio": ratio}


def ratio(
    contender: Contender, is_long: bool = False, kernels: str = "", is_warm: bool = True
) -> float:
    """Give a model's rate as a multiple of fastText's on the same texts."""
    if contender == Peer(contender.data, "fastText"):
        return 1.0
    return time_beside_fasttext(contender, is_long, kernels, is_warm).scores["ratio"]


def rate(contender: Contender) -> float:
    """Give a model's test texts a second, on the scale of fastText's one timing."""
    return ratio(contender) * time_fasttext(contender.data, False).scores["rate"]


@kept
def serving_costs(folder: Path, data: str) -> Scores:
    path = Ours(data).path()
    known, dev, test = (sets.texts(data, split) for split in sets.SPLITS)
    known = known[:WARM_UP_TEXTS]

    def load(threads: int) -> Labeller:
        # Each thread keeps its own words, so the second pass deals them out anew.
        label = warmed(spacy_neuralcls.load(path, threads=threads).predict, known)
        return warmed(label, known[::-1])

    label = load(1)
    latency = median(seconds(label, [text], time.perf_counter) for text in test)
    command = [sys.executable, "-c", FIRST_ANSWER, str(path)]
    starts = [json.loads(subprocess.check_output(command)) for _ in range(ROUNDS)]
    start_seconds, peak = map(median, zip(*starts, strict=True))
    of_blank = rate_ratio(
        lambda: warmed(piping(spacy.load(path.with_name("model-best"))), known),
        lambda: warmed(piping(spacy.blank("en")), known),
        test,
    )
    threads = rate_ratio(partial(load, 2), partial(load, 1), dev + test, time.monotonic)
    return {
        "One text alone, ms": f"{1000 * latency:.2f}",
        "New process to first answer, CPU s": f"{start_seconds:.2f}",
        "Peak memory by then, MB": f"{peak / 1e6:.0f}",
        "Rate of `nlp.pipe` over a blank pipeline's": f"{of_blank:.2f}",
        "Rate on two threads over one": f"{threads:.2f}",
    }


def main() -> None:
    columns = [*((data, False) for data in SETS), ("emotion7", True)]
    routes = {
        f"{DEFAULT}, as a multiple": lambda data, is_long: ratio(Ours(data), is_long),
        "Just loaded": lambda data, is_long: ratio(Ours(data), is_long, is_warm=False),
        "With no early exit": lambda data, is_long: ratio(
            Ours(data, early_exit=False), is_long
        ),
        "Portable kernels": lambda data, is_long: ratio(
            Ours(data), is_long, "portable"
        ),
        "Linear SVM": lambda data, is_long: ratio(Peer(data, "Linear SVM"), is_long),
    }
    rates = (time_fasttext(*column).scores["rate"] for column in columns)
    rows = [["fastText, texts a second", *map(rounded, rates)]]
    for title, measure in routes.items():
        rows.append([title, *(f"{measure(*column):.2f}" for column in columns)])
    write_table("speed", ["", *SETS, f"{LONG_WORDS} words"], rows)
    costs = [serving_costs(data).scores for data in SETS]
    rows = [[title, *(each[title] for each in costs)] for title in costs[0]]
    write_table("serving", ["", *SETS], rows)
