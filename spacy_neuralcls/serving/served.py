"""The model that is being served, and taking a new one when its file changes."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timezone
from pathlib import Path
from threading import Event
from typing import Any

from ..messages import Report, printable
from ..models.loading import load, load_file
from ..models.location import digest, locate
from ..runtime.decisions import NO_TEXT, Decision
from ..runtime.drift import Traffic
from ..runtime.feature_columns import RowText

POLL_SECONDS = 1.0
DESCRIBED = "trained_at", "trained_by", "rows", "score_name", "dev_score"


class Served:
    """One loaded model, with the counts of what it has answered."""

    def __init__(self, path: str | Path, threads: int) -> None:
        location = locate(path)
        file = location.file if location.names_file else None
        sha256 = digest(file) if file else None
        # `load` would fall back on the pipeline, and so ignore a file copied in.
        model = (
            load_file(location, threads=threads)
            if file
            else load(path, threads=threads)
        )
        if model is None:
            raise ValueError(
                f"{file} is not from the pipeline beside it. Serve the file itself, "
                "or export the pipeline again."
            )
        model.require_scores("serve")
        self.model = model
        self.is_regression = model.task == "regression"
        self.traffic = Traffic(
            () if self.is_regression else model.labels, model.history
        )
        self.description = {
            "task": model.task,
            "labels": [*model.labels],
            "thresholds": {} if self.is_regression else dict(model.thresholds),
            "precision": model.precision,
            "none_label": model.none_label,
            "feature_columns": [*model.feature_columns],
            **{key: model.history.get(key) for key in DESCRIBED},
            "unmeasured": model.history.get("unmeasured", False),
            "sha256": sha256,
            "loaded_at": datetime.now(timezone.utc).isoformat(timespec="seconds"),
        }
        # A model that loads but cannot answer must not replace one that can.
        self.predict([RowText.of("A first text.", {}, Path(), None)])

    def predict(
        self,
        texts: list[str],
        *,
        top_k: int | None = None,
        threshold: float | None = None,
    ) -> tuple[list[Any], Sequence[Decision]]:
        """Return each text's prediction as JSON's values, and the decisions."""
        if self.is_regression:
            names, rows = self.model.labels, self.model.scores(texts).tolist()
            return [{"values": dict(zip(names, x, strict=True))} for x in rows], ()
        if top_k is None:
            decisions = self.model.predict(texts, threshold=threshold)
            return [{"labels": x, "confidence": p} for x, p in decisions], decisions
        ranked = self.model.predict(texts, top_k=top_k, threshold=threshold)
        answers = [
            {"labels": x, "confidence": p, "top": [each._asdict() for each in top]}
            for x, p, top in ranked
        ]
        return answers, [Decision(x, p) if top else NO_TEXT for x, p, top in ranked]


class Reloader:
    """Holds the `current` model, and swaps in a new one once that has answered.

    Setting `asked` loads the model again, even if its files look the same.
    """

    def __init__(
        self, path: str | Path, threads: int, asked: Event, report: Report
    ) -> None:
        self._path, self._threads, self._report = path, threads, report
        self._asked, self._stamp = asked, self._read_stamp()
        self.current = Served(path, threads)
        self.reloads = Counter(loaded=0, failed=0)

    async def watch(self) -> None:
        seen = self._stamp
        while True:
            await asyncio.sleep(POLL_SECONDS / 2)
            # A file that is still being copied is left until it stops changing.
            earlier, seen = seen, self._read_stamp()
            if self._asked.is_set() or self._stamp != seen == earlier:
                self._asked.clear()
                self._stamp = seen
                await self._reload()

    async def _reload(self) -> None:
        try:
            self.current = await asyncio.to_thread(Served, self._path, self._threads)
        # Whatever is wrong with the new model, the old one goes on.
        except Exception as error:
            self.reloads["failed"] += 1
            self._report(printable(f"Kept the old model. {error}"))
        else:
            self.reloads["loaded"] += 1
            self._report(printable(f"Loaded the new model from {self._path}."))

    def _read_stamp(self) -> list[tuple[int, int, int]]:
        try:
            location = locate(self._path)
            meta = location.pipeline and location.pipeline / "meta.json"
            files = [path.stat() for path in (location.file, meta) if path]
        except (OSError, ValueError):
            return []
        return [(each.st_ino, each.st_size, each.st_mtime_ns) for each in files]
