"""Work shared among forked processes, which need no time to import or load anything."""

import multiprocessing
import signal
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import Connection
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each process adds the memory that its work takes.
MAX_PROCESSES = 8

_is_mapping = False


def map_forked(
    function: Callable[[Item], Result], items: Sequence[Item], processes: int
) -> Iterator[Result]:
    """As `map`. A call must not depend on another, since it may not see its effects.

    Only Linux can fork safely once numerical libraries are loaded. Elsewhere, and
    within another such map, this process does all the work.
    """
    global _is_mapping
    count = min(processes, len(items), MAX_PROCESSES)
    is_nested = _is_mapping or multiprocessing.current_process().daemon
    if count < 2 or is_nested or sys.platform != "linux":
        yield from map(function, items)
        return
    workers = []
    _is_mapping = True
    try:
        for first in range(1, count):
            workers.append(_start(function, items[first::count]))
        for i, item in enumerate(items):
            yield _receive(workers[i % count - 1][1]) if i % count else function(item)
    finally:
        _is_mapping = False
        for process, results in workers:
            process.kill()
            process.join()
            results.close()


def _start(function: Callable, items: Sequence) -> tuple[Any, Connection]:
    context = multiprocessing.get_context("fork")
    reader, writer = context.Pipe(duplex=False)
    arguments = function, items, reader, writer
    process = context.Process(target=_work, args=arguments, daemon=True)
    with warnings.catch_warnings():
        # Python warns of any other thread, even a progress bar's.
        warnings.simplefilter("ignore", DeprecationWarning)
        process.start()
    writer.close()
    return process, reader


def _work(
    function: Callable, items: Sequence, reader: Connection, writer: Connection
) -> None:
    # The parent answers signals. If it dies, the next result ends this process.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    reader.close()
    try:
        for item in items:
            writer.send(function(item))
    except Exception as error:
        writer.send(error)


def _receive(results: Connection) -> Any:
    try:
        result = results.recv()
    except EOFError:
        raise OSError(
            "A worker process was killed, perhaps for lack of memory. With "
            "OMP_NUM_THREADS=1, there are none."
        ) from None
    if isinstance(result, Exception):
        raise result
    return result
