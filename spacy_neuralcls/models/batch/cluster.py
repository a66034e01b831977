"""Running calls on Dask, which is an optional extra."""

import logging
import signal
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack
from multiprocessing import resource_tracker
from typing import Any, TypeVar

from tqdm import tqdm

from ...messages import option, spelling_flags, uses_flags

Result = TypeVar("Result")

LOOPBACK = "127.0.0.1"


def run_on_dask(
    calls: Sequence[Callable[[], Result]], *, scheduler: str | None, workers: int | None
) -> Generator[tuple[int, Result | None], None, None]:
    """Each call's position and result, as it ends, or `None` if it kills its worker.

    Closing the generator stops the local workers.
    """
    try:
        from distributed import Client
    except ImportError:
        raise ValueError(
            f"{option('workers')} and {option('scheduler')} need Dask. Install it "
            "with: pip install 'spacy_neuralcls[dask]'"
        ) from None
    with ExitStack() as stack:
        cluster = scheduler or _start_cluster(stack, min(workers or 1, len(calls)))
        client = stack.enter_context(Client(cluster, set_as_default=False))
        suspects = []
        for position, result in _run(client, enumerate(calls)):
            if result is None:
                suspects.append(position)
            else:
                yield position, result
        # Dask blames every call that a dead worker held, so each is tried alone.
        for position in suspects:
            yield from _run(client, [(position, calls[position])])


def _run(
    client: Any, calls: Iterable[tuple[int, Callable[[], Result]]]
) -> Iterator[tuple[int, Result | None]]:
    from distributed import KilledWorker, as_completed

    futures = {
        client.submit(_call_in_worker, call, uses_flags(), pure=False): position
        for position, call in calls
    }
    for future in as_completed(futures, loop=client.loop):
        try:
            result = future.result()
        except KilledWorker:
            result = None
        except CancelledError as error:
            raise ValueError(
                f"Dask gave up. Run this again to go on: {error}"
            ) from None
        # Or Dask would do it again if the worker that holds the result died.
        future.release()
        yield futures[future], result


def _call_in_worker(call: Callable[[], Result], flags: bool) -> Result:
    """A worker's messages spell options as those of the calling process do."""
    with spelling_flags(flags):
        return call()


def _start_cluster(stack: ExitStack, workers: int) -> Any:
    """Start it in a thread, so that an interruption cannot leave it half started."""
    from distributed import LocalCluster

    def start() -> Any:
        _block_interrupts()
        cluster = LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            memory_limit=None,
            host=LOOPBACK,
            dashboard_address=f"{LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False, "allowed_failures": 0},
            silence_logs=logging.CRITICAL,
            preload=[__name__],
        )
        return stack.enter_context(cluster)

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(start).result()


def dask_setup(worker: object) -> None:
    """Dask calls this in each local worker, as it starts."""
    # tqdm's own lock is a semaphore, of which Python warns if the worker is killed.
    tqdm.set_lock(threading.RLock())


def _block_interrupts() -> None:
    """Ctrl-C goes to every process, and workers inherit this thread's signal mask."""
    if hasattr(signal, "pthread_sigmask"):
        # If it started later, it would unblock the signal.
        resource_tracker.ensure_running()
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
