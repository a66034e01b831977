"""The process: its socket, its signals and its end."""

import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from ..messages import Report, option, printable, to_stderr

HOST, PORT = "127.0.0.1", 8000
# After SIGTERM, a client that never finishes its request is waited for this long.
SHUTDOWN_SECONDS = 25
BACKLOG = 2048


def serve(
    model: str | Path,
    *,
    host: str = HOST,
    port: int = PORT,
    threads: int = 1,
    report: Report = to_stderr,
) -> None:
    """Answer HTTP requests until SIGTERM or Ctrl-C, and then finish those under way.

    Args:
        model: The path of a model's file, the output of `train` or, with the full
            package, any pipeline. It is loaded again when it changes, or on SIGHUP.
        host: The address to listen on. The default is reachable only from this machine.
        port: The port, or 0 for any that is free.
        threads: How many threads the engine spreads a large request over.
        report: Is called with the address, and with each change of model.

    Raises:
        ValueError: The model cannot be loaded, or the address cannot be used.
    """
    if not all(map(find_spec, ("fastapi", "prometheus_client", "uvicorn"))):
        raise ValueError("serve needs its extra. Install the package with [serve].")
    import uvicorn

    from .app import make_app
    from .served import Reloader

    reloader = Reloader(model, threads, report)
    config = uvicorn.Config(
        make_app(reloader),
        # A request's address could hold a text.
        access_log=False,
        log_level="error",
        ws="none",
        backlog=BACKLOG,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    server = uvicorn.Server(config)

    def stop() -> None:
        server.should_exit = True

    # uvicorn raises the signal that stopped it again, for the handler that it found.
    actions = {"SIGTERM": stop, "SIGINT": stop, "SIGHUP": reloader.ask}
    with _listen(host, port) as listener, _handling(actions):
        name = f"[{host}]" if ":" in host else host
        address = f"http://{name}:{listener.getsockname()[1]}"
        report(printable(f"Serving {model} on {address}"))
        server.run([listener])


def _listen(host: str, port: int) -> socket.socket:
    if not host or port not in range(2**16):
        raise ValueError(
            f"Give an address as {option('host')}, and 0 to 65535 as {option('port')}."
        )
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=BACKLOG)
    except OSError as error:
        raise ValueError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another "
            f"{option('host')} or {option('port')}."
        ) from None
    # Otherwise a reply's body waits 40 ms for its head to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextmanager
def _handling(actions: dict[str, Callable[[], None]]) -> Iterator[None]:
    """For the signals that this system has. Only the main thread can handle any."""
    is_main = threading.current_thread() is threading.main_thread()
    earlier = {
        number: signal.signal(number, lambda n, _: actions[signal.Signals(n).name]())
        for number in signal.Signals
        if is_main and number.name in actions
    }
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
