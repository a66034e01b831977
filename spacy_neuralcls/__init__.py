"""Small neural text classifiers and taggers for spaCy."""

import importlib
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .curation.audit import audit
    from .curation.diff import diff
    from .curation.select import select
    from .data.options import ReadOptions
    from .distillation.distill import distill
    from .estimator import TextClassifier, TextRegressor
    from .evaluation.evaluate import evaluate
    from .prediction.predictor import Predictor
    from .runtime.model import Model
    from .serving.server import serve
    from .training.train import train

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
    "audit": ".curation.audit",
    "diff": ".curation.diff",
    "distill": ".distillation.distill",
    "evaluate": ".evaluation.evaluate",
    "select": ".curation.select",
    "serve": ".serving.server",
    "train": ".training.train",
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
        from .prediction.predictor import Predictor
    except ImportError as error:
        if not Path(path).exists():
            raise ValueError(f"{path}: there is no such file or folder.") from None
        raise ValueError(
            f"{path}: it has no usable model.ncls. Write one with neuralcls export, or "
            "install the whole of spacy_neuralcls to load pipelines."
        ) from error
    return Predictor(path, threads=threads)
