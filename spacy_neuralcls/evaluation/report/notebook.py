"""An evaluation as a fragment of HTML, for a notebook. It quotes no texts."""

from ...messages import listed
from ..metrics import Evaluation
from ..parser import ParserEvaluation
from ..summary import describe_scores, find_warnings
from . import tables
from .rendering import render

MAX_ROWS = 20


def render_fragment(evaluation: Evaluation | ParserEvaluation) -> str:
    if isinstance(evaluation, ParserEvaluation):
        lines, warnings = evaluation.describe_scores(), evaluation.warnings
        table = tables.bracket_scores(evaluation)
        total = len(table.rows)
    else:
        results = evaluation.results
        lines, warnings = describe_scores(evaluation), find_warnings(evaluation)
        if results.unseen:
            warnings.append(
                f"Training never saw {listed(results.unseen)}, so they count as errors."
            )
        if results.task == "regression":
            table = tables.number_scores(evaluation)
        else:
            table = tables.label_scores(evaluation)
        total = len(results.labels)
    return render(
        "evaluation.html",
        lines=lines,
        warnings=warnings,
        table=table._replace(rows=table.rows[:MAX_ROWS]),
        left_out=max(total - MAX_ROWS, 0),
    )
