"""A pipeline's classifier as one file, which the engine runs without spaCy or torch."""

from dataclasses import replace
from pathlib import Path

from spacy.language import Language

from ..data.files.outputs import atomic_output, check_output
from ..messages import InputError, Report
from ..models.compiling import MissingPartError, compile_pipeline
from ..models.loading import find_pipeline, load_trained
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
    if output.is_dir():
        raise InputError(output, "this is a folder. Name a file in it.")
    check_output(output, force=force)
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
    with atomic_output(output) as draft, draft.open("wb") as file:
        write_model(file, contents)
        size = file.tell()
    report(f"Wrote {output}: {size / 1e6:,.1f} MB.")
    return output
