"""One file of a folder that is being labelled: the work, and the record of it."""

import functools
import json
import threading
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ..data.files import InputError
from ..data.options import ReadOptions
from ..data.outputs import atomic_output
from .answers import Answerer
from .predict import label_file

RECORD_VERSION = 1

# A pipeline forgets words chunk by chunk, so two threads cannot share it.
_lock = threading.Lock()


@dataclass(frozen=True)
class Job:
    """What every part is labelled with. `digest` stands for the model's files."""

    model: str
    digest: str
    component: str | None
    gpu_id: int
    threads: int
    options: ReadOptions


class Outcome(NamedTuple):
    rows: int
    messages: list[str]
    error: str | None = None


@dataclass(frozen=True)
class Part:
    """`record` tells a later run what `target` was made from."""

    source: Path
    target: Path
    record: Path
    format: str

    def is_done(self, job: Job, *, force: bool) -> bool:
        """Without `force`, refuses a target that another job, or none, wrote."""
        if not self.target.exists():
            return False
        saved = self.record.read_text("utf-8") if self.record.exists() else "{}"
        found, wanted = json.loads(saved), self._origin(job)
        if not force and found.get("job") != wanted["job"]:
            cause = (
                "already exists, and not from this model with these options. Use "
                "--force to replace it."
            )
            raise InputError(self.target, None, cause)
        return found == wanted

    def label(self, job: Job) -> Outcome:
        """Safe to repeat, and to kill at any point. A bad model raises an error."""
        messages: list[str] = []
        with _lock:
            answerer = _load(job)
            try:
                # In this order, a target never stands beside another's record.
                self.target.unlink(missing_ok=True)
                with atomic_output(self.record) as draft:
                    draft.write_text(json.dumps(self._origin(job)), "utf-8")
                rows = label_file(
                    answerer,
                    self.source,
                    self.target,
                    self.format,
                    job.options,
                    progress=False,
                    report=messages.append,
                )
            except (ValueError, OSError) as error:
                return Outcome(0, [], str(error))
        return Outcome(rows, messages)

    def _origin(self, job: Job) -> dict[str, Any]:
        status = self.source.stat()
        options = json.dumps(asdict(job.options))
        return {
            "version": RECORD_VERSION,
            "job": [job.digest, job.component, options, self.format],
            "source": [status.st_size, status.st_mtime_ns],
        }


@functools.lru_cache(maxsize=1)
def _load(job: Job) -> Answerer:
    return Answerer(
        job.model, component=job.component, gpu_id=job.gpu_id, threads=job.threads
    )
