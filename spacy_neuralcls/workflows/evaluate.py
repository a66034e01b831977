import json
from collections.abc import Callable
from pathlib import Path

from spacy.language import Language

from ..data.dataset import Dataset, read_dataset
from ..data.files import InputError, atomic_output, check_output
from ..data.options import ReadOptions
from .collect import collect_results
from .models import Trained, load_trained
from .report import render_report
from .scoring import Evaluation, Headline, score_results
from .summary import find_warnings, summarise

__all__ = ["Evaluation", "Headline", "evaluate", "evaluate_dataset", "summarise"]

_NO_OPTIONS = ReadOptions()


def evaluate(
    model: str | Path | Language,
    source: str | Path,
    *,
    json_path: str | Path | None = None,
    report_path: str | Path | None = None,
    options: ReadOptions = _NO_OPTIONS,
    component: str | None = None,
    gpu_id: int = -1,
    force: bool = False,
    report: Callable[[str], None] = print,
) -> Evaluation:
    """Score `model` on a labelled file, and write the scores and the report if asked.

    `report` is told of each decision about the data, and then of the scores. Bad
    input raises `ValueError` and writes nothing.
    """
    source = Path(source)
    wanted = [(json_path, _render_json), (report_path, render_report)]
    outputs = [(Path(path), render) for path, render in wanted if path is not None]
    for path, _ in outputs:
        check_output(path, force=force, inputs=[source])
    if len({path.resolve() for path, _ in outputs}) < len(outputs):
        raise InputError(path, None, "--json and --report must be different files.")
    trained = load_trained(model, component=component, gpu_id=gpu_id)
    dataset = read_dataset(
        source,
        trained.nlp,
        options,
        task=trained.task,
        known_labels=trained.labels,
        remembered=trained.read_options,
        report=report,
    )
    evaluation = evaluate_dataset(trained, dataset)
    for line in summarise(evaluation):
        report(line)
    for path, render in outputs:
        with atomic_output(path) as draft:
            draft.write_text(render(evaluation), "utf-8", "replace")
        report(f"Wrote {path}.")
    return evaluation


def evaluate_dataset(trained: Trained, dataset: Dataset) -> Evaluation:
    """Score a loaded pipeline on data that is already read."""
    return score_results(collect_results(trained, dataset))


def _render_json(evaluation: Evaluation) -> str:
    content = evaluation.scores | {
        "texts": len(evaluation.results.texts),
        "texts_per_second": evaluation.texts_per_second,
        "headline": evaluation.headline._asdict(),
        "baseline_label": evaluation.guess,
        "unseen_labels": evaluation.results.unseen,
        "warnings": find_warnings(evaluation),
    }
    return json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n"
