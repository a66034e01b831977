"""Small neural text classifiers and taggers for spaCy."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .prediction.predictor import Predictor
    from .runtime.model import Model

__version__ = "0.1.1"
__all__ = ["load"]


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
