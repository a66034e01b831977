"""`neuralcls serve`, which the serving install has too."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event
from typing import Annotated

from typer import Argument, Option

from .workflows.serve import HOST, PORT, serve


def serve_command(
    model: Annotated[
        str, Argument(help="A model.ncls file, or a trained model's folder.")
    ],
    host: Annotated[
        str, Option(help="The address to listen on. 0.0.0.0 lets other machines in.")
    ] = HOST,
    port: Annotated[int, Option(help="The port, or 0 for any that is free.")] = PORT,
    threads: Annotated[
        int, Option(min=1, help="How many threads the engine uses for a large request.")
    ] = 1,
) -> None:
    """Answer POST /predict over HTTP, and take a new model when its file changes."""
    with _handling_signals() as reload:
        serve(model, host=host, port=port, threads=threads, reload=reload)


@contextmanager
def _handling_signals() -> Iterator[Event]:
    """Make SIGTERM stop the server as Ctrl-C does, and SIGHUP set the event."""
    reload = Event()
    handlers = {
        "SIGINT": signal.default_int_handler,
        "SIGTERM": signal.default_int_handler,
        "SIGHUP": lambda number, frame: reload.set(),
    }
    earlier = {
        number: signal.signal(number, handlers[number.name])
        for number in signal.Signals
        if number.name in handlers
    }
    try:
        yield reload
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
