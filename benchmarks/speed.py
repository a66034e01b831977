"""The models of `neuralcls train` beside their peers: speed, memory, size and accuracy.

Run it from the project's folder, on Linux, with nothing else running:
OMP_NUM_THREADS=1 python -m benchmarks.speed
"""

import multiprocessing
import os
import random
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import ExitStack
from statistics import median
from typing import Annotated, Any

import typer

from . import speed_worker as worker
from .contenders import CONTENDERS, DISTILBERT, MINILM
from .runs import Scores, cached
from .timing import ROUNDS

SENTENCES = 3000
WARM_UP_TEXTS = 3000
SINGLES = 100
LONG_TEXTS = 50
LONG_WORDS = 500
# The slowest are timed on only one text in so many.
THINNING = {MINILM.title: 5, DISTILBERT.title: 10}


class Workers:
    """The contenders' processes. Only one works at a time."""

    def __init__(self, workers: dict[str, Executor]) -> None:
        self._workers = workers

    def load(self, gpu_id: int, warm_up: Sequence[str]) -> None:
        for title, pool in self._workers.items():
            pool.submit(worker.load, title, gpu_id).result()
        self.thinned(worker.seconds, warm_up)

    def peak_bytes(self) -> dict[str, int]:
        workers = self._workers.items()
        return {x: pool.submit(worker.peak_bytes).result() for x, pool in workers}

    def thinned(self, function: Callable, texts: Sequence[str]) -> dict[str, Any]:
        return {
            title: pool.submit(function, _thin(texts, title)).result()
            for title, pool in self._workers.items()
        }

    def rates(self, texts: Sequence[str]) -> dict[str, float]:
        turns = [texts[turn::ROUNDS] for turn in range(ROUNDS)]
        times = [self.thinned(worker.seconds, turn) for turn in turns]
        return {
            x: sum(len(_thin(turn, x)) for turn in turns) / sum(t[x] for t in times)
            for x in self._workers
        }


def _thin(texts: Sequence[str], title: str) -> Sequence[str]:
    return texts[:: THINNING.get(title, 1)]


def fresh_texts() -> dict[str, list[str]]:
    """SST's sentences, dealt out so that no measure has another's."""
    from .sets import read_docs

    splits = ("train", "dev", "test")
    texts = sorted({doc.text for split in splits for doc in read_docs("sst5", split)})
    random.Random(0).shuffle(texts)
    dealt = {
        name: [texts.pop() for _ in range(count)]
        for name, count in (("sentences", SENTENCES), ("single", SINGLES))
    }
    dealt["long"] = []
    for _ in range(LONG_TEXTS):
        words: list[str] = []
        while len(words) < LONG_WORDS:
            words += texts.pop().split()
        dealt["long"].append(" ".join(words[:LONG_WORDS]))
    return dealt | {"warm_up": texts[:WARM_UP_TEXTS]}


def measure(gpu_id: int) -> Scores:
    """By measure, and then by contender."""
    texts = fresh_texts()
    found: Scores = {}
    # The tokenizers of transformers have a pool of threads of their own.
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    spawn = multiprocessing.get_context("spawn")
    with ExitStack() as stack:
        pools = (stack.enter_context(ProcessPoolExecutor(1, spawn)) for _ in CONTENDERS)
        workers = Workers(dict(zip(CONTENDERS, pools, strict=True)))
        workers.load(gpu_id, texts["warm_up"])
        found["sentences"] = workers.rates(texts["sentences"])
        found["long"] = workers.rates(texts["long"])
        singles = workers.thinned(worker.latencies, texts["single"])
        found["latency"] = {title: median(times) for title, times in singles.items()}
        found["memory"] = workers.peak_bytes()
    return found


def main(
    gpu_id: Annotated[int, typer.Option(help="Also time them on this GPU.")] = -1,
) -> None:
    """Runs are kept in metrics/benchmark. Delete one there to measure it again."""
    from .speed_report import write_gpu_table, write_report

    for contender in CONTENDERS.values():
        contender.accuracy()
    write_report(cached("speed", lambda: measure(-1)))
    if gpu_id >= 0:
        write_gpu_table(cached("speed_gpu", lambda: measure(gpu_id)))


if __name__ == "__main__":
    typer.run(main)
