"""Writing and reading `model.ncls`: arrays, and their description in JSON."""

import json
from pathlib import Path
from typing import BinaryIO

from .container import FormatError, read_container, write_container
from .contents import Contents
from .migrations import VERSION, migrate
from .schema import decode, encode

__all__ = ["Contents", "read_model", "write_model"]


def write_model(file: BinaryIO, contents: Contents) -> None:
    """Write a model in the latest version of the format."""
    model, arrays = encode(contents)
    write_container(file, arrays, {"version": str(VERSION), "model": json.dumps(model)})


def read_model(path: Path) -> Contents:
    """Read a model of any version. Raises `ValueError` unless the file is whole."""
    try:
        arrays, metadata = read_container(path, VERSION)
        model = migrate(json.loads(metadata["model"]), int(metadata["version"]))
        return decode(model, arrays)
    except FormatError as error:
        raise ValueError(f"{path}: {error}") from None
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        OverflowError,
        RecursionError,
    ) as error:
        raise ValueError(
            f"{path}: the model file is damaged or cut short. Copy or export it again."
        ) from error
