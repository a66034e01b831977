"""Checking outputs, and replacing them whole or not at all."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ...messages import InputError, option
from ...runtime.manifest import MANIFEST, list_files, read_manifest, write_manifest
from .drafts import DISPLACED, draft_folder

# `Path` turns "s3://bucket" into "s3:/bucket". One letter is a drive on Windows.
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:")


def check_local(path: Path) -> None:
    """Refuse an address such as `s3://bucket/name`. Call it before `resolve`."""
    if len(path.parts) > 1 and _SCHEME.fullmatch(path.parts[0]):
        raise InputError(
            path,
            f"{path.parts[0]}// is not a local path, and outputs are written only to "
            "local or mounted folders. Write it here, and then upload it.",
        )


def check_output(path: Path, *, force: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuse an output that is remote, is an input or, without `force`, exists."""
    check_local(path)
    if not path.exists():
        return
    if any(source.exists() and path.samefile(source) for source in inputs):
        raise InputError(path, "the output would replace the input.")
    if not force:
        cause = f"already exists. Use {option('force', True)} to replace it."
        raise InputError(path, cause)


def check_apart(folder: Path, inputs: Iterable[Path | None]) -> None:
    """Refuse an output folder that holds one of the inputs."""
    for path in filter(None, inputs):
        if path.resolve().is_relative_to(folder.resolve()):
            cause = "this input would be replaced by the output. Choose another output."
            raise InputError(path, cause)


@contextmanager
def atomic_output(path: Path) -> Iterator[Path]:
    """A path to write a file to, which replaces `path` only if the block succeeds."""
    check_local(path)
    if path.is_char_device() or path.is_fifo():
        # /dev/null and its like must be written to, not replaced.
        with _naming(path):
            yield path
        return
    if path.is_dir():
        raise InputError(path, "this is a folder. Name a file in it.")
    target = path.resolve()
    with _naming(path), draft_folder(target.parent) as folder:
        (folder / "new").mkdir()
        draft = folder / "new" / target.name
        yield draft
        if target.exists():
            # A file that was private stays private.
            shutil.copymode(target, draft)
        os.replace(draft, target)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """The same for a folder, which the block must create."""
    check_local(path)
    target = path.resolve()
    with replace_outputs(target.parent, [target.name]) as draft:
        yield draft / target.name


@contextmanager
def replace_outputs(folder: Path, names: Sequence[str]) -> Iterator[Path]:
    """An empty folder, whose `names` replace those in `folder` if the block succeeds.

    A name that the block leaves out is removed. Files that someone else put inside
    a replaced folder are kept.
    """
    with _naming(folder), draft_folder(folder) as draft:
        (new := draft / "new").mkdir()
        yield new
        for name in names:
            if (new / name).is_dir():
                write_manifest(new / name)
            _keep_foreign_files(folder / name, new / name)
        (draft / DISPLACED).mkdir()
        for name in names:
            if os.path.lexists(folder / name):
                (folder / name).rename(draft / DISPLACED / name)
        for name in names:
            if (new / name).exists():
                (new / name).rename(folder / name)
        (draft / DISPLACED).rename(draft / "replaced")


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """The error of a full disk names no file, so give it the output's name."""
    try:
        yield
    except OSError as error:
        if error.errno and error.filename is None:
            error.filename = str(path)
        raise


def _keep_foreign_files(old: Path, new: Path) -> None:
    """Copy what no run wrote. Without a manifest, that is all that `new` lacks."""
    if not old.is_dir():
        return
    for name in list_files(old) - {MANIFEST, *read_manifest(old)}:
        if not os.path.lexists(new / name):
            (new / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(old / name, new / name, follow_symlinks=False)
