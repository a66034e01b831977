"""Checksums, which find a file that has changed since it was saved."""

import zlib
from pathlib import Path

_BLOCK_BYTES = 1 << 20


def checksum(path: Path) -> int:
    """Compute a file's CRC-32."""
    value = 0
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            value = zlib.crc32(block, value)
    return value


def write_checksum(path: Path) -> None:
    """Save the checksum of a file, if there is one, beside it."""
    if path.is_file():
        path.with_suffix(".crc32").write_bytes(b"%08x\n" % checksum(path))


def verify_checksum(path: Path) -> None:
    """Raise `ValueError` if a file does not match the checksum beside it."""
    record = path.with_suffix(".crc32")
    if record.is_file() and path.is_file():
        expected = record.read_bytes().strip()
        if expected != b"%08x" % checksum(path):
            raise damaged(path, "has changed since it was saved")


def damaged(path: Path, cause: str) -> ValueError:
    """Make the error for a damaged file of a model."""
    return ValueError(
        f"{path}: the model is damaged, because this {cause}. Restore it from a "
        "copy, or train it again."
    )
