"""Scoring a model on labelled rows, and writing the scores and the report."""

import json
from collections.abc import Callable
from pathlib import Path

from ..data.files.inputs import Inputs, input_files
from ..data.files.outputs import Target
from ..data.options import NO_OPTIONS, ReadOptions
from ..evaluation.assessment import assess, read_for_model
from ..evaluation.metrics import Evaluation
from ..evaluation.models import AnyModel, resolve_model
from ..evaluation.parser import ParserEvaluation
from ..evaluation.report import render_report
from ..evaluation.summary import find_warnings
from ..messages import InputError, Report, check_type
from ..models.history import describe_training
from ..models.model_files import model_inputs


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
        component: Which classifier, if the pipeline has several.
        gold_trees: Whether a tree encoder gets the file's own tokens and trees.
        gpu_id: The GPU to use, or -1 for the CPU.
        force: Whether to replace outputs that exist.
        report: Is called with each decision about the data, and then with the scores.

    Returns:
        An `Evaluation` or, for a parser, a `ParserEvaluation`.

    Raises:
        ValueError: The input is bad. Nothing is then written.
    """
    check_type("options", options, ReadOptions, "a ReadOptions")
    check_type("report", report, Callable, "a function (a page goes to report_path)")
    wanted = [(json_path, _render_json), (report_path, render_report)]
    inputs = [*input_files(source), *model_inputs(model)]
    outputs = {
        Target(path, force=force, inputs=inputs): render
        for path, render in wanted
        if path is not None
    }
    paths = [target.path for target in outputs]
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError(paths[0], "the scores and the report must be different files.")
    trained = resolve_model(model, component=component, gpu_id=gpu_id)
    if line := describe_training(trained.history):
        report(line)
    dataset = read_for_model(trained, source, options, report, none_label=none_label)
    evaluation, summary = assess(
        trained, dataset, gold_trees=gold_trees, none_label=none_label
    )
    for line in summary:
        report(line)
    for target, render in outputs.items():
        with target.publish() as draft:
            draft.write_text(render(evaluation), "utf-8", "replace")
        report(f"Wrote {target.path}.")
    return evaluation


def _render_json(evaluation: Evaluation | ParserEvaluation) -> str:
    content = evaluation.scores | {"texts_per_second": evaluation.texts_per_second}
    if isinstance(evaluation, ParserEvaluation):
        content |= {"texts": evaluation.texts, "warnings": evaluation.warnings}
    else:
        content |= {
            "texts": len(evaluation.results.texts),
            "headline": evaluation.headline._asdict(),
            "baseline_label": evaluation.guess,
            "unseen_labels": evaluation.results.unseen,
            "warnings": find_warnings(evaluation),
        }
    return json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n"
