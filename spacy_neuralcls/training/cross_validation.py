"""For few rows: the number of steps, the calibration and the scores, from folds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from tqdm import tqdm

from ..components.scores import Scores
from ..components.textcat.pipe import NeuralTextcat
from ..data.dataset import Dataset
from ..data.split import Folds, subset
from ..parallel import map_forked
from .loop import Info, Loop


@dataclass(frozen=True)
class Folding:
    """`folds` has the positions of the dev rows that each fold holds out.

    A fold trains on the other dev rows, unless `training_data` makes its rows from its
    number. Each fold's model also scores the `probes`.
    """

    folds: Folds
    training_data: Callable[[int], Dataset] | None = None
    probes: Sequence[str] = ()

    def data(self, fold: int, dev: Dataset) -> Dataset:
        if self.training_data:
            return self.training_data(fold)
        return subset(dev, sorted({*range(len(dev.docs))} - {*self.folds[fold]}))


class HeldOut(NamedTuple):
    """Calibrated logits from the folds' models.

    `dev` is (texts, labels), each from the model that had not seen the text. `probes`
    is (folds, texts, labels).
    """

    dev: np.ndarray
    probes: np.ndarray


class Validation(NamedTuple):
    """`points` are as spaCy's loop reports evaluations, but pooled over the folds."""

    points: list[Info]
    best: Info
    calibration: dict[str, Any]
    logits: HeldOut


def cross_validate(
    nlp: Language,
    training_examples: Callable[[int], list[Example]],
    dev: list[Example],
    folds: Folds,
    probes: list[Doc],
    *,
    processes: int,
    progress: bool,
) -> Validation:
    """`nlp` is an initialised `neural_textcat`. Each fold starts from its weights."""
    pipe = nlp.pipeline[-1][1]
    assert isinstance(pipe, NeuralTextcat)
    start = pipe.model.to_bytes()

    def run(fold: int) -> tuple[list[Info], np.ndarray]:
        pipe.model.from_bytes(start)
        held_out = [dev[i].predicted for i in folds[fold]]
        return _run_fold(nlp, pipe, training_examples(fold), held_out, probes)

    results = map_forked(run, range(len(folds)), processes)
    hidden = None if progress else True
    bar = tqdm(results, total=len(folds), unit="fold", leave=False, disable=hidden)
    runs, probed = zip(*bar, strict=True)
    pipe.model.from_bytes(start)
    order, loop = np.argsort(np.concatenate(folds)), Loop(nlp)
    points, outcomes = [], []
    for infos in zip(*runs, strict=True):
        logits = np.concatenate([info["logits"] for info in infos], axis=1)[:, order]
        score, scores = loop.weigh(pipe.assess(dev, logits, calibrate=True))
        losses = {pipe.name: np.mean([info["losses"][pipe.name] for info in infos])}
        points.append(
            infos[0] | {"score": score, "other_scores": scores, "losses": losses}
        )
        outcomes.append((pipe.cfg["calibration"], pipe.readout.logits(logits)))
    # The probes are from the last step, whose calibration the component now has.
    probe_logits = np.array([*map(pipe.readout.logits, probed)], np.float32)
    # A config cannot ask for no steps. The calibration can mute the network.
    best = 1 + int(np.argmax([point["score"] for point in points[1:]]))
    calibration, logits = outcomes[best]
    return Validation(points, points[best], calibration, HeldOut(logits, probe_logits))


def _run_fold(
    nlp: Language,
    pipe: NeuralTextcat,
    train: list[Example],
    held_out: list[Doc],
    probes: list[Doc],
) -> tuple[list[Info], np.ndarray]:
    pipe.fit_ngrams(train)

    def predict() -> tuple[float, Scores]:
        return 0.0, {"logits": pipe.member_logits(held_out)}

    loop = Loop(nlp, is_direct=True)
    loop.settings["patience"] = 0
    infos = [
        {key: info[key] for key in ("step", "seconds", "losses")} | info["other_scores"]
        for info, is_best in loop.steps(lambda _: train, predict)
        if is_best is not None
    ]
    with nlp.use_params(loop.settings["optimizer"].averages):
        return infos, pipe.member_logits(probes)
