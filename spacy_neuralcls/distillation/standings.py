"""Teacher, student and undistilled student side by side."""

import timeit
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple, cast

import numpy as np
import torch
from spacy.language import Language

from ..data.dataset import Dataset
from ..evaluation.collect import collect_results
from ..evaluation.metrics import Headline, score_results
from ..evaluation.results import LabelResults, Results
from ..pipelines.loading import folder_size, load_pipeline, load_trained
from ..runtime.decisions import CatsTask
from ..runtime.readout import activate
from ..wording import columns, score
from .teachers.choosing import Teacher

# A student gets faster as it meets the vocabulary. A transformer does not.
WARM_UP_TEXTS, TEACHER_WARM_UP_TEXTS = 10_000, 100
# A student's run is too short to time once. Each round loads it anew, to forget.
ROUNDS = 3


class Standing(NamedTuple):
    """`test` is `None` without a test set."""

    name: str
    dev: Headline
    test: Headline | None
    texts_per_second: float
    bytes: int


def measure(
    teacher: Teacher | None,
    students: dict[str, Path],
    held_out: Sequence[Dataset],
    warm_up: list[str],
) -> list[Standing]:
    """`held_out` is the dev set, and perhaps a test set."""
    texts = [doc.text for data in held_out for doc in data.docs]
    standings = []
    for name, path in students.items():
        trained = load_trained(path)
        runs = (partial(_pipe, load_pipeline(path)) for _ in range(ROUNDS))
        speed = median(_rate(run, warm_up[:WARM_UP_TEXTS], texts) for run in runs)
        results = [collect_results(trained, data) for data in held_out]
        standings.append(_standing(name, results, speed, folder_size(path)))
    if teacher is None:
        return standings
    count = TEACHER_WARM_UP_TEXTS if teacher.encoder else WARM_UP_TEXTS
    speed = _rate(partial(teacher.logits, fast=False), warm_up[:count], texts)
    results = [_answer(teacher, each) for each in results]
    return [_standing("teacher", results, speed, teacher.model.size), *standings]


def table(standings: list[Standing]) -> str:
    first = standings[0]
    sets = ["Dev", "Test"] if first.test else ["Dev"]
    rows = [["", *(f"{name} {first.dev.name}" for name in sets), "Texts/s", "Size"]]
    for name, dev, test, rate, size in standings:
        scores = [score(each.name, each.value) for each in (dev, test) if each]
        rows.append([name, *scores, f"{rate:,.0f}", f"{size / 1e6:,.0f} MB"])
    return columns(rows)


def _standing(name: str, results: list[Results], rate: float, size: int) -> Standing:
    dev, *test = (score_results(each).headline for each in results)
    return Standing(name, dev, test[0] if test else None, rate, size)


def _answer(teacher: Teacher, results: Results) -> Results:
    """A student's results, with the teacher's predictions instead."""
    logits = teacher.logits(results.texts, fast=False)
    scores = activate(cast(CatsTask, results.task), logits)
    scores = np.pad(scores, ((0, 0), (0, len(results.unseen))))
    if not isinstance(results, LabelResults):
        return replace(results, predicted=scores)
    cutoff = scores.max(axis=1, keepdims=True) if results.task == "textcat" else 0.5
    return replace(results, predicted=scores, chosen=scores >= cutoff)


def _pipe(nlp: Language, texts: list[str]) -> list[dict[str, float]]:
    return [doc.cats for doc in nlp.pipe(texts)]


def _rate(run: Callable[..., object], warm_up: list[str], texts: list[str]) -> float:
    """On one thread, since a second helps a transformer more than a small network."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        run(warm_up)
        # timeit holds off the collector, whose pause depends on what else is loaded.
        return len(texts) / timeit.timeit(partial(run, texts), number=1)
    finally:
        torch.set_num_threads(threads)
