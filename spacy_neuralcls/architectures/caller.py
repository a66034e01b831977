"""What spaCy does not tell a model or a component, read from the call stack.

No other module reads the stack.
"""

import inspect
from collections.abc import Collection, Iterator
from types import FrameType
from typing import Any

from spacy.language import Language
from spacy.pipeline import MultiLabel_TextCategorizer, TextCategorizer, TrainablePipe
from spacy.training import loop
from thinc.api import Model, Optimizer


def calling_pipe(model: Model, method: str) -> TrainablePipe | None:
    """The component that holds `model`, if this thread is inside its `method`."""
    for frame in _frames(method):
        pipe = frame.f_locals.get("self")
        if isinstance(pipe, TrainablePipe) and model in pipe.model.walk():
            return pipe
    return None


def is_multi_label(model: Model, configured: bool | None) -> bool:
    """As configured. `None` follows the stock component that is initialising `model`.

    The ten examples that it passes cannot show whether its labels are exclusive.
    """
    pipe = calling_pipe(model, "initialize")
    if not isinstance(pipe, TextCategorizer):
        return bool(configured)
    needed = isinstance(pipe, MultiLabel_TextCategorizer)
    if configured not in (None, needed):
        labels = "not exclusive" if needed else "exclusive"
        factory = "textcat" if needed else "textcat_multilabel"
        raise ValueError(
            f"{model.name}: exclusive_classes is {str(needed).lower()}, but the labels "
            f"of '{pipe.name}' are {labels}. Remove the setting, or use the {factory} "
            "factory."
        )
    return needed


def running_pipeline() -> tuple[Language | None, Collection[str]]:
    """The pipeline that this thread is running, and the names that the call disables.

    A component cannot keep this itself, because it may be sourced into another.
    """
    for frame in _frames("__call__", "pipe", "evaluate"):
        variables = frame.f_locals
        if isinstance(nlp := variables.get("self"), Language):
            return nlp, variables.get("disable", ())
    return None, ()


def is_training_evaluation() -> bool:
    """Whether this thread is inside the dev evaluation of spaCy's training loop.

    The loop has no callback there, and calls `use_params` only if it keeps averages.
    """
    return any(frame.f_globals is vars(loop) for frame in _frames("evaluate"))


def is_debugging(*commands: str) -> bool:
    """Whether this thread is inside `spacy debug` with one of these commands."""
    return any(_command(f"debug_{name}") for name in commands)


def evaluated_spans_key() -> str | None:
    """Inside `spacy evaluate`, the one span group whose scores it shows."""
    frame = _command("evaluate")
    return frame.f_locals["spans_key"] if frame else None


def real_optimizer(given: Any) -> Optimizer:
    """`nlp.rehearse` hands on a stand-in, which cannot update just a few rows."""
    if not isinstance(given, Optimizer):
        for frame in _frames("rehearse"):
            if isinstance(frame.f_locals.get("self"), Language):
                return frame.f_locals["sgd"]
    return given


def _command(name: str) -> FrameType | None:
    module = f"spacy.cli.{name}"
    return next((f for f in _frames(name) if f.f_globals["__name__"] == module), None)


def _frames(*function_names: str) -> Iterator[FrameType]:
    frame = inspect.currentframe()
    while frame is not None:
        if frame.f_code.co_name in function_names:
            yield frame
        frame = frame.f_back
