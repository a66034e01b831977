"""Which charts and tables each task's report holds."""

import functools

from ...trees import draw
from ..metrics import Evaluation
from ..parser import MAX_WORDS_SHOWN, ParserEvaluation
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


def render_report(evaluation: Evaluation | ParserEvaluation) -> str:
    """The report, as one HTML page."""
    if isinstance(evaluation, ParserEvaluation):
        return render(
            "parser_report.html",
            evaluation=evaluation,
            table=tables.bracket_scores(evaluation),
            place=errors.place_name(evaluation.source),
            draw=draw,
            max_words=MAX_WORDS_SHOWN,
        )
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
        scores = tables.label_scores(evaluation)
        confused = tables.commonest_confusions(results)
        if results.task != "multilabel":
            matrix = confusion_matrix(results)
    else:
        scores = tables.number_scores(evaluation)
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
        scores=scores,
        matrix=matrix,
        confused=confused,
        plots=plots,
        curves=charts.learning_curves(results.history),
        gradients=gradient_section(results.history),
        worst=worst,
    )
