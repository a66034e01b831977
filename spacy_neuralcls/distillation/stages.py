"""Work that is kept on disk, and done again only when what it came from changes."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import srsly

from ..data.files.drafts import remove_dead_drafts
from ..data.files.outputs import Target
from ..messages import InputError, Report
from ..training.output import ignore_in_git

FOLDER = "stages"
KEY_FILE = "stage.key"
# Raise it when a stage's files change their form or their meaning.
FORMAT_VERSION = 3


def make_key(*inputs: Any) -> str:
    """Hash plain values and arrays."""
    return hashlib.sha256(srsly.msgpack_dumps([FORMAT_VERSION, *inputs])).hexdigest()


def stamp(name: str | Path | None) -> Any:
    """Describe a file or folder by sizes and times, and anything else by name."""
    if name is None or not Path(name).exists():
        return str(name)
    top = Path(name).resolve()
    files = sorted(filter(Path.is_file, [top, *top.rglob("*")]))
    return [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files]


@dataclass(frozen=True)
class Stages:
    """The folder `stages` in the output, with a subfolder for each stage."""

    folder: Path
    report: Report

    @classmethod
    def inside(cls, output: Path, report: Report) -> "Stages":
        folder = output.resolve() / FOLDER
        remove_dead_drafts(folder)
        for path in folder.glob("[!.]*"):
            if path.is_dir() and not (path / KEY_FILE).is_file():
                cause = "this is not from an earlier run. Choose another output."
                raise InputError(path, cause)
        return cls(folder, report)

    def has(self, name: str, key: str) -> bool:
        path = self.folder / name
        return path.exists() and (path / KEY_FILE).read_text("ascii") == key

    def run(self, name: str, key: str, build: Callable[[Path], None]) -> Path:
        """Return a stage's folder, which `build` fills anew if `key` has changed."""
        path = self.folder / name
        if self.has(name, key):
            self.report(f"Kept the stage '{name}' from an earlier run.")
            return path
        with Target(path, force=True, folder=True).publish() as draft:
            ignore_in_git(self.folder)
            build(draft)
            (draft / KEY_FILE).write_text(key, "ascii")
        return path
