"""A row's labels or numbers: as a message shows them, and as a table's cells."""

from collections.abc import Sequence
from typing import Any

from ..data.formats.output import Added
from ..wording import number, quoted

# A row's labels or, in regression, its numbers.
Answer = tuple[str, ...] | tuple[float, ...]


def answer_names(answer: Answer) -> list[str]:
    return [each if isinstance(each, str) else number(each) for each in answer]


def show_answer(answer: Answer) -> str:
    return ", ".join(map(quoted, answer_names(answer))) or "no label"


def answer_columns(name: str, task: str, labels: Sequence[str]) -> list[Added]:
    if task == "regression":
        return [Added(f"{name}_{label}", float) for label in labels]
    return [Added(f"{name}_label", str if task == "textcat" else list, "|")]


def answer_cells(answer: Answer, task: str) -> list[Any]:
    if task == "regression":
        return [float(f"{value:.6g}") for value in answer]
    return [next(iter(answer), None) if task == "textcat" else [*answer]]
