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
from .answers import Answerer, AnswerOptions
from .labelling import label_file
from .part_records import PartRecord, Settings, checksum

# A pipeline forgets words chunk by chunk, so two threads cannot share it.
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
    """`record` tells a later run what `target` was made from."""

    source: Path
    target: Path
    record: Path
    format: str

    def status(self, job: Job, *, force: bool) -> Status:
        """Without `force`, refuses a target whose replacement could lose work."""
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
        """Safe to repeat, and to kill at any point. A bad model raises an error."""
        messages: list[str] = []
        with _lock:
            answerer = _load(job)
            try:
                rows, traffic = self._write(answerer, job, force, messages)
                return Outcome(rows, messages, traffic=traffic)
            # Whatever a user's component raises, the other parts go on.
            except Exception as error:
                return self.failure(error)

    def failure(self, error: Exception) -> Outcome:
        """The outcome for `error`, with a message that names the part."""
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
        found, is_current = checksum(self.target), record.source == self._stamp()
        if found == record.output:
            return Status.DONE if is_current else Status.DUE
        if found == record.replaces:
            return Status.DUE
        if is_current:
            return Status.EDITED if record.output else Status.DONE
        edited = "was edited after it was written"
        if record.output is None:
            edited = "is from an earlier release, which kept no record of edits"
        raise InputError(
            self.target,
            f"its input has changed, but it {edited}. Move it away, or use "
            f"{option('force', True)} to replace it.",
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
            old = checksum(self.target) if self.target.exists() else None
            record = PartRecord(self._settings(job), stamp, checksum(draft), old)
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
    return Answerer(
        job.model,
        job.answers,
        component=job.component,
        gpu_id=job.gpu_id,
        threads=job.threads,
    )


@functools.cache
def _import(code: Code) -> None:
    """Once in a process, because spaCy refuses to register some things twice."""
    from spacy.util import import_file

    import_file("python_code", code.path)
