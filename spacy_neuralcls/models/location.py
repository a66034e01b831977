"""Working out what a model's path or name holds. Nothing else does."""

import hashlib
from dataclasses import dataclass
from importlib.util import find_spec
from os import PathLike
from pathlib import Path

from ..defaults import MODEL_FILE
from ..messages import InputError

BEST_FOLDER = "model-best"
BLOCK_BYTES = 1 << 20
CORPUS = "corpus"
# What `train`, `distill` and `spacy train` write in their folder.
TRAINING_OUTPUTS = (BEST_FOLDER, "model-last", MODEL_FILE, CORPUS, "stages")


@dataclass(frozen=True)
class Location:
    """The parts of a saved model. Each is `None` if the model has no such part.

    Attributes:
        name: What the user called it, for messages.
        file: Its `.ncls` file.
        pipeline: Its pipeline's folder, or that of its package.
        package: The name of its installed package.
    """

    name: Path
    file: Path | None = None
    pipeline: Path | None = None
    package: str | None = None

    @property
    def corpus(self) -> Path | None:
        """The folder in which `train` would have saved its rows."""
        part = self.pipeline or self.file
        return part.resolve().parent / CORPUS if part else None

    @property
    def names_file(self) -> bool:
        """Whether `name` is the file or holds it, and is not the pipeline beside it."""
        return self.file is not None and self.file.is_relative_to(self.name)

    @property
    def paths(self) -> list[Path]:
        """The files and folders that belong to it, which no output may replace."""
        parts = [path for path in (self.pipeline, self.file) if path]
        if parts and ((folder := parts[0].resolve().parent) / BEST_FOLDER).is_dir():
            parts += [folder / name for name in TRAINING_OUTPUTS]
        return parts


NOWHERE = Location(Path("the pipeline"))


def locate(name: str | PathLike[str]) -> Location:
    """Find the parts of a file, a folder of `train`, a pipeline or a package."""
    if not isinstance(name, str | PathLike):
        raise ValueError(
            "The model must be a path, a spaCy pipeline or what spacy_neuralcls.load "
            f"returns, but is {type(name)}. The result of train has the pipeline in "
            ".nlp, and an estimator in .nlp_."
        )
    path = Path(name)
    if path.is_file():
        return Location(path, file=path)
    if (path / BEST_FOLDER).is_dir():
        return Location(path, _file_in(path), path / BEST_FOLDER)
    if isinstance(name, str) and (folder := _package_folder(name)):
        return Location(path, pipeline=folder, package=name)
    if path.name == BEST_FOLDER and path.is_dir():
        return Location(path, _file_in(path.parent), path)
    if (path / "meta.json").is_file():
        return Location(path, _file_in(path), path)
    if file := _file_in(path):
        return Location(path, file=file)
    if path.suffix == ".ncls":
        raise InputError(path, "there is no such file.")
    cause = "this is neither a trained pipeline's folder nor an installed package."
    raise InputError(path, cause)


def digest(path: Path) -> str:
    """Hash a file, or a pipeline's folder."""
    value = hashlib.sha256()
    for file in sorted(filter(Path.is_file, [path, *path.rglob("*")])):
        parts = file.relative_to(path).parts
        is_hidden = any(part.startswith(".") for part in parts)
        # The vectors are large, and do not change unless the weights do.
        if not (is_hidden or {"vocab", "__pycache__"} & set(parts)):
            with file.open("rb") as stream:
                while block := stream.read(BLOCK_BYTES):
                    value.update(block)
    return value.hexdigest()


def folder_size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def _file_in(folder: Path) -> Path | None:
    return folder / MODEL_FILE if (folder / MODEL_FILE).is_file() else None


def _package_folder(name: str) -> Path | None:
    spec = find_spec(name) if name.isidentifier() else None
    if spec and spec.origin and Path(spec.origin).with_name("meta.json").is_file():
        return Path(spec.origin).parent
    return None
