"""A parser's evaluation as one HTML page."""

from ...trees import draw
from ..parser import MAX_WORDS_SHOWN, ParserEvaluation
from .errors import place_name
from .rendering import render
from .tables import bracket_scores


def render_parser_report(evaluation: ParserEvaluation) -> str:
    return render(
        "parser_report.html",
        evaluation=evaluation,
        table=bracket_scores(evaluation),
        place=place_name(evaluation.source),
        draw=draw,
        max_words=MAX_WORDS_SHOWN,
    )
