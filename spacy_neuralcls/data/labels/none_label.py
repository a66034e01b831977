"""The label that a user gives to rows that belong to no class."""

from collections.abc import Sequence

from ...messages import check_type, listed, option
from ..options import Task
from .spellings import fold


def check_none_label(name: str, task: Task, shown: Sequence[str] = ()) -> None:
    """Refuse a name that cannot mean no class. `shown` is a trained model's labels."""
    flag = option("none_label")
    check_type("none_label", name, str, "a label's name")
    if task not in ("textcat", "multilabel"):
        raise ValueError(f"{flag} does not apply to the task {task}.")
    if not name.strip():
        raise ValueError(f"{flag} needs a name. A row with an empty label is skipped.")
    if fold(name) in map(fold, shown):
        raise ValueError(
            f"The model answers with {listed([name])}, so that cannot be its {flag}. "
            "Train a new model with that option."
        )


def find_none_label(name: str, labels: Sequence[str]) -> str:
    """Find the label that is `name`, as the data spells it."""
    if name in labels:
        return name
    if found := [label for label in labels if fold(label) == fold(name)]:
        return found[0]
    raise ValueError(
        f"{option('none_label')} is {listed([name])}, but no row has that label. They "
        f"have {listed(labels, 20)}."
    )
