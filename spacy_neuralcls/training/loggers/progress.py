"""A training logger that shows a bar, and keeps the learning curve in the meta."""

import sys
from collections.abc import Callable
from functools import partial
from typing import IO, Any

from spacy.language import Language
from spacy.util import registry
from tqdm import tqdm


@registry.loggers("spacy_neuralcls.ProgressLogger.v1")
def create_progress_logger(score: str = "cats_score") -> Callable:
    """Show and record the loss, and the dev score that `score` names."""
    return partial(_start, score)


def _start(
    name: str, nlp: Language, stdout: IO = sys.stdout, stderr: IO = sys.stderr
) -> tuple[Callable[[dict[str, Any] | None], None], Callable[[], None]]:
    # spaCy imports every logger for each pipeline, and this would be slow.
    from ...models.history import HISTORY_VERSION, META_KEY

    curve: list[dict[str, float]] = []
    history = {"version": HISTORY_VERSION, "score_name": name, "curve": curve}
    history = nlp.meta[META_KEY] = nlp.meta.get(META_KEY, {}) | history
    steps = nlp.config.interpolate()["training"]["max_steps"]
    # Steps count from 0. Off a terminal there is no bar, only the lines.
    bar = tqdm(
        total=steps and steps + 1, unit="step", file=stderr, leave=False, disable=None
    )

    def log(info: dict[str, Any] | None) -> None:
        bar.update()
        if info is None:
            return
        point = {key: info[key] for key in ("step", "seconds")}
        point["score"] = info["other_scores"].get(name, info["score"])
        line = f"Step {info['step']:>6,}  dev {name} {point['score']:.3f}"
        # The first loss is that of one batch, which may hold a single text.
        if curve:
            batches = info["step"] - curve[-1]["step"]
            point["loss"] = float(sum(info["losses"].values())) / batches
            line += f"  loss {point['loss']:.2f}"
        curve.append(point)
        history["best_step"] = max(info["checkpoints"])[1]
        tqdm.write(line, file=stderr)

    return log, bar.close
