"""Publishing an output: whole or not at all, and never over an input or other work."""

import errno
import json
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ...messages import InputError, Report, option, printable, silent
from .drafts import DISPLACED, draft_folder, remove_dead_drafts

# A published folder lists its files here, so that a later run can tell them from the
# user's own. It is a JSON list of their names, or an object with those keys.
MANIFEST = ".neuralcls-files"
# `Path` turns "s3://bucket" into "s3:/bucket". One letter is a drive on Windows.
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:")
# How a file system says that it has no hard links.
_NO_LINKS = (errno.EPERM, errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP)


class Target:
    """The place for an output. It is checked now, and again by `publish`.

    Args:
        path: The file or folder to write.
        force: Replace what is there.
        inputs: Files and folders of which nothing is replaced, even with `force`.
        folder: The output is a folder. The user's own files in it are kept.
        parts: The output is these entries of the folder `path`, which change together.
        sweep: Remove the drafts that killed runs left, which means listing a folder.

    Raises:
        InputError: The output is refused.
    """

    def __init__(
        self,
        path: str | Path,
        *,
        force: bool,
        inputs: Iterable[Path | None] = (),
        folder: bool = False,
        parts: Sequence[str] = (),
        sweep: bool = True,
    ) -> None:
        self.path, self.force, self.parts = Path(path), force, tuple(parts)
        self.inputs = [source for source in inputs if source is not None]
        self.is_folder = folder or bool(parts)
        check_local(self.path)
        # An output that is a link is written where it points.
        resolved = self.path.resolve()
        self._parent = resolved if parts else resolved.parent
        self._names = self.parts or (resolved.name,)
        if sweep:
            remove_dead_drafts(self._parent)
        self._check()

    @contextmanager
    def publish(self) -> Iterator[Path]:
        """Yield a draft to write to, which becomes the output if the block succeeds.

        The draft is a file's path, or an empty folder. If the output is refused by
        then, the draft is kept under another name, which the error gives.
        """
        if self._is_device():
            with self._naming(self.path):
                yield self.path
            return
        with self._naming(self.path), draft_folder(self._parent, sweep=False) as work:
            new = work / "new"
            draft = new if self.parts else new / self._names[0]
            (draft if self.is_folder else new).mkdir(parents=True)
            with self._naming(draft):
                yield draft
            for entry in filter(Path.is_dir, new.iterdir()):
                write_manifest(entry)
            try:
                self._move_in(new, work)
            except InputError as error:
                path, cause, _ = error.args
                kept = f"The result of this run is kept as {self._keep(draft)}"
                raise InputError(path, f"{cause} {kept}") from None

    def write_text(self, text: str, report: Report = silent) -> None:
        """Publish a text as UTF-8, and report that it was written."""
        with self.publish() as draft:
            draft.write_text(text, "utf-8", "replace")
        report(printable(f"Wrote {self.path}."))

    def _is_device(self) -> bool:
        """Say whether the output is like /dev/null, which is never replaced."""
        return not self.is_folder and (
            self.path.is_char_device() or self.path.is_fifo()
        )

    def _check(self) -> None:
        if self._is_device():
            return
        if self.path.is_dir() and not self.is_folder:
            raise InputError(self.path, "this is a folder. Name a file in it.")
        if self.path.is_file() and self.is_folder:
            raise InputError(self.path, "the output must be a folder, but is a file.")
        places = [self.path / name for name in self.parts] or [self.path]
        taken = [place for place in places if _is_taken(place)]
        replaced = _identities(taken)
        for key, source in _identities(self.inputs if taken else ()).items():
            if key in replaced:
                cause = f"the output would replace the input {source}. Choose another."
                raise InputError(replaced[key], cause)
        if taken and not self.force:
            raise _exists(taken[-1])

    def _move_in(self, new: Path, work: Path) -> None:
        self._check()
        moves = [(new / name, self._parent / name) for name in self._names]
        for draft, place in moves:
            if place.is_file() and draft.is_file():
                # A file that was private stays private.
                shutil.copymode(place, draft)
            elif place.is_dir() and self.force:
                _copy_users_files(place, draft)
        if self.force and not self.is_folder:
            os.replace(*moves[0])
            return
        # No call replaces a folder, so it is moved aside. Removing `work` undoes that.
        (work / DISPLACED).mkdir()
        for _, place in moves:
            if self.force and os.path.lexists(place):
                place.rename(work / DISPLACED / place.name)
        with ExitStack() as undo:
            for draft, place in moves:
                if draft.exists():
                    _move_unless_taken(draft, place)
                    undo.callback(place.replace, draft)
            undo.pop_all()
        (work / DISPLACED).rename(work / "replaced")

    def _keep(self, draft: Path) -> Path:
        """Move a draft out beside the output, under a name of its own."""
        name = Path("result" if self.parts else draft.name)
        kept = self._parent / f"{name.stem}-{secrets.token_hex(4)}{name.suffix}"
        return draft.rename(kept)

    @contextmanager
    def _naming(self, draft: Path) -> Iterator[None]:
        """Name the output in errors that name the draft or, as a full disk, nothing."""
        try:
            yield
        except InputError as error:
            if error.args[0] == draft:
                error.args = (self.path, *error.args[1:])
            raise
        except OSError as error:
            if error.errno and error.filename is None:
                error.filename = str(self.path)
            raise


def check_local(path: Path) -> None:
    """Refuse an address such as `s3://bucket/name`. Call it before `resolve`."""
    if len(path.parts) > 1 and _SCHEME.fullmatch(path.parts[0]):
        raise InputError(
            path,
            f"{path.parts[0]}// is not a local path, and outputs are written only to "
            "local or mounted folders. Write it here, and then upload it.",
        )


def write_manifest(folder: Path) -> None:
    """List the files of a folder as written by a run."""
    names = sorted(_list_files(folder))
    (folder / MANIFEST).write_text(json.dumps(names, indent=0), "ascii")


def _exists(path: Path) -> InputError:
    return InputError(
        path, f"already exists. Use {option('force', True)} to replace it."
    )


def _is_taken(path: Path) -> bool:
    return any(path.iterdir()) if path.is_dir() else path.exists()


def _identities(paths: Iterable[Path]) -> dict[tuple[int, int], Path]:
    """Map the device and inode of all that is at or under `paths` to its path."""
    found: dict[tuple[int, int], Path] = {}
    waiting = list(paths)
    while waiting:
        path = waiting.pop()
        # An input may be a package's name, and a link may lead nowhere.
        with suppress(OSError):
            status = path.stat()
            if (key := (status.st_dev, status.st_ino)) not in found:
                found[key] = path
                waiting += path.iterdir() if path.is_dir() else ()
    return found


def _move_unless_taken(draft: Path, place: Path) -> None:
    """Move a file or folder, in one step that fails if something is in its place."""
    try:
        if draft.is_dir():
            # Renaming never replaces a folder that holds anything.
            with suppress(FileNotFoundError):
                place.rmdir()
            draft.rename(place)
        else:
            _link(draft, place)
    except OSError:
        if not os.path.lexists(place):
            raise
        raise _exists(place) from None


def _link(draft: Path, place: Path) -> None:
    try:
        os.link(draft, place)
        draft.unlink()
    except OSError as error:
        if error.errno not in _NO_LINKS:
            raise
        place.touch(exist_ok=False)
        os.replace(draft, place)


def _list_files(folder: Path) -> set[str]:
    paths = (path for path in folder.rglob("*") if path.is_symlink() or path.is_file())
    return {path.relative_to(folder).as_posix() for path in paths} - {MANIFEST}


def _copy_users_files(old: Path, new: Path) -> None:
    """Copy the files that no run wrote: with no manifest, all that `new` lacks."""
    names = _list_files(old)
    with suppress(OSError, ValueError, TypeError):
        names -= set(json.loads((old / MANIFEST).read_bytes()))
    for name in names:
        if not os.path.lexists(new / name):
            (new / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(old / name, new / name, follow_symlinks=False)
