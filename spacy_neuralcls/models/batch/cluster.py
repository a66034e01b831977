"""Running calls in other processes: local ones, or the workers of a Dask cluster."""

import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from contextlib import closing
from functools import partial
from typing import Any, TypeVar

from tqdm import tqdm

from ...messages import option, spelling_flags, uses_flags

Result = TypeVar("Result")
# Calls and their results go with their positions.
Calls = Iterable[tuple[int, Callable[[], Result]]]
Results = Generator[tuple[int, Result | None], None, None]


def run_elsewhere(
    calls: Sequence[Callable[[], Result]], *, scheduler: str | None, workers: int | None
) -> Results[Result]:
    """Yield each call's position and result, or `None` if the call kills its worker.

    Closing the generator stops the local workers.
    """
    run = (
        partial(_run_locally, workers or 1)
        if scheduler is None
        else partial(_run_on_dask, scheduler)
    )
    wrapped = [partial(_call_in_worker, call, uses_flags()) for call in calls]
    suspects = []
    with closing(run(enumerate(wrapped))) as results:
        for position, result in results:
            if result is None:
                suspects.append(position)
            else:
                yield position, result
    # A worker may have died of another call's use of memory, so each is tried alone.
    for position in suspects:
        yield from run([(position, wrapped[position])])


def _run_locally(workers: int, calls: Calls[Result]) -> Results[Result]:
    """Give each worker a pool of its own, so that its death fails only its call."""
    # Unlike multiprocessing, loky does not run the user's script again in a worker.
    from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

    waiting = deque(calls)
    idle: list[Any] = []
    running: dict[Future, tuple[int, Any]] = {}
    try:
        while waiting or running:
            while waiting and len(running) < workers:
                position, call = waiting.popleft()
                pool = (
                    idle.pop() if idle else ProcessPoolExecutor(1, initializer=_start)
                )
                running[pool.submit(call)] = position, pool
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                position, pool = running.pop(future)
                if isinstance(future.exception(), BrokenProcessPool):
                    pool.shutdown()
                    yield position, None
                else:
                    idle.append(pool)
                    yield position, future.result()
    finally:
        for _, pool in running.values():
            pool.shutdown(kill_workers=True)
        for pool in idle:
            pool.shutdown()


def _start() -> None:
    # Ctrl-C goes to every process, and the parent stops the workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # tqdm's own lock is a semaphore, of which Python warns if the worker is killed.
    tqdm.set_lock(threading.RLock())


def _run_on_dask(scheduler: str, calls: Calls[Result]) -> Results[Result]:
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError:
        raise ValueError(
            f"{option('scheduler')} needs Dask. Install it with: "
            "pip install 'spacy_neuralcls[dask]'"
        ) from None
    with Client(scheduler, set_as_default=False) as client:
        futures = {client.submit(call, pure=False): place for place, call in calls}
        for future in as_completed(futures, loop=client.loop):
            try:
                result = future.result()
            except KilledWorker:
                result = None
            except CancelledError as error:
                cause = f"Dask gave up. Run this again to go on: {error}"
                raise ValueError(cause) from None
            # Or Dask would do it again if the worker that holds the result died.
            future.release()
            yield futures[future], result


def _call_in_worker(call: Callable[[], Result], flags: bool) -> Result:
    """Make a call, whose messages spell options as those of the calling process do."""
    with spelling_flags(flags):
        return call()
