"""One file of a folder: whether it needs labelling, and labelling it."""

import functools
import threading
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from ...data.files.outputs import Target
from ...data.options import ReadOptions
from ...messages import InputError, option, printable
from ...runtime.drift import Traffic
from ..loading import load
from ..location import digest
from .answers import Answerer, AnswerOptions
from .labelling import label_file
from .part_records import PartRecord, Settings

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
    """One input and its output. `record` tells what `target` was made from."""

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
        record = PartRecord.from_disk(self.record) if self.record.exists() else None
        if record is None or record.settings != self._settings(job):
            raise ForeignOutputError(
                self.target,
                "already exists, and not from this model with these options. Use "
                f"{option('force', True)} to replace it.",
            )
        found, is_current = digest(self.target), record.source == self._stamp()
        if found == record.output:
            return Status.DONE if is_current else Status.DUE
        if found == record.replaces:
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
            record = PartRecord(self._settings(job), stamp, digest(draft), old)
            record.to_disk(self.record)
        if old:
            replace(record, replaces=None).to_disk(self.record)
        return rows, traffic

    def _settings(self, job: Job) -> Settings:
        return Settings(
            job.digest, job.component, job.options, self.format, job.answers
        )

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
