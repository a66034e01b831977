"""Scoring a model on labelled rows, and writing the scores and the report."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path

from ..data.dataset import Dataset
from ..data.files.inputs import Inputs, input_files
from ..data.files.outputs import Target
from ..data.options import NO_OPTIONS, ReadOptions
from ..evaluation.assessment import Evaluation, assess, read_for_model
from ..evaluation.parser import ParserEvaluation
from ..messages import InputError, Report, check_type, listed, option, silent
from ..models.history import describe_training
from ..models.loading import AnyModel, load
from ..models.model import Model


def evaluate(
    model: AnyModel,
    source: Inputs,
    *,
    json_path: str | Path | None = None,
    report_path: str | Path | None = None,
    options: ReadOptions = NO_OPTIONS,
    none_label: str | None = None,
    component: str | None = None,
    gold_trees: bool = False,
    gpu_id: int = -1,
    force: bool = False,
    report: Report = print,
) -> Evaluation | ParserEvaluation:
    """Score a model on labelled rows, beside a baseline that never reads the text.

    Args:
        model: A model's file, a pipeline or its folder or package, the output folder
            of `train`, or what `spacy_neuralcls.load` returns.
        source: Labelled files or folders, which are read as one, or rows in memory:
            (text, label) pairs, dicts, Docs, a dict of columns, a data frame or a
            Hugging Face dataset.
        json_path: Where to write every score as JSON.
        report_path: Where to write the report, an HTML page that quotes texts.
        options: How to read `source`. By default, as the training data was read.
        none_label: The label of rows that belong to no class, for which no answer is
            right. That of training applies in any case.
        component: The one component to score. By default, the pipeline's classifier,
            parser and tagger are scored, as far as the rows have labels for them.
        gold_trees: Whether a tree encoder gets the file's own tokens and trees.
        gpu_id: The GPU to use, or -1 for the CPU.
        force: Whether to replace outputs that exist.
        report: Is called with each decision about the data, and then with the scores.

    Returns:
        An `Evaluation` or, for a parser, a `ParserEvaluation`, with the `headline`
        of the first component and the `scores` of all.

    Raises:
        ValueError: The input is bad. Nothing is then written.
    """
    check_type("options", options, ReadOptions, "a ReadOptions")
    check_type("report", report, Callable, "a function (a page goes to report_path)")
    model = load(model, component=component, gpu_id=gpu_id)
    inputs = [*input_files(source), *model.location.paths]
    scores = Target(json_path, force=force, inputs=inputs) if json_path else None
    page = Target(report_path, force=force, inputs=inputs) if report_path else None
    if scores and page and scores.path.resolve() == page.path.resolve():
        cause = "the scores and the report must be different files."
        raise InputError(page.path, cause)
    if line := describe_training(model.history):
        report(line)
    found = _read_for_components(model, source, options, none_label, report)
    evaluations = []
    for name, (each, dataset) in found.items():
        if len(found) > 1:
            report(f"The component {name!r}:")
        evaluations.append(
            assess(each, dataset, gold_trees=gold_trees, none_label=none_label)
            if each is model
            else assess(each, dataset)
        )
        for line in evaluations[-1].summary():
            report(line)
    evaluation, *others = evaluations
    for other in others:
        evaluation.scores.update(other.scores | evaluation.scores)
    if scores:
        content = evaluation.to_dict()
        text = json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False)
        scores.write_text(f"{text}\n", report)
    if page:
        page.write_text(evaluation.to_html(), report)
    return evaluation


def _read_for_components(
    model: Model,
    source: Inputs,
    options: ReadOptions,
    none_label: str | None,
    report: Report,
) -> dict[str, tuple[Model, Dataset]]:
    """Read the rows for each component that they have labels for."""
    components, found, errors = model.components(), {}, []
    if len(components) > 1 and isinstance(source, Iterator):
        source = list(source)
    for name, each in components.items():
        try:
            if each is model:
                data = read_for_model(
                    each, source, options, report, none_label=none_label
                )
            else:
                data = read_for_model(each, source, options, silent)
        except InputError as error:
            errors.append(error)
            continue
        # Trees of sentiment also read as tags and brackets, of no use to a tagger.
        if each is model or not set(data.labels).isdisjoint(each.labels):
            found[name] = each, data
    if not found:
        raise errors[0]
    if missed := [name for name in components if name not in found]:
        report(
            f"The component {listed(missed)} was not scored, as the rows cannot be "
            f"read for it. To see why, name it as {option('component')}."
        )
    return found
