"""Small neural text classifiers and taggers for spaCy."""

import importlib
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .data.options import ReadOptions
    from .estimator import TextClassifier, TextRegressor
    from .models.predictor import Predictor
    from .runtime.model import Model
    from .serving.server import serve
    from .workflows.audit import audit
    from .workflows.diff import diff
    from .workflows.distill import distill
    from .workflows.evaluate import evaluate
    from .workflows.select import select
    from .workflows.train import train

__version__ = "0.1.1"
__all__ = [
    "ReadOptions",
    "TextClassifier",
    "TextRegressor",
    "audit",
    "diff",
    "distill",
    "evaluate",
    "load",
    "select",
    "serve",
    "train",
]

# These are imported on first use: spaCy and torch take seconds, and a server has none.
_MODULES = {
    "ReadOptions": ".data.options",
    "TextClassifier": ".estimator",
    "TextRegressor": ".estimator",
    "audit": ".workflows.audit",
    "diff": ".workflows.diff",
    "distill": ".workflows.distill",
    "evaluate": ".workflows.evaluate",
    "select": ".workflows.select",
    "serve": ".serving.server",
    "train": ".workflows.train",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_MODULES[name], __name__), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


def load(path: str | Path, *, threads: int = 1) -> "Model | Predictor":
    """Load a classifier, to call its `predict(texts)` and `scores(texts)`.

    Args:
        path: A `.ncls` file or the output folder of `train`, which need only numpy.
            Any other pipeline's folder or package needs spaCy and torch.
        threads: How many threads the engine spreads a large batch over.

    Raises:
        ValueError: There is no such model, or it is damaged or of a later format.
    """
    from .runtime.loading import load_file

    if not isinstance(path, str | PathLike):
        raise ValueError(f"load takes a file or a folder, but was given {type(path)}.")
    if (model := load_file(path, threads=threads)) is not None:
        return model
    try:
        from .models.predictor import Predictor
    except ImportError as error:
        if not Path(path).exists():
            raise ValueError(f"{path}: there is no such file or folder.") from None
        raise ValueError(
            f"{path}: it has no usable model.ncls. Write one with neuralcls export, or "
            "install the whole of spacy_neuralcls to load pipelines."
        ) from error
    return Predictor(path, threads=threads)
