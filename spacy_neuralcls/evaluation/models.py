"""Every form in which `evaluate`, `explain` and `predict` take a model."""

from os import PathLike
from pathlib import Path
from typing import Protocol, runtime_checkable

from spacy.language import Language

from ..models.loading import Trained, load_trained
from ..models.model_files import find_model_file
from ..runtime.model import Model, check_loaded_options


@runtime_checkable
class LoadedPipeline(Protocol):
    """A `Predictor`, which this layer cannot import."""

    trained: Trained


AnyModel = str | Path | Language | Model | LoadedPipeline


def resolve_model(
    model: AnyModel, *, component: str | None, gpu_id: int = -1
) -> Trained | Model:
    """Load `model`, unless `spacy_neuralcls.load` has done so."""
    if isinstance(model, Model | LoadedPipeline):
        check_loaded_options(component, gpu_id)
        return model if isinstance(model, Model) else model.trained
    source = check_model_source(model)
    found = find_model_file(source, component, gpu_id)
    return found or load_trained(source, component=component, gpu_id=gpu_id)


def check_model_source(model: object) -> str | Path | Language:
    """Refuse what is neither a path nor a pipeline."""
    if isinstance(model, str | Language):
        return model
    if isinstance(model, PathLike):
        return Path(model)
    raise ValueError(
        "The model must be a path, a spaCy pipeline or what spacy_neuralcls.load "
        f"returns, but is {type(model)}. The result of train has the pipeline in .nlp, "
        "and an estimator in .nlp_."
    )
