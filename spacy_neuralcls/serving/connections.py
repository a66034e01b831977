"""Limits on slow and idle clients, which uvicorn leaves to a proxy."""

import asyncio
import os
import time
from typing import Any

from fastapi.responses import JSONResponse
from starlette.types import Receive, Scope, Send
from uvicorn.protocols.http.auto import AutoHTTPProtocol

# Proxies keep an idle connection for 60 seconds, and fail if the server closes first.
KEEP_ALIVE_SECONDS = 75
# A client has this long to send a request.
REQUEST_SECONDS = 30
CHECK_SECONDS = 5
# Each connection is an open file, and others are needed to load a model.
MAX_CONNECTIONS = 1000
if hasattr(os, "sysconf"):
    MAX_CONNECTIONS = min(MAX_CONNECTIONS, os.sysconf("SC_OPEN_MAX") // 2)


class Connection(AutoHTTPProtocol):  # type: ignore[misc, valid-type]
    """Drops a client that stalls and, to make room, the one that has waited longest."""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._wait(REQUEST_SECONDS)
        self._check()
        if len(self.connections) > MAX_CONNECTIONS:
            waiting = (each for each in self.connections if not each._is_working())
            oldest = min(waiting, key=lambda each: each._since)
            self.connections.discard(oldest)
            oldest.transport.abort()

    def connection_lost(self, error: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(error)

    def data_received(self, data: bytes) -> None:
        # Only a request's first bytes start the clock, so a trickle cannot hold it.
        if self._allowed == KEEP_ALIVE_SECONDS:
            self._wait(REQUEST_SECONDS)
        super().data_received(data)

    def on_response_complete(self) -> None:
        self._wait(KEEP_ALIVE_SECONDS)
        super().on_response_complete()

    def _wait(self, seconds: float) -> None:
        self._since, self._allowed = time.monotonic(), seconds

    def _check(self) -> None:
        self._timer = self.loop.call_later(CHECK_SECONDS, self._check)
        if time.monotonic() - self._since > self._allowed and not self._is_working():
            self.transport.abort()

    def _is_working(self) -> bool:
        """Say whether the client waits for the server, and not the other way round."""
        if self.cycle is None or self.flow.write_paused:
            return False
        return not (self.cycle.more_body or self.cycle.response_complete)


class EarlyRefusal(JSONResponse):
    """Refuses a request at once, and then discards the rest of its body.

    Closing on unread data would reset the connection, and the client would lose this.
    """

    def __init__(self, error: Any) -> None:
        super().__init__({"detail": error.detail}, error.status_code)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        head = {"status": self.status_code, "headers": self.raw_headers}
        await send({"type": "http.response.start", **head})
        await send({"type": "http.response.body", "body": self.body, "more_body": True})
        while (await receive()).get("more_body"):
            pass
        await send({"type": "http.response.body"})
