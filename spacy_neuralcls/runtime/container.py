"""Named arrays and a few strings in one file, in safetensors' layout.

The last array is the SHA-256 of every byte before it.
"""

import hashlib
import json
import math
from pathlib import Path
from typing import BinaryIO

import numpy as np

from .checks import check_items, require

FORMAT = "spacy_neuralcls"
DTYPES = {
    "U64": "<u8",
    "U32": "<u4",
    "U16": "<u2",
    "U8": "u1",
    "I8": "i1",
    "F32": "<f4",
    "F16": "<f2",
}
METADATA, CHECKSUM = "__metadata__", "checksum"
LENGTH_BYTES, CHECKSUM_BYTES = 8, 32
ALIGNMENT = 64
MAX_HEADER_BYTES = 100_000_000

Arrays = dict[str, np.ndarray]


class FormatError(ValueError):
    """The file is not a model file, or is in a later format."""


def write_container(file: BinaryIO, arrays: Arrays, metadata: dict[str, str]) -> None:
    """Write the header, the arrays and the checksum."""
    codes = {np.dtype(dtype).name: code for code, dtype in DTYPES.items()}
    # The layout allows no gaps, so this order is what keeps each array aligned.
    ordered = sorted(arrays.items(), key=lambda item: -item[1].itemsize)
    entries = [(name, codes[a.dtype.name], a.shape, a.nbytes) for name, a in ordered]
    entries.append((CHECKSUM, "U8", (CHECKSUM_BYTES,), CHECKSUM_BYTES))
    header: dict = {METADATA: {"format": FORMAT, **metadata}}
    end = 0
    for name, code, shape, size in entries:
        header[name] = {
            "dtype": code,
            "shape": shape,
            "data_offsets": [end, end + size],
        }
        end += size
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-(LENGTH_BYTES + len(text)) % ALIGNMENT)
    opening = len(text).to_bytes(LENGTH_BYTES, "little") + text
    digest = hashlib.sha256(opening)
    file.write(opening)
    for name, array in ordered:
        values = np.ascontiguousarray(array, DTYPES[header[name]["dtype"]]).data
        digest.update(values)
        file.write(values)
    file.write(digest.digest())


def read_container(path: Path, latest: int) -> tuple[Arrays, dict[str, str]]:
    """Read the arrays and the metadata of a file whose version is at most `latest`.

    It is read, not mapped, so that a file that changes later cannot crash us.
    """
    with path.open("rb") as file:
        length = file.read(LENGTH_BYTES)
        size = int.from_bytes(length, "little")
        if size > MAX_HEADER_BYTES or file.read(1) != b"{":
            raise FormatError("this is not a model file, or its start is damaged.")
        text = b"{" + file.read(max(size - 1, 0))
        header = json.loads(text)
        metadata = header.pop(METADATA, {})
        _check_version(metadata, latest)
        data = np.fromfile(file, np.uint8)
    digest = hashlib.sha256(length + text)
    digest.update(data[:-CHECKSUM_BYTES].data)
    require(digest.digest() == data[-CHECKSUM_BYTES:].tobytes(), "another checksum")
    del header[CHECKSUM]
    return {name: _view(data, entry) for name, entry in header.items()}, metadata


def _check_version(metadata: dict[str, str], latest: int) -> None:
    if metadata.get("format") != FORMAT:
        raise FormatError(f"this is not a model file of {FORMAT}, or it is damaged.")
    if (version := int(metadata["version"])) > latest:
        raise FormatError(
            f"it was saved in format {version}, and this {FORMAT} reads format "
            f"{latest}. Upgrade it."
        )
    require(version >= 1, "a format from 1 on")


def _view(data: np.ndarray, entry: dict) -> np.ndarray:
    dtype, shape = np.dtype(DTYPES[entry["dtype"]]), entry["shape"]
    start, end = entry["data_offsets"]
    check_items("a size", [start, end, *shape], int)
    fits = min([start, *shape]) >= 0 and end <= len(data) - CHECKSUM_BYTES
    require(fits and end - start == math.prod(shape) * dtype.itemsize, "other offsets")
    array = data[start:end].view(dtype).reshape(shape)
    require(dtype.kind != "f" or np.isfinite(array).all(), "finite numbers")
    return array.astype(dtype.newbyteorder("="), copy=False)
