"""Finding the file that stands for a saved model."""

import hashlib
import warnings
from pathlib import Path

from ..defaults import MODEL_FILE
from .model import Model
from .model_file import read_model

BEST_FOLDER = "model-best"


def load_file(path: str | Path, *, threads: int = 1) -> Model | None:
    """The model in a file, or in the one that `train` wrote beside a pipeline.

    It is `None` if `path` has no such file, or if the pipeline has changed since.
    """
    path = Path(path)
    if path.is_file():
        return Model(read_model(path), threads=threads)
    if path.suffix == ".ncls" and not path.exists():
        raise ValueError(f"{path}: there is no such file.")
    is_best = path.name == BEST_FOLDER and path.is_dir()
    folder = path.parent if is_best else path
    if not (folder / MODEL_FILE).is_file():
        return None
    try:
        contents = read_model(folder / MODEL_FILE)
    except ValueError as error:
        if not is_best:
            raise
        warnings.warn(f"{error} The pipeline is used instead.", stacklevel=1)
        return None
    pipeline = folder if (folder / "meta.json").is_file() else folder / BEST_FOLDER
    if pipeline.is_dir() and contents.source != digest(pipeline):
        warnings.warn(
            f"{folder / MODEL_FILE} is not used, because it was not made from "
            f"{pipeline} as that is now. Export it again, or name the file itself.",
            stacklevel=1,
        )
        return None
    return Model(contents, threads=threads)


def digest(path: Path) -> str:
    """A hash of a model's file, or of a pipeline's folder."""
    value = hashlib.sha256()
    for file in sorted(filter(Path.is_file, [path, *path.rglob("*")])):
        parts = file.relative_to(path).parts
        is_hidden = any(part.startswith(".") for part in parts)
        # The vectors are large, and do not change unless the weights do.
        if not (is_hidden or {"vocab", "__pycache__"} & set(parts)):
            value.update(file.read_bytes())
    return value.hexdigest()
