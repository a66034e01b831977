"""Teacher, student and undistilled student side by side."""

import math
import timeit
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple, cast

import numpy as np
import srsly

from ..data.dataset import Dataset
from ..evaluation.collect import collect_results
from ..evaluation.metrics import Headline, score_results
from ..evaluation.results import LabelResults, Results
from ..models.loading import load
from ..models.pipeline import PipelineModel
from ..runtime.decisions import CatsTask
from ..runtime.readout import activate
from ..training.contexts import one_thread
from ..training.output import HeldOut
from ..wording import columns, score
from .teachers.choosing import Teacher, size_on_disk

# A student gets faster as it meets the vocabulary. A transformer does not.
WARM_UP_TEXTS, ENCODER_WARM_UP_TEXTS = 10_000, 8
ENCODER_TIMED_CHARS = 10_000
# A student's run is too short to time once. Each round loads it anew, to forget.
ROUNDS = 3
HELD_OUT_FILE = "held_out.msgpack"


class Standing(NamedTuple):
    """One model's scores, speed and size. `test` is `None` without a test set."""

    name: str
    dev: Headline
    test: Headline | None
    texts_per_second: float
    bytes: int


def measure_network(
    name: str, folder: Path, held_out: Sequence[Dataset], warm_up: list[str]
) -> tuple[Standing, list[Results]]:
    """Score and time the network saved in `folder`, on dev and on any test set."""
    trained, dev, *test = PipelineModel(folder), *held_out
    logits = read_held_out(folder)
    results = [
        collect_results(trained, dev, held_out_logits=logits.dev if logits else None),
        *(collect_results(trained, data) for data in test),
    ]
    texts = [text for data in held_out for text in data.texts]
    models = (load(folder) for _ in range(ROUNDS))
    speed = median(_rate(x.scores, warm_up[:WARM_UP_TEXTS], texts) for x in models)
    return _standing(name, results, speed, size_on_disk(trained)), results


def measure_teacher(
    teacher: Teacher,
    labels: list[str],
    logits: list[np.ndarray],
    like: list[Results],
    warm_up: list[str],
) -> Standing:
    """Time the teacher, and score its `logits` on the sets that a network was."""
    texts = [text for results in like for text in results.texts]
    if teacher.encoder:
        warm_up = warm_up[:ENCODER_WARM_UP_TEXTS]
        texts = texts[:: math.ceil(sum(map(len, texts)) / ENCODER_TIMED_CHARS)]
    speed = _rate(teacher.logits, warm_up[:WARM_UP_TEXTS], texts)
    results = [*map(partial(_answer, labels), logits, like)]
    return _standing("teacher", results, speed, teacher.model.size)


def write_held_out(folder: Path, logits: HeldOut | None) -> None:
    if logits is not None:
        srsly.write_msgpack(folder / HELD_OUT_FILE, [*logits])


def read_held_out(folder: Path) -> HeldOut | None:
    """Read the logits of a stage's cross-validation, if it had any."""
    path = folder / HELD_OUT_FILE
    return HeldOut(*srsly.read_msgpack(path)) if path.is_file() else None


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


def _answer(labels: list[str], logits: np.ndarray, results: Results) -> Results:
    """Put the teacher's predictions in place of a network's in its results."""
    scores = activate(cast(CatsTask, results.task), logits)
    # A label that training never saw takes a last column of zeros.
    positions = {label: i for i, label in enumerate(labels)}
    order = [positions.get(label, -1) for label in results.labels]
    scores = np.pad(scores, ((0, 0), (0, 1)))[:, order]
    if not isinstance(results, LabelResults):
        return replace(results, predicted=scores)
    cutoff = scores.max(axis=1, keepdims=True) if results.task == "textcat" else 0.5
    return replace(results, predicted=scores, chosen=scores >= cutoff)


def _rate(run: Callable[..., object], warm_up: list[str], texts: list[str]) -> float:
    """Measure the texts a second on one thread, so that the models compare fairly."""
    with one_thread():
        run(warm_up)
        # timeit holds off the collector, whose pause depends on what else is loaded.
        return len(texts) / timeit.timeit(partial(run, texts), number=1)
