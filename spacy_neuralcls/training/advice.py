"""What `train` says after the dev scores: how far to trust them, and what to try."""

from collections.abc import Iterator
from typing import Any

from spacy.language import Language

from ..data.cells import NUMBER
from ..evaluation.assessment import Evaluation
from ..messages import listed, option
from ..models.history import FOLDS_KEY, META_KEY, UNMEASURED
from .recipe import Recipe
from .splits import MIN_DEV_ROWS

FEW_DEV_TEXTS = 100
IMBALANCE = 10
MIN_GRADES = 4


def advise(evaluation: Evaluation, recipe: Recipe) -> Iterator[str]:
    results, scores = evaluation.results, evaluation.scores
    texts, history = len(results.texts), results.history
    steps = history["curve"][-1]["step"]
    best = f"step {history['best_step']:,} of {steps:,}"
    if FOLDS_KEY not in history:
        yield f"Kept the weights of {best}."
    elif len(history["curve"]) > 2:
        yield f"The folds scored best at {best}, so those scores are slightly high."
    if history["best_step"] == 0:
        yield "That is the model as it began: no later step scored better on dev."
    if recipe.has_gold_trees:
        yield (
            f"These scores are on gold trees, as with {option('gold_trees', True)} in "
            "evaluate. On raw text this model makes its own, and may score lower."
        )
    if results.task != "tagger":
        yield from review_dev_size(texts)
    if recipe.arch == "perceptron":
        yield "The perceptron's scores are 0 or 1, and say nothing of how sure it is."
        return
    if results.task not in ("textcat", "multilabel"):
        return
    counts = history["label_counts"].values() or [1]
    rare_are_missed = scores["cats_macro_r"] < 0.8 * scores["cats_micro_r"]
    skewed = max(counts) >= IMBALANCE * min(counts)
    if skewed and not recipe.balance and (rare_are_missed or texts < FEW_DEV_TEXTS):
        balance = option("balance", True)
        yield f"Some labels are rare. {balance} finds them more often, at some cost."
    if len(results.labels) >= MIN_GRADES and all(map(NUMBER.fullmatch, results.labels)):
        regression = option("task", "regression")
        yield f"If the labels are grades, {regression} predicts a number."


def describe_unmeasured(nlp: Language) -> str:
    """Say that a model from names has no score, and how it can get one."""
    line = f"{UNMEASURED} To measure and improve it, label some texts."
    if rows := nlp.meta[META_KEY]["rows"]:
        line += f" It has {rows} row(s), and a score takes {MIN_DEV_ROWS} or more."
    return line


def review_precision(nlp: Language) -> Iterator[str]:
    """Say what can be promised, if the precision that was asked for cannot."""
    pipe: Any = nlp.pipeline[-1][1]
    fitted = pipe.cfg.get("calibration") or {}
    if (promised := fitted.get("promised")) is not None:
        yield f"Warning: {shortfall(fitted['precision'], promised, pipe.thresholds)}"


def shortfall(precision: float, promised: float, thresholds: dict[str, float]) -> str:
    """Say that only a lesser precision can be promised, and what goes unanswered."""
    most = f"at most {promised:.0%}" if promised else "none"
    mute = [label for label, threshold in thresholds.items() if threshold > 1]
    result = f", so the model never answers {listed(mute)}" if mute else ""
    if len(mute) == len(thresholds):
        result = ", so no text can be answered"
    return (
        f"the held-out rows cannot promise a precision of {precision:.1%}{result}. "
        f"They can promise {most}. Label more rows, or lower {option('precision')}."
    )


def review_dev_size(texts: int) -> Iterator[str]:
    if texts < FEW_DEV_TEXTS:
        yield (
            f"Warning: {texts} held-out text(s) are too few to trust the scores, "
            "probabilities and thresholds far. More labelled rows would help most."
        )
