"""A parser's evaluation as one HTML page."""

from ...trees import draw
from ...wording import percent
from ..parser import MAX_WORDS_SHOWN, ParserEvaluation
from . import render
from .tables import Table


def render_parser_report(evaluation: ParserEvaluation) -> str:
    by_label = evaluation.scores["bracket_per_type"]
    table = Table(
        "Scores by label",
        "A bracket is right if it has the label and the words of one in the file.",
        {"Label": "label", "Precision": "number", "Recall": "number", "F": "bar"},
        [(k, percent(v["p"]), percent(v["r"]), v["f"]) for k, v in by_label.items()],
    )
    return render(
        "parser_report.html",
        evaluation=evaluation,
        table=table,
        draw=draw,
        max_words=MAX_WORDS_SHOWN,
    )
