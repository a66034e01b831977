"""The list of the files that were written in a folder, with their checksums."""

import json
import zlib
from pathlib import Path

MANIFEST = ".neuralcls-files"
META = "meta.json"
# These are text, which people may edit, so their checksums may change.
EDITABLE = (META, "config.cfg", "cfg")
_BLOCK_BYTES = 1 << 20


def list_files(folder: Path) -> set[str]:
    paths = (path for path in folder.rglob("*") if path.is_symlink() or path.is_file())
    return {path.relative_to(folder).as_posix() for path in paths}


def write_manifest(folder: Path) -> None:
    sums = {name: checksum(folder / name) for name in sorted(list_files(folder))}
    sums.pop(MANIFEST, None)
    (folder / MANIFEST).write_text(json.dumps(sums, indent=0), "ascii")


def read_manifest(folder: Path) -> dict[str, int]:
    """Each file's checksum. It is empty if the folder has no readable manifest."""
    try:
        return dict(json.loads((folder / MANIFEST).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def mark_pipeline(folder: Path) -> None:
    """End `meta.json` with a line feed, which spaCy leaves out.

    So `check_pipeline` can tell a pipeline that spaCy has since saved in its place.
    """
    with (folder / META).open("ab") as file:
        file.write(b"\n")


def check_pipeline(folder: Path, part: str | None = None) -> None:
    """Raise `ValueError` for a file that is not as it was written.

    `part` limits the check to one component's files.
    """
    sums = read_manifest(folder)
    if META not in sums:
        return
    _check_text(folder / META)
    if sums[META] != checksum(folder / META):
        return
    for name, expected in sums.items():
        path = folder / name
        if part is not None and not name.startswith(f"{part}/"):
            continue
        if path.name in EDITABLE:
            _check_text(path)
        elif not path.is_file():
            raise damaged(path, "is missing")
        elif checksum(path) != expected:
            raise damaged(path, "has changed since it was saved")


def _check_text(path: Path) -> None:
    text = path.read_bytes() if path.is_file() else b""
    if not text or b"\0" in text:
        raise damaged(path, "is missing, empty or not text")


def damaged(path: Path, cause: str) -> ValueError:
    return ValueError(
        f"{path}: the model is damaged, because this {cause}. Restore it from a "
        "copy, or train it again."
    )


def checksum(path: Path) -> int:
    value = 0
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            value = zlib.crc32(block, value)
    return value
