"""`serve`: a model's answers over HTTP."""

from importlib.util import find_spec
from pathlib import Path
from threading import Event

from ..messages import Report, printable, to_stderr

HOST, PORT = "127.0.0.1", 8000


def serve(
    model: str | Path,
    *,
    host: str = HOST,
    port: int = PORT,
    threads: int = 1,
    reload: Event | None = None,
    report: Report = to_stderr,
) -> None:
    """Answer HTTP requests until Ctrl-C, and then finish those under way.

    It sets no signal handler. It also finishes its requests if a handler of yours
    raises `SystemExit`.

    Args:
        model: The path of a model's file, the output of `train` or, with the full
            package, any pipeline. It is loaded again when it changes.
        host: The address to listen on. The default is reachable only from this machine.
        port: The port, or 0 for any that is free.
        threads: How many threads the engine spreads a large request over.
        reload: An event to set, to load the model again although it looks the same.
        report: Is called with the address, and with each change of model.

    Raises:
        ValueError: The model cannot be loaded, or the address cannot be used.
    """
    if not all(map(find_spec, ("fastapi", "prometheus_client", "uvicorn"))):
        raise ValueError("serve needs its extra. Install the package with [serve].")
    from ..serving.app import make_app
    from ..serving.served import Reloader
    from ..serving.server import listen, run

    app = make_app(Reloader(model, threads, reload or Event(), report))
    with listen(host, port) as listener:
        name = f"[{host}]" if ":" in host else host
        line = f"Serving {model} on http://{name}:{listener.getsockname()[1]}"
        run(app, listener, lambda: report(printable(line)))
