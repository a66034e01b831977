"""A training logger that keeps each layer's gradient norm in the meta."""

import sys
from collections.abc import Callable
from functools import partial
from typing import IO, Any

from spacy.language import Language
from spacy.training.loggers import console_logger_v3
from spacy.util import registry
from thinc.api import Model
from tqdm import tqdm

from ...architectures.checks import check_fractions, check_sizes

NAME = "spacy_neuralcls.GradientLogger.v1"


@registry.loggers(NAME)
def create_gradient_logger(
    *,
    logger: Callable | None = None,
    window: int = 20,
    vanishing: float = 1e-5,
    exploding: float = 1e5,
) -> Callable:
    """Record gradients, while `logger` or spaCy's own shows the progress."""
    check_sizes(NAME, 1, window=window)
    check_fractions(NAME, vanishing=vanishing)
    if not isinstance(exploding, int | float) or not exploding > 0:
        raise ValueError(f"{NAME}: exploding must be above 0, but is {exploding!r}.")
    if logger is not None and not callable(logger):
        raise ValueError(f"{NAME}: logger must be a @loggers block, not {logger!r}.")
    limits = {"vanishing": vanishing, "exploding": exploding}
    return partial(_start, logger or console_logger_v3(), window, limits)


def _start(
    logger: Callable,
    window: int,
    limits: dict[str, float],
    nlp: Language,
    stdout: IO = sys.stdout,
    stderr: IO = sys.stderr,
) -> tuple[Callable[[dict[str, Any] | None], None], Callable[[], None]]:
    # spaCy imports every logger for each pipeline, and these would be slow.
    from ...models.history import GRADIENTS_VERSION, META_KEY
    from .gradient_record import GradientRecord

    log_progress, finish_progress = logger(nlp, stdout, stderr)
    records = {
        name: GradientRecord(
            model, window=window, warn=partial(_warn, name, stderr), **limits
        )
        for name, pipe in nlp.pipeline
        if isinstance(model := getattr(pipe, "model", None), Model)
    }
    saved = {name: r.saved for name, r in records.items() if r.saved["layers"]}
    if not saved:
        _warn(NAME, stderr, "No component in training has gradients to record.")
    nlp.meta.setdefault(META_KEY, {})["gradients"] = {
        "version": GRADIENTS_VERSION,
        "window": window,
        "components": saved,
    }

    def log(info: dict[str, Any] | None) -> None:
        for record in records.values():
            record.end_step()
        log_progress(info)

    def finish() -> None:
        for record in records.values():
            record.close()
        finish_progress()

    return log, finish


def _warn(source: str, stderr: IO, message: str) -> None:
    tqdm.write(f"Warning: {source}: {message}", file=stderr)
