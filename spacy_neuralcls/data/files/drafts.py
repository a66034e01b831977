"""Hidden folders for work in progress, which do not outlive their run."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

DRAFT_PREFIX = ".neuralcls-draft-"
# In a draft: the lock that its run holds, and a mark that the lock has been taken.
LOCK, STARTED = ".lock", ".started"
# In a draft: outputs that were moved aside, while their replacements are moved in.
DISPLACED = ".displaced"
# On Windows, a file keeps a private folder's permissions after it is moved out. That
# rules out `tempfile.mkdtemp`, whose folders are always private.
_MODE = 0o777 if os.name == "nt" else 0o700


@contextmanager
def draft_folder(parent: Path, *, sweep: bool = True) -> Iterator[Path]:
    """Yield a new folder in `parent`, and remove it at the end.

    With `sweep`, first remove the drafts that killed runs left there.
    """
    parent.mkdir(parents=True, exist_ok=True)
    if sweep:
        remove_dead_drafts(parent)
    draft = parent / f"{DRAFT_PREFIX}{secrets.token_hex(8)}"
    try:
        draft.mkdir(_MODE)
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


def _remove(draft: Path) -> None:
    """Remove a draft, after putting back any outputs that it had moved aside."""
    for old in draft.glob(f"{DISPLACED}/*"):
        place = draft.parent / old.name
        if os.path.lexists(place):
            place.rename(draft / f".unfinished-{old.name}")
        old.rename(place)
    shutil.rmtree(draft, ignore_errors=True)
