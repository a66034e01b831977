"""One file of a folder: whether it needs labelling, and labelling it."""

import functools
import json
import threading
from dataclasses import asdict, dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Any, NamedTuple

from ...data.files.outputs import Target
from ...data.options import ReadOptions
from ...messages import InputError, option, printable
from ...runtime.drift import Traffic
from ..loading import load
from ..location import digest
from .answers import Answerer, AnswerOptions
from .labelling import label_file

RECORD_VERSION = 2
# Threads that start together must load the model only once.
_lock = threading.Lock()


class Code(NamedTuple):
    """A Python file to import. With `digest`, a worker notices a new version."""

    path: Path
    digest: str


@dataclass(frozen=True)
class Job:
    """The settings that all parts share. `digest` is a hash of the model's files."""

    model: str
    digest: str
    component: str | None
    gpu_id: int
    threads: int
    options: ReadOptions
    answers: AnswerOptions
    code: Code | None


class Outcome(NamedTuple):
    rows: int
    messages: list[str]
    error: str | None = None
    traffic: Traffic | None = None


class Status(Enum):
    DUE = auto()
    DONE = auto()
    # Done, and then changed by someone else.
    EDITED = auto()


class ForeignOutputError(InputError):
    """An output of another job, which must not be mixed with this job's."""


@dataclass(frozen=True)
class Part:
    """One input and its output.

    `record` is a JSON file that tells a later run what `target` was made from: the
    `job` and its `answers`, the size and time of the `source`, the checksum of the
    `output` and, while an old one is being replaced, that of the one it `replaces`.
    """

    source: Path
    target: Path
    record: Path
    format: str

    def status(self, job: Job, *, force: bool) -> Status:
        """Say whether it needs labelling. Without `force`, refuse to lose work."""
        if not self.target.exists():
            return Status.DUE
        try:
            status = self._compare_with_record(job)
        except (InputError, OSError):
            if force:
                return Status.DUE
            raise
        return Status.DUE if force and status is Status.EDITED else status

    def label(self, job: Job, *, force: bool) -> Outcome:
        """Label the part. This is safe to repeat, and to kill at any point."""
        messages: list[str] = []
        with _lock:
            answerer = _load(job)
        try:
            rows, traffic = self._write(answerer, job, force, messages)
        # Whatever a user's component raises, the other parts go on.
        except Exception as error:
            return self.failure(error)
        return Outcome(rows, messages, traffic=traffic)

    def failure(self, error: Exception) -> Outcome:
        """Return the outcome for `error`, with a message that names the part."""
        if isinstance(error, InputError):
            path, cause, line = error.args
            path = path if path in (self.source, self.record) else self.target
            return Outcome(0, [], str(InputError(path, cause, line)))
        cause = getattr(error, "strerror", None) or repr(error)
        message = f"{self.source}: cannot label it as {self.target}: {cause}"
        return Outcome(0, [], printable(message))

    def _compare_with_record(self, job: Job) -> Status:
        record = self._read_record() if self.record.exists() else {}
        if record.get("job") != self._settings(job):
            raise ForeignOutputError(
                self.target,
                "already exists, and not from this model with these options. Use "
                f"{option('force', True)} to replace it.",
            )
        found, is_current = digest(self.target), record["source"] == self._stamp()
        if found == record["output"]:
            return Status.DONE if is_current else Status.DUE
        if found == record["replaces"]:
            return Status.DUE
        if is_current:
            return Status.EDITED
        raise InputError(
            self.target,
            "its input has changed, but it was edited after it was written. Move it "
            f"away, or use {option('force', True)} to replace it.",
        )

    def _write(
        self, answerer: Answerer, job: Job, force: bool, messages: list[str]
    ) -> tuple[int, Traffic]:
        stamp = self._stamp()
        # An output that is there now is judged below, by its record.
        target = Target(self.target, force=force or self.target.exists(), sweep=False)
        with target.publish() as draft:
            rows, traffic = label_file(
                answerer,
                self.source,
                draft,
                self.format,
                job.options,
                progress=False,
                report=messages.append,
            )
            # The target may have been edited since this run began.
            if not force:
                self.status(job, force=False)
            # This holds for both targets, so a kill between the two writes is safe.
            old = digest(self.target) if self.target.exists() else None
            record = {"source": stamp, "output": digest(draft), "replaces": old}
            self._write_record(job, record)
        if old:
            self._write_record(job, record | {"replaces": None})
        return rows, traffic

    def _settings(self, job: Job) -> tuple:
        return job.digest, job.component, job.options, self.format, job.answers

    def _read_record(self) -> dict[str, Any]:
        """Read the record, with its `job` in the form of `_settings`."""
        try:
            saved = json.loads(self.record.read_bytes())
            model, component, options, format = saved["job"]
            # Parsed, so that an option that is added later leaves old records valid.
            options = ReadOptions.from_dict(json.loads(options))
            job = model, component, options, format, AnswerOptions(**saved["answers"])
            files = {key: saved[key] for key in ("source", "output", "replaces")}
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            force = option("force", True)
            cause = f"this record is damaged or too old. Use {force} to redo its part."
            raise InputError(self.record, cause) from None
        return files | {"job": job}

    def _write_record(self, job: Job, files: dict[str, Any]) -> None:
        options = json.dumps(asdict(job.options))
        saved = files | {
            "version": RECORD_VERSION,
            "job": [job.digest, job.component, options, self.format],
            "answers": asdict(job.answers),
        }
        Target(self.record, force=True, sweep=False).write_text(json.dumps(saved))

    def _stamp(self) -> list[int]:
        status = self.source.stat()
        return [status.st_size, status.st_mtime_ns]


@functools.lru_cache(maxsize=1)
def _load(job: Job) -> Answerer:
    if job.code:
        _import(job.code)
    model = load(
        job.model, component=job.component, threads=job.threads, gpu_id=job.gpu_id
    )
    return Answerer(model, job.answers)


@functools.cache
def _import(code: Code) -> None:
    """Import a file, only once: spaCy refuses to register some things twice."""
    from spacy.util import import_file

    import_file("python_code", code.path)
