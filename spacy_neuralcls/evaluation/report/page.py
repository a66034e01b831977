"""Which charts and tables each task's report holds."""

import functools

from ..metrics import Metrics
from ..results import LabelResults, TagResults
from ..summary import (
    describe_abstention,
    describe_baseline,
    describe_caught,
    describe_size,
    find_warnings,
    show_score,
)
from . import charts, errors, tables
from .confusion import confusion_matrix
from .gradients import gradient_section
from .rendering import render

MAX_FRAGMENT_ROWS = 20


def render_fragment(
    lines: list[str], warnings: list[str], table: tables.Table, total: int
) -> str:
    """Render scores for a notebook. `total` is the rows that `table` would have."""
    return render(
        "evaluation.html",
        lines=lines,
        warnings=warnings,
        table=table._replace(rows=table.rows[:MAX_FRAGMENT_ROWS]),
        left_out=max(total - MAX_FRAGMENT_ROWS, 0),
    )


def render_report(evaluation: Metrics) -> str:
    """Render the report of a classifier, a regressor or a tagger, as one page."""
    results = evaluation.results
    matrix = confused = None
    if isinstance(results, TagResults):
        plots, worst = [], errors.mistagged_words(results)
    elif isinstance(results, LabelResults):
        plots = [charts.calibration(results, evaluation.scores["cats_ece"])]
        if results.task == "textcat":
            plots.append(charts.precision_by_coverage(results, evaluation))
            worst = errors.confident_errors(results)
        else:
            plots.append(charts.precision_by_recall(results, evaluation))
            worst = errors.confident_multilabel_errors(results)
    else:
        plots, worst = charts.scatters(results), errors.largest_errors(results)
    if isinstance(results, LabelResults | TagResults):
        confused = tables.commonest_confusions(results)
        if results.task != "multilabel":
            matrix = confusion_matrix(results)
    return render(
        "report.html",
        evaluation=evaluation,
        results=results,
        show=functools.partial(show_score, evaluation),
        size=describe_size(evaluation),
        baseline=describe_baseline(evaluation),
        abstention=describe_abstention(evaluation),
        caught=describe_caught(evaluation),
        warnings=find_warnings(evaluation),
        scores=tables.scores(evaluation),
        matrix=matrix,
        confused=confused,
        plots=plots,
        curves=charts.learning_curves(results.history),
        gradients=gradient_section(results.history),
        worst=worst,
    )
