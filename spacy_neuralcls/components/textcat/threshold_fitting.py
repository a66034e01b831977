"""Decision thresholds, fitted on held-out texts. Arrays are (texts, labels)."""

import numpy as np

from ...runtime.decisions import CatsTask
from ..scores import none_probability, precision_curve
from .calibration import FEW_TEXTS

# A label with fewer dev texts takes the threshold that suits all labels together.
MIN_POSITIVES = 8
# One text's score can differ by this share with its place in a batch.
NOISE = 1e-5
# No probability reaches this.
NEVER = 2.0
# Off-topic texts are as unsure as the least sure few of the real ones. This threshold
# refuses them, and is moved only as far as keeps the real texts lost within the shares.
OFF_TOPIC_CONFIDENCE, LOST_SHARES = 0.9, (0.04, 0.08)
# A mean of neighbouring quantiles moves less with the sample than one does.
NEIGHBOURS = np.linspace(-0.015, 0.015, 7)
# In multi-label, this share of the texts that have no label should be given none.
UNLABELLED_SHARE = 0.95


def fit_thresholds(
    task: CatsTask,
    scores: np.ndarray,
    truth: np.ndarray,
    precision: float | None,
    *,
    has_none: bool = False,
) -> list[float]:
    """Find the probability that each label needs in order to be an answer.

    With `has_none`, a text may belong to no class, and its `truth` is then all 0.
    """
    if task == "multilabel":
        floor = _unlabelled_floor(scores, truth)
        return [
            max(each, floor) for each in _label_thresholds(scores, truth, precision)
        ]
    confidence, threshold = scores.max(axis=1), 0.0
    right = truth[np.arange(len(truth)), scores.argmax(axis=1)] >= 0.5
    is_none = has_none & (truth.sum(axis=1) < 0.5)
    if has_none:
        threshold = _none_threshold(scores, right, is_none)
    if precision is not None:
        floor = min(_off_topic_floor(confidence[~is_none]), precision)
        threshold = max(threshold, floor, best_threshold(confidence, right, precision))
    return [threshold] * truth.shape[1]


def best_threshold(
    scores: np.ndarray, right: np.ndarray, precision: float | None
) -> float:
    """Find the lowest threshold that keeps `precision`, or else has the best F."""
    answers, hits, thresholds = precision_curve(scores, right, tolerance=NOISE)
    if precision is None:
        if not right.any():
            return 0.5
        last = int(np.argmax(hits / (answers + hits[-1])))
    elif (reached := np.flatnonzero(hits / answers >= precision)).size:
        last = int(reached[-1])
    else:
        return NEVER
    return float(thresholds[last])


def _label_thresholds(
    scores: np.ndarray, truth: np.ndarray, precision: float | None
) -> list[float]:
    known, true = ~np.isnan(truth), truth >= 0.5
    if precision is None and true.sum() < FEW_TEXTS:
        return [0.5] * truth.shape[1]
    pooled = best_threshold(scores[known], true[known], precision)
    return [
        best_threshold(column[rows], hits[rows], precision)
        if hits.sum() >= MIN_POSITIVES
        else pooled
        for column, hits, rows in zip(scores.T, true.T, known.T, strict=True)
    ]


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
