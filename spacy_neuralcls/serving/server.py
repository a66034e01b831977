"""Listening on a socket, and running uvicorn on it until an interruption."""

import socket
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import uvicorn
from fastapi import FastAPI

from ..messages import option
from .connections import KEEP_ALIVE_SECONDS, Connection

# On stopping, a client that never finishes its request is waited for this long.
SHUTDOWN_SECONDS = 25
# The system queues so many new connections, and the server takes a few at a time. If
# it took them all at once, it could run out of files before it had dropped any.
BACKLOG, ACCEPTED_AT_ONCE = 2048, 16
# Windows interrupts no wait, so the caller's thread wakes this often.
WAKE_SECONDS = 0.1


class _Server(uvicorn.Server):
    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        # asyncio has one setting for both numbers.
        for listener in sockets or ():
            listener.listen(BACKLOG)


def listen(host: str, port: int) -> socket.socket:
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


def run(app: FastAPI, listener: socket.socket, announce: Callable[[], None]) -> None:
    """Serve until this thread is interrupted, and then finish the requests under way.

    uvicorn gets a thread of its own, because on the main one it takes over the signals.
    """
    config = uvicorn.Config(
        app,
        http=Connection,
        ws="none",
        # A request's address could hold a text.
        access_log=False,
        log_level="error",
        backlog=ACCEPTED_AT_ONCE,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    server = _Server(config)
    with ThreadPoolExecutor(1) as pool, suppress(KeyboardInterrupt):
        try:
            running = pool.submit(server.run, [listener])
            announce()
            while wait([running], WAKE_SECONDS).not_done:
                pass
            running.result()
        finally:
            server.should_exit = True
