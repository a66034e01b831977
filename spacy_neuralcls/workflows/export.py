"""A pipeline's classifier as one file, which the engine runs without spaCy or torch."""

from dataclasses import replace
from pathlib import Path

from spacy.language import Language

from ..data.files.outputs import Target
from ..defaults import MODEL_FILE
from ..messages import InputError, Report
from ..models.compiling import MissingPartError, compile_pipeline
from ..models.loading import find_pipeline, load_trained
from ..models.model_files import model_inputs
from ..runtime.loading import digest
from ..runtime.model_file import write_model


def export(
    model: str | Path | Language,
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
    output = Path(output)
    # The file beside a pipeline is made from it, and so is not among the inputs.
    inputs = [path for path in model_inputs(model) if path.name != MODEL_FILE]
    target = Target(output, force=force, inputs=inputs)
    trained = load_trained(model, component=component)
    if trained.nlp.path and output.resolve().is_relative_to(trained.nlp.path.resolve()):
        raise InputError(output, "this is inside the pipeline. Choose another.")
    try:
        contents = compile_pipeline(trained)
    except MissingPartError as error:
        source = Path("the pipeline" if isinstance(model, Language) else model)
        cause = f"it cannot be exported, because {error}. Use it as a pipeline."
        raise InputError(source, cause) from None
    # With its source on record, the file can stand in for the pipeline beside it.
    if not isinstance(model, Language) and len(trained.nlp.pipeline) == 1:
        contents = replace(contents, source=digest(find_pipeline(model).folder))
    with target.publish() as draft, draft.open("wb") as file:
        write_model(file, contents)
        size = file.tell()
    report(f"Wrote {output}: {size / 1e6:,.1f} MB.")
    return output
