"""Cross-validation, which stands in for a dev set where the rows are few."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from tqdm import tqdm

from ..data.split import Folds
from .loop import Info, Loop


class Validation(NamedTuple):
    """What the folds found.

    Attributes:
        points: Each evaluation as spaCy reports it, but pooled over the folds.
        best: The best of those.
        member_logits: At that step, each dev text's from the fold that held it out.
        probes: Each fold's calibrated logits at the last step: (folds, texts, labels).
    """

    points: list[Info]
    best: Info
    member_logits: np.ndarray
    probes: np.ndarray


def cross_validate(
    nlp: Language,
    fold_examples: Callable[[int], list[Example]],
    dev: list[Example],
    folds: Folds,
    probes: list[Doc],
    *,
    progress: bool,
) -> Validation:
    """Run the loop once for each fold, and then put the starting weights back.

    Args:
        nlp: An initialised pipeline that ends in a `neural_textcat`.
        fold_examples: Gives the examples that a fold learns, by its number.
        dev: The examples that are scored.
        folds: The positions in `dev` that each fold holds out.
        probes: Other texts for each fold's model to score.
        progress: Whether to show a bar on a terminal.
    """
    loop = Loop(nlp)
    pipe, start = loop.pipe, loop.pipe.model.to_bytes()
    runs, probed = [], []
    bar = tqdm(folds, unit="fold", leave=False, disable=None if progress else True)
    for number, fold in enumerate(bar):
        held_out = [dev[i].predicted for i in fold]
        run, logits = _run_fold(nlp, fold_examples(number), held_out, probes)
        runs.append(run)
        probed.append(logits)
        pipe.model.from_bytes(start)
    order = np.argsort(np.concatenate(folds))
    points, pooled = [], []
    for infos in zip(*runs, strict=True):
        parts = [info["other_scores"]["logits"] for info in infos]
        pooled.append(np.concatenate(parts, axis=1)[:, order])
        score, scores = loop.weigh(pipe.calibrate(dev, member_logits=pooled[-1]))
        losses = {pipe.name: np.mean([info["losses"][pipe.name] for info in infos])}
        points.append(
            infos[0] | {"score": score, "other_scores": scores, "losses": losses}
        )
    # The probes are from the last step, whose calibration the component now has.
    probe_logits = np.array([*map(pipe.labeller.logits, probed)], np.float32)
    # A config cannot ask for no steps. The calibration can mute the network.
    best = 1 + int(np.argmax([point["score"] for point in points[1:]]))
    return Validation(points, points[best], pooled[best], probe_logits)


def _run_fold(
    nlp: Language, train: list[Example], held_out: list[Doc], probes: list[Doc]
) -> tuple[list[Info], np.ndarray]:
    """Train, and return each evaluation, and the logits of the probes at the end."""
    loop = Loop(nlp)
    loop.settings["patience"] = 0
    pipe = loop.pipe
    if nlp.config["initialize"]["components"].get(pipe.name, {}).get("solve_output"):
        pipe.solve_output(train)
        # So short a run does best to finish. Folds would stop it early by chance.
        loop.settings["eval_frequency"] = loop.settings["max_steps"]
    pipe.fit_ngrams(train)

    def evaluate() -> Info:
        if pipe.precision is not None:
            pipe.fit_topics(train)
            return {"logits": pipe.member_logits(held_out)}
        # For so few texts, torch is quicker than compiling the weights of each step.
        with pipe.classifier.in_torch():
            return {"logits": pipe.member_logits(held_out)}

    steps = loop.steps(lambda _: train, evaluate)
    infos = [info for info, is_best in steps if is_best is not None]
    with loop.averaged_weights():
        return infos, pipe.member_logits(probes)
