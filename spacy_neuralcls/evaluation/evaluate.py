import json
from pathlib import Path

from spacy.language import Language

from ..architectures.excerpts import tree_keys
from ..components.tokenizer import blank_pipeline
from ..data.dataset import Dataset, read_dataset, require_trees
from ..data.files.inputs import Inputs, input_files
from ..data.files.outputs import atomic_output, check_output
from ..data.options import NO_OPTIONS, ReadOptions
from ..messages import InputError, Report
from ..pipelines.history import describe_training
from ..pipelines.loading import Trained, load_model
from ..pipelines.model_files import model_inputs
from ..runtime.model import Model
from .collect import collect_results
from .metrics import Evaluation, score_results
from .parser import ParserEvaluation, evaluate_parser
from .report import render_report
from .report.parser_page import render_parser_report
from .summary import find_warnings, summarise


def evaluate(
    model: str | Path | Language,
    source: Inputs,
    *,
    json_path: str | Path | None = None,
    report_path: str | Path | None = None,
    options: ReadOptions = NO_OPTIONS,
    component: str | None = None,
    gold_trees: bool = False,
    gpu_id: int = -1,
    force: bool = False,
    report: Report = print,
) -> Evaluation | ParserEvaluation:
    """Score `model` on a labelled file, and write the scores and the report if asked.

    `report` is told of each decision about the data, and then of the scores. Bad
    input raises `ValueError` and writes nothing.
    """
    wanted = [(json_path, _render_json), (report_path, _render_report)]
    outputs = [(Path(path), render) for path, render in wanted if path is not None]
    for path, _ in outputs:
        check_output(
            path, force=force, inputs=[*input_files(source), *model_inputs(model)]
        )
    if len({path.resolve() for path, _ in outputs}) < len(outputs):
        raise InputError(path, None, "--json and --report must be different files.")
    trained = load_model(model, component=component, gpu_id=gpu_id)
    if line := describe_training(trained.history):
        report(line)
    dataset = read_dataset(
        source,
        blank_pipeline(trained.lang) if isinstance(trained, Model) else trained.nlp,
        options,
        task=trained.task,
        known_labels=trained.labels,
        remembered=ReadOptions.of_history(trained.history),
        report=report,
    )
    evaluation, summary = assess(trained, dataset, gold_trees=gold_trees)
    for line in summary:
        report(line)
    for path, render in outputs:
        with atomic_output(path) as draft:
            draft.write_text(render(evaluation), "utf-8", "replace")
        report(f"Wrote {path}.")
    return evaluation


def assess(
    trained: Trained | Model, dataset: Dataset, *, gold_trees: bool
) -> tuple[Evaluation | ParserEvaluation, list[str]]:
    """The scores of any kind of pipeline, and the lines that tell of them."""
    if gold_trees:
        if (
            isinstance(trained, Model)
            or trained.task == "parser"
            or not tree_keys(trained.pipe.model)
        ):
            raise ValueError("--gold-trees is for a model with a tree encoder.")
        require_trees(dataset, "--gold-trees")
    if isinstance(trained, Trained) and trained.task == "parser":
        parsed = evaluate_parser(trained, dataset)
        return parsed, parsed.summary()
    evaluation = evaluate_dataset(trained, dataset, gold_trees=gold_trees)
    return evaluation, summarise(evaluation)


def evaluate_dataset(
    trained: Trained | Model, dataset: Dataset, *, gold_trees: bool = False
) -> Evaluation:
    """Score a loaded classifier or tagger on data that is already read."""
    return score_results(collect_results(trained, dataset, gold_trees=gold_trees))


def _render_report(evaluation: Evaluation | ParserEvaluation) -> str:
    if isinstance(evaluation, ParserEvaluation):
        return render_parser_report(evaluation)
    return render_report(evaluation)


def _render_json(evaluation: Evaluation | ParserEvaluation) -> str:
    content = evaluation.scores | {"texts_per_second": evaluation.texts_per_second}
    if isinstance(evaluation, ParserEvaluation):
        content["texts"] = evaluation.texts
    else:
        content |= {
            "texts": len(evaluation.results.texts),
            "headline": evaluation.headline._asdict(),
            "baseline_label": evaluation.guess,
            "unseen_labels": evaluation.results.unseen,
            "warnings": find_warnings(evaluation),
        }
    return json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n"
