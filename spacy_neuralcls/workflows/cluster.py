"""Running calls on Dask, which is an optional extra."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import TypeVar

Result = TypeVar("Result")

LOOPBACK = "127.0.0.1"


def run_on_dask(
    calls: Sequence[Callable[[], Result]], *, scheduler: str | None, workers: int | None
) -> Iterator[tuple[int, Result]]:
    """Each call's position and result, as it ends. Dask repeats a dead worker's."""
    try:
        from distributed import Client, KilledWorker, LocalCluster, as_completed
    except ImportError:
        raise ValueError(
            "--workers and --scheduler need Dask. Install it with: "
            "pip install 'spacy_neuralcls[dask]'"
        ) from None
    with ExitStack() as stack:
        cluster = scheduler or stack.enter_context(
            LocalCluster(
                n_workers=min(workers or 1, len(calls)),
                threads_per_worker=1,
                memory_limit=None,
                host=LOOPBACK,
                dashboard_address=f"{LOOPBACK}:0",
                scheduler_kwargs={"dashboard": False},
            )
        )
        client = stack.enter_context(Client(cluster, set_as_default=False))
        futures = {client.submit(call, pure=False): i for i, call in enumerate(calls)}
        for future in as_completed(futures, loop=client.loop):
            try:
                yield futures[future], future.result()
            except KilledWorker as error:
                raise ValueError(
                    f"Workers keep dying, perhaps for lack of memory: {error}"
                ) from None
            # Or Dask would do it again if the worker that holds the result died.
            future.release()
