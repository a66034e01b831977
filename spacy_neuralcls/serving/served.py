"""The model that is being served, and taking a new one when its file changes."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from .. import load
from ..defaults import MODEL_FILE
from ..messages import Report, printable
from ..runtime.decisions import Decision
from ..runtime.drift import Traffic
from ..runtime.loading import BEST_FOLDER, digest, load_file
from ..runtime.model import Model

POLL_SECONDS = 1.0
DESCRIBED = "trained_at", "trained_by", "rows", "score_name", "dev_score"


class Served:
    """One loaded model, with the counts of what it has answered."""

    def __init__(self, path: str | Path, threads: int) -> None:
        file = model_file(path)
        sha256 = digest(file) if file.is_file() else None
        # `load` would fall back on the pipeline, and so ignore a file copied in.
        model = (load_file if sha256 else load)(path, threads=threads)
        if model is None:
            raise ValueError(
                f"{file} is not from the pipeline beside it. Serve the file itself, "
                "or export the pipeline again."
            )
        self.model = model
        self.is_engine = isinstance(model, Model)
        own = model if isinstance(model, Model) else model.trained
        self.is_regression = own.task == "regression"
        self.traffic = Traffic(() if self.is_regression else own.labels, own.history)
        self.description = {
            "task": own.task,
            "labels": [*own.labels],
            "thresholds": {} if self.is_regression else dict(own.thresholds),
            "precision": own.precision,
            "none_label": own.none_label,
            **{key: own.history.get(key) for key in DESCRIBED},
            "sha256": sha256,
            "loaded_at": datetime.now(timezone.utc).isoformat(timespec="seconds"),
        }
        # A model that loads but cannot answer must not replace one that can.
        self.predict(["A first text."])

    def predict(self, texts: list[str]) -> tuple[list[Any], Sequence[Decision]]:
        """Each text's prediction as JSON's values, and the decisions among them."""
        if self.is_regression:
            names, rows = self.model.labels, self.model.scores(texts).tolist()
            return [{"values": dict(zip(names, x, strict=True))} for x in rows], ()
        decisions = self.model.predict(texts)
        return [{"labels": x, "confidence": p} for x, p in decisions], decisions


class Reloader:
    """`current` changes only once a new model has loaded and answered."""

    def __init__(self, path: str | Path, threads: int, report: Report) -> None:
        self._path, self._threads, self._report = path, threads, report
        self._stamp = self._read_stamp()
        self._is_asked = False
        self.current = Served(path, threads)
        self.reloads = Counter(loaded=0, failed=0)

    def ask(self) -> None:
        """Load the model again, even if its file looks the same."""
        self._is_asked = True

    async def watch(self) -> None:
        seen = self._stamp
        while True:
            await asyncio.sleep(POLL_SECONDS / 2)
            # A file that is still being copied is left until it stops changing.
            earlier, seen = seen, self._read_stamp()
            if self._is_asked or self._stamp != seen == earlier:
                self._is_asked, self._stamp = False, seen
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
        path, stamp = Path(self._path), []
        for file in (model_file(path), path / "meta.json", path / BEST_FOLDER):
            try:
                status = file.stat()
            except OSError:
                continue
            stamp.append((status.st_ino, status.st_size, status.st_mtime_ns))
        return stamp


def model_file(path: str | Path) -> Path:
    return Path(path, MODEL_FILE) if Path(path).is_dir() else Path(path)
