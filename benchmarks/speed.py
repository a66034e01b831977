"""Every encoder beside its peers: speed, memory, size and accuracy, in one run.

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
from .contenders import BLANK, CONTENDERS, DATA
from .runs import Scores, cached
from .timing import ROUNDS

SENTENCES = 3000
SINGLES = 100
LONG_TEXTS = 50
LONG_WORDS = 500


class Field:
    """The contenders' processes. Only one works at a time."""

    def __init__(self, workers: dict[str, Executor]) -> None:
        self._workers = workers

    def each(self, function: Callable, *arguments: Any) -> dict[str, Any]:
        workers = self._workers.items()
        return {x: pool.submit(function, *arguments).result() for x, pool in workers}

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
    return texts[:: CONTENDERS[title].thinning]


def fresh_texts() -> dict[str, list[str]]:
    """SST's sentences, dealt out so that no measure has another's."""
    from .sets import read_docs

    splits = ("train", "dev", "test")
    texts = sorted({doc.text for split in splits for doc in read_docs("sst5", split)})
    random.Random(0).shuffle(texts)
    dealt = {}
    for name, count in {"one": SENTENCES, "two": SENTENCES, "single": SINGLES}.items():
        dealt[name] = [texts.pop() for _ in range(count)]
    for name, count in {"long_one": LONG_TEXTS, "long_two": LONG_TEXTS}.items():
        dealt[name] = []
        for _ in range(count):
            words: list[str] = []
            while len(words) < LONG_WORDS:
                words += texts.pop().split()
            dealt[name].append(" ".join(words[:LONG_WORDS]))
    return dealt | {"warm_up": texts}


def measure(gpu_id: int) -> Scores:
    """By measure, and then by contender."""
    from .sets import prepare, read

    prepare(DATA, None)
    texts, found = fresh_texts(), {}
    # The tokenizers of transformers have a pool of threads of their own.
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    spawn = multiprocessing.get_context("spawn")
    with ExitStack() as stack:
        field = Field(
            {
                title: stack.enter_context(
                    ProcessPoolExecutor(1, spawn, worker.load, (title, gpu_id))
                )
                for title in CONTENDERS
            }
        )
        field.each(worker.use_threads, 1)
        field.thinned(worker.seconds, texts["warm_up"])
        found["one"] = field.rates(texts["one"])
        found["again"] = field.rates(texts["one"])
        found["long_one"] = field.rates(texts["long_one"])
        singles = field.thinned(worker.latencies, texts["single"])
        found["latency"] = {title: median(times) for title, times in singles.items()}
        found["memory"] = field.each(worker.peak_bytes)
        field.each(worker.use_threads, 2)
        found["two"] = field.rates(texts["two"])
        found["long_two"] = field.rates(texts["long_two"])
        found["accuracy"] = field.each(worker.accuracy, read(DATA, "test"))
    del found["accuracy"][BLANK]
    return found


def main(
    gpu_id: Annotated[int, typer.Option(help="Also time them on this GPU.")] = -1,
) -> None:
    """Runs are kept in metrics/benchmark. Delete one there to measure it again."""
    from .speed_report import write_gpu_table, write_report

    for contender in CONTENDERS.values():
        contender.train()
    write_report(cached("speed", lambda: measure(-1)))
    if gpu_id >= 0:
        write_gpu_table(cached("speed_gpu", lambda: measure(gpu_id)))


if __name__ == "__main__":
    typer.run(main)
