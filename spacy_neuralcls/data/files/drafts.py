"""Hidden folders for work in progress, which do not outlive their run."""

import os
import secrets
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FrameType

from filelock import FileLock

DRAFT_PREFIX = ".neuralcls-draft-"
# In a draft: the lock that its run holds, and a mark that the lock has been taken.
LOCK, STARTED = ".lock", ".started"
# In a draft: outputs that were moved aside, while their replacements are moved in.
DISPLACED = ".displaced"
# On Windows, a file would keep a private folder's ACL after it is moved out.
_MODE = 0o777 if os.name == "nt" else 0o700
# Searching a folder at every write takes time in the square of the files written. One
# with more entries than this is searched for dead drafts only once in a process.
MAX_SEARCHED_AGAIN = 200
_large_folders: set[Path] = set()


@contextmanager
def draft_folder(parent: Path) -> Iterator[Path]:
    """A new folder in `parent`, removed at the end or, after a kill, by a later run."""
    parent.mkdir(parents=True, exist_ok=True)
    if parent not in _large_folders:
        remove_dead_drafts(parent)
        with suppress(OSError):
            if len(os.listdir(parent)) > MAX_SEARCHED_AGAIN:
                _large_folders.add(parent)
    draft = parent / f"{DRAFT_PREFIX}{secrets.token_hex(8)}"
    with exit_on_termination():
        draft.mkdir(_MODE)
        try:
            with FileLock(draft / LOCK):
                (draft / STARTED).touch()
                yield draft
        finally:
            _remove(draft)


def remove_dead_drafts(parent: Path) -> None:
    """Remove the drafts that can be locked: the system frees a dead run's lock."""
    for draft in parent.glob(f"{DRAFT_PREFIX}*"):
        # A held lock raises an OSError, as does another user's draft.
        with suppress(OSError):
            if (draft / STARTED).exists():
                with FileLock(draft / LOCK, timeout=0):
                    pass
                _remove(draft)


@contextmanager
def exit_on_termination() -> Iterator[None]:
    """Turn SIGTERM and SIGHUP into `SystemExit`, so that `finally` blocks run.

    A handler that the program has set is left alone.
    """
    numbers = [
        number
        for number in signal.Signals
        if number.name in ("SIGTERM", "SIGHUP")
        and signal.getsignal(number) is signal.SIG_DFL
        and threading.current_thread() is threading.main_thread()
    ]
    for number in numbers:
        signal.signal(number, _exit)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def _exit(number: int, frame: FrameType | None) -> None:
    raise SystemExit(128 + number)


def _remove(draft: Path) -> None:
    """First put back the outputs of a replacement that did not finish."""
    for old in draft.glob(f"{DISPLACED}/*"):
        place = draft.parent / old.name
        if os.path.lexists(place):
            place.rename(draft / f".unfinished-{old.name}")
        old.rename(place)
    shutil.rmtree(draft, ignore_errors=True)
