"""`load`: from anything that names a model to the one `Model` interface."""

import warnings
from importlib.util import find_spec
from os import PathLike
from typing import TYPE_CHECKING, TypeAlias

from ..messages import InputError, option
from ..runtime.model_file import read_model
from .engine import EngineModel
from .location import Location, digest, locate
from .model import Model

if TYPE_CHECKING:
    from spacy.language import Language

AnyModel: TypeAlias = "str | PathLike[str] | Language | Model"


def load(
    path: AnyModel, *, component: str | None = None, threads: int = 1, gpu_id: int = -1
) -> Model:
    """Load a trained model, to call its `predict(texts)` and `scores(texts)`.

    Args:
        path: A `.ncls` file or the output folder of `train`, which need only numpy.
            Any other pipeline needs spaCy and torch: give its folder, its package's
            name or the `Language` itself. A `Model` is returned as it is.
        component: Which component, if the pipeline has several.
        threads: How many threads the engine spreads a large batch over.
        gpu_id: The GPU to use, or -1 for the CPU.

    Raises:
        ValueError: There is no such model, or it is damaged or of a later format.
    """
    needs_pipeline = component is not None or gpu_id >= 0
    advice = f"Leave out {option('component')} and {option('gpu_id')}."
    if isinstance(path, Model):
        if needs_pipeline:
            cause = "A loaded model has its classifier and its device already."
            raise ValueError(f"{cause} {advice}")
        return path
    if isinstance(path, str | PathLike):
        location = locate(path)
        if needs_pipeline and location.pipeline is None:
            cause = "a model file holds one classifier, and runs on the CPU."
            raise InputError(location.name, f"{cause} {advice}")
        if not needs_pipeline and (model := load_file(location, threads=threads)):
            return model
    if not find_spec("spacy"):
        raise ValueError(
            f"{path}: it has no usable model.ncls. Write one with neuralcls export, or "
            "install the whole of spacy_neuralcls to load pipelines."
        )
    from .pipeline import PipelineModel

    return PipelineModel(path, component=component, threads=threads, gpu_id=gpu_id)


def load_file(location: Location, *, threads: int = 1) -> EngineModel | None:
    """Load a model's file, unless there is none or its pipeline has changed since."""
    if location.file is None:
        return None
    try:
        contents = read_model(location.file)
    except ValueError as error:
        if location.names_file:
            raise
        warnings.warn(f"{error} The pipeline is used instead.", stacklevel=1)
        return None
    if location.pipeline and contents.source != digest(location.pipeline):
        warnings.warn(
            f"{location.file} is not used, because it was not made from "
            f"{location.pipeline} as that is now. Export it again, or name the file "
            "itself.",
            stacklevel=1,
        )
        return None
    return EngineModel(contents, location, threads=threads)
