"""Decision thresholds, fitted on held-out texts. Arrays are (texts, labels)."""

from typing import NamedTuple

import numpy as np

from ...runtime.decisions import CatsTask
from ..scores import none_probability, precision_curve
from .calibration import FEW_TEXTS
from .precision import NEVER, NOISE, Answers

# A label with fewer dev texts takes the threshold that suits all labels together.
MIN_POSITIVES = 8
# Off-topic texts are as unsure as the least sure few of the real ones. This threshold
# refuses them, and is moved only as far as keeps the real texts lost within the shares.
OFF_TOPIC_CONFIDENCE, LOST_SHARES = 0.9, (0.04, 0.09)
# A mean of neighbouring quantiles moves less with the sample than one does.
NEIGHBOURS = np.linspace(-0.015, 0.015, 7)
# In multi-label, this share of the texts that have no label should be given none.
UNLABELLED_SHARE = 0.95


class Fit(NamedTuple):
    """Each label's threshold, and how much of the precision dev can promise."""

    thresholds: list[float]
    promised: float | None


def fit_thresholds(
    task: CatsTask,
    scores: np.ndarray,
    truth: np.ndarray,
    precision: float | None,
    *,
    has_none: bool = False,
    shares: np.ndarray | None = None,
) -> Fit:
    """Find the probability that each label needs in order to be an answer.

    With `has_none`, a text may belong to no class, and its `truth` is then all 0.
    `shares` is how much each text counts as evidence of a precision, by default 1.
    """
    shares = np.ones(len(truth)) if shares is None else shares
    if task == "multilabel":
        if precision is None:
            found = Fit(_thresholds_for_f(scores, truth), None)
        else:
            found = _thresholds_for_precision(scores, truth, precision, shares)
        floor = _unlabelled_floor(scores, truth)
        return Fit([max(each, floor) for each in found.thresholds], found.promised)
    confidence, threshold, promised = scores.max(axis=1), 0.0, None
    right = truth[np.arange(len(truth)), scores.argmax(axis=1)] >= 0.5
    is_none = has_none & (truth.sum(axis=1) < 0.5)
    if has_none:
        threshold = _none_threshold(scores, right, is_none)
    if precision is not None:
        floor = min(_off_topic_floor(confidence[~is_none]), precision)
        answers = Answers.of(confidence, right, shares)
        needed, promised = answers.promise(precision)
        threshold = max(threshold, floor, needed)
    return Fit([threshold] * truth.shape[1], promised)


def best_threshold(scores: np.ndarray, right: np.ndarray) -> float:
    """Find the threshold with the best F."""
    if right.all() or not right.any():
        return 0.5
    answers, hits, thresholds = precision_curve(scores, right, tolerance=NOISE)
    return float(thresholds[np.argmax(hits / (answers + hits[-1]))])


def _thresholds_for_f(scores: np.ndarray, truth: np.ndarray) -> list[float]:
    known, true = ~np.isnan(truth), truth >= 0.5
    if true.sum() < FEW_TEXTS:
        return [0.5] * truth.shape[1]
    pooled = best_threshold(scores[known], true[known])
    return [
        best_threshold(column[rows], hits[rows])
        if hits.sum() >= MIN_POSITIVES
        else pooled
        for column, hits, rows in zip(scores.T, true.T, known.T, strict=True)
    ]


def _thresholds_for_precision(
    scores: np.ndarray, truth: np.ndarray, precision: float, shares: np.ndarray
) -> Fit:
    """Give each label a threshold of its own, or else one that the rest share."""

    def answers(labels: list[int] | np.ndarray) -> Answers:
        rows, columns = np.nonzero(~np.isnan(truth[:, labels]))
        cells = rows, np.asarray(labels)[columns]
        return Answers.of(scores[cells], truth[cells] >= 0.5, shares[rows])

    found = np.full(truth.shape[1], NEVER)
    for label in np.flatnonzero((truth >= 0.5).sum(axis=0) >= MIN_POSITIVES):
        found[label] = answers([int(label)]).threshold(precision)
    promised = precision
    if len(rest := np.flatnonzero(found == NEVER)):
        found[rest], promised = answers(rest).promise(precision)
    return Fit(found.tolist(), promised)


def _unlabelled_floor(scores: np.ndarray, truth: np.ndarray) -> float:
    """Find the lowest threshold that gives most unlabelled texts no label.

    Without it, a weak model would get its best F by labelling nearly every text.
    """
    strongest = scores[(truth < 0.5).all(axis=1)].max(axis=1)
    if not len(strongest):
        return 0.0
    return min(float(np.quantile(strongest, UNLABELLED_SHARE)) * (1 + NOISE), 0.5)


def _off_topic_floor(confidence: np.ndarray) -> float:
    if not len(confidence):
        return 0.0
    low, high = (np.quantile(confidence, x + NEIGHBOURS).mean() for x in LOST_SHARES)
    return float(np.clip(OFF_TOPIC_CONFIDENCE, low, high)) * (1 - NOISE)


def _none_threshold(
    scores: np.ndarray, right: np.ndarray, is_none: np.ndarray
) -> float:
    """Find the most accurate threshold, if a text of no class should get no answer."""
    confidence = scores.max(axis=1)
    observed = right.astype(float) - is_none
    # The model's own odds steady the choice where few texts lie near the threshold.
    expected = confidence - none_probability(scores)
    _, gains, thresholds = precision_curve(
        confidence, observed + expected, tolerance=NOISE
    )
    # Above one half, a label is likelier than none whatever dev shows.
    return min(float(thresholds[gains.argmax()]), 0.5)
