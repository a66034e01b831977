"""Answering the requests that arrive together in one call to the model."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from ..runtime.decisions import Decision
from .served import Reloader, Served

# The engine reads this much in a few milliseconds. More would hold up other requests.
INLINE_CHARS = 20_000


class Waiting(NamedTuple):
    texts: list[str]
    future: asyncio.Future[list[Any]]


class Batcher:
    """Joins the requests of one turn of the event loop, so none is held back.

    A call to the model costs several times what a short text does.
    """

    def __init__(self, reloader: Reloader) -> None:
        self._reloader = reloader
        self._waiting: list[Waiting] = []
        # One thread, since each keeps its own memory of words.
        self._worker = ThreadPoolExecutor(1)

    async def predict(self, texts: list[str], asked: dict[str, Any]) -> list[Any]:
        """Answer the texts. A request that has `asked` for more is answered alone."""
        served, loop = self._reloader.current, asyncio.get_running_loop()
        if served.model.makes_docs or sum(map(len, texts)) > INLINE_CHARS:
            call = partial(served.predict, texts, **asked)
            found = await loop.run_in_executor(self._worker, call)
            return _counted(served, texts, *found)
        if asked:
            return _counted(served, texts, *served.predict(texts, **asked))
        if not self._waiting:
            loop.call_soon(self._answer_waiting, served)
        self._waiting.append(Waiting(texts, future := loop.create_future()))
        return await future

    def _answer_waiting(self, served: Served) -> None:
        batch = [each for each in self._waiting if not each.future.cancelled()]
        texts, self._waiting = [text for each in batch for text in each.texts], []
        try:
            predictions = iter(_counted(served, texts, *served.predict(texts)))
        except Exception as error:
            for each in batch:
                each.future.set_exception(error)
            return
        for each in batch:
            each.future.set_result([*islice(predictions, len(each.texts))])


def _counted(
    served: Served, texts: list[str], answers: list[Any], decisions: Sequence[Decision]
) -> list[Any]:
    served.traffic.add(texts, decisions)
    return answers
