"""A pipeline's classifier as one file, which the engine runs without spaCy or torch."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

from ..data.files.outputs import Target
from ..defaults import MODEL_FILE
from ..messages import InputError, Report
from ..models.compiling import MissingPartError
from ..models.loading import AnyModel
from ..models.location import digest
from ..models.pipeline import PipelineModel
from ..runtime.model_file import write_model


def export(
    model: AnyModel,
    output: str | Path,
    *,
    component: str | None = None,
    force: bool = False,
    report: Report = print,
) -> Path:
    """Write a pipeline's classifier to a file for `spacy_neuralcls.load`.

    Args:
        model: A pipeline, its folder or package, or the output of `train`.
        output: The file to write, whole or not at all.
        component: Which classifier, if the pipeline has several.
        force: Whether to replace `output` if it exists.
        report: Is called with a line that gives the file's size.

    Returns:
        The file's path.

    Raises:
        ValueError: The input is bad, or the engine lacks a part of the pipeline.
    """
    loaded, output = PipelineModel(model, component=component), Path(output)
    location, folder = loaded.location, loaded.location.pipeline
    # The file beside a pipeline is made from it, and so is not among the inputs.
    inputs = [path for path in location.paths if path.name != MODEL_FILE]
    target = Target(output, force=force, inputs=inputs)
    if folder and output.resolve().is_relative_to(folder.resolve()):
        raise InputError(output, "this is inside the pipeline. Choose another.")
    try:
        contents = loaded.compile()
    except MissingPartError as error:
        cause = f"it cannot be exported, because {error}. Use it as a pipeline."
        raise InputError(location.name, cause) from None
    # With its source on record, the file can stand in for the pipeline beside it. A
    # pipeline that was loaded earlier may have changed since.
    if folder and isinstance(model, str | PathLike) and len(loaded.nlp.pipeline) == 1:
        contents = replace(contents, source=digest(folder))
    with target.publish() as draft, draft.open("wb") as file:
        write_model(file, contents)
        size = file.tell()
    report(f"Wrote {output}: {size / 1e6:,.1f} MB.")
    return output
