"""For few rows: the number of steps, the calibration and the scores, from folds."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from spacy.language import Language
from spacy.training import Example
from tqdm import tqdm

from ..components.scores import Scores
from ..components.textcat.pipe import NeuralTextcat
from ..parallel import map_forked
from .loop import Info, Loop


class Validation(NamedTuple):
    """`points` are as spaCy's loop reports evaluations, but pooled over the folds.

    `logits` is (texts, labels), each from a model that had not seen the text.
    """

    points: list[Info]
    best: Info
    calibration: dict[str, Any]
    logits: np.ndarray


def cross_validate(
    nlp: Language,
    examples: list[Example],
    folds: Sequence[Sequence[int]],
    *,
    processes: int,
    progress: bool,
) -> Validation:
    """`nlp` is an initialised `neural_textcat`, and is left as it was.

    `folds` has the positions of the examples that each fold holds out.
    """
    pipe = nlp.pipeline[-1][1]
    assert isinstance(pipe, NeuralTextcat)
    start = pipe.model.to_bytes()

    def run(fold: Sequence[int]) -> list[Info]:
        pipe.model.from_bytes(start)
        return _run_fold(nlp, pipe, examples, fold)

    bar = {"unit": "fold", "leave": False, "disable": None if progress else True}
    runs = [*tqdm(map_forked(run, folds, processes), total=len(folds), **bar)]
    pipe.model.from_bytes(start)
    order, loop = np.argsort(np.concatenate(folds)), Loop(nlp)
    points, outcomes = [], []
    for infos in zip(*runs, strict=True):
        logits = np.concatenate([info["logits"] for info in infos], axis=1)[:, order]
        score, scores = loop.weigh(pipe.assess(examples, logits, calibrate=True))
        loss = np.mean([info["losses"][pipe.name] for info in infos])
        points.append(
            infos[0]
            | {"score": score, "other_scores": scores, "losses": {pipe.name: loss}}
        )
        outcomes.append((pipe.cfg["calibration"], pipe.readout.logits(logits)))
    # A config cannot ask for no steps. The calibration can mute the network.
    best = 1 + int(np.argmax([point["score"] for point in points[1:]]))
    return Validation(points, points[best], *outcomes[best])


def _run_fold(
    nlp: Language, pipe: NeuralTextcat, examples: list[Example], fold: Sequence[int]
) -> list[Info]:
    held_out = set(fold)
    train = [example for i, example in enumerate(examples) if i not in held_out]
    docs = [examples[i].predicted for i in fold]
    pipe.fit_ngrams(train)

    def predict() -> tuple[float, Scores]:
        return 0.0, {"logits": pipe.member_logits(docs)}

    loop = Loop(nlp, is_direct=True)
    loop.settings["patience"] = 0
    return [
        {key: info[key] for key in ("step", "seconds", "losses")} | info["other_scores"]
        for info, is_best in loop.steps(lambda _: train, predict)
        if is_best is not None
    ]


