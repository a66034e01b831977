"""Scores under spaCy's names, from arrays of shape (texts, labels).

In `truth`, NaN marks a label that a text leaves open.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

CALIBRATION_BINS = 10
MIN_PROBABILITY = 1e-7

Scores = dict[str, Any]


def score_labels(
    truth: np.ndarray,
    probabilities: np.ndarray,
    chosen: np.ndarray,
    labels: Sequence[str],
    *,
    exclusive: bool,
    has_none: bool = False,
) -> Scores:
    """Score a classifier's probabilities, and the answers that `chosen` marks.

    Exclusive labels are scored by the likeliest, whether or not it was answered.
    With `has_none`, as from `append_none`, they are scored by the answer instead.
    A label that is neither true nor predicted has no score, and is not averaged.
    """
    known, true = ~np.isnan(truth), truth >= 0.5
    predicted = chosen & known
    if exclusive and not has_none:
        predicted = np.arange(len(labels)) == probabilities.argmax(axis=1)[:, None]
        predicted &= probabilities > 0
    counts = np.stack([true & predicted, predicted, true]).sum(axis=1)
    if has_none and not true[:, -1].any():
        # Abstaining would give an F of 0 to a label that the data does not have.
        counts[:, -1] = 0
    per_type = {
        name: precision_recall_f(*n) for name, n in zip(labels, counts.T, strict=True)
    }
    areas = {
        name: _auc(true[known[:, i], i], probabilities[known[:, i], i])
        for i, name in enumerate(labels)
    }
    scores: Scores = {}
    for part, value in precision_recall_f(*counts.sum(axis=1)).items():
        scores[f"cats_micro_{part}"] = value or 0.0
        scores[f"cats_macro_{part}"] = _mean([prf[part] for prf in per_type.values()])
    right = (true == predicted).all(axis=1)
    scores |= {
        "cats_score": scores["cats_macro_f"],
        "cats_score_desc": "macro F",
        "cats_macro_auc": _mean(list(areas.values())),
        "cats_f_per_type": per_type,
        "cats_auc_per_type": areas,
        "cats_accuracy": float(right.mean()),
    }
    answered = (chosen[:, :-1] if has_none else chosen).any(axis=1)
    is_none = true[:, -1] & has_none if exclusive else (truth < 0.5).all(axis=1)
    if is_none.any():
        scores["cats_none_texts"] = int(is_none.sum())
        scores["cats_none_caught"] = int((is_none & ~answered).sum())
    if not exclusive:
        of_truth = np.where(true, probabilities, 1 - probabilities)[known]
        return scores | _score_confidence(of_truth, probabilities[known], true[known])
    likeliest_is_right = true[np.arange(len(true)), probabilities.argmax(axis=1)]
    return scores | {
        "cats_coverage": float(answered.mean()),
        "cats_answered_p": float(right[answered].mean()) if answered.any() else None,
        **_score_confidence(
            (probabilities * true).sum(axis=1),
            probabilities.max(axis=1),
            likeliest_is_right if has_none else right,
        ),
    }


def none_probability(probabilities: np.ndarray) -> np.ndarray:
    """Find what the exclusive labels of each text leave for no class."""
    return np.maximum(1 - probabilities.sum(axis=1), 0)


def append_none(
    probabilities: np.ndarray, chosen: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Add to both a column for no class, which a text with no answer has chosen."""
    return (
        np.column_stack([probabilities, none_probability(probabilities)]),
        np.column_stack([chosen, ~chosen.any(axis=1)]),
    )


def score_numbers(truth: np.ndarray, predicted: np.ndarray) -> Scores:
    """Score a regressor's numbers, averaging each score over the labels."""
    rows = []
    for gold, guess in zip(truth.T.astype(float), predicted.T, strict=True):
        gold, guess = gold[~np.isnan(gold)], guess[~np.isnan(gold)]
        if not len(gold):
            continue
        squared = ((guess - gold) ** 2).mean()
        varies = np.ptp(gold) > 0
        pearson = np.corrcoef(gold, guess)[0, 1] if varies and np.ptp(guess) else 0.0
        r2 = 1 - squared / gold.var() if varies else 0.0
        rows.append([pearson, r2, abs(guess - gold).mean(), squared**0.5])
    names = ("cats_pearson", "cats_r2", "cats_mae", "cats_rmse")
    scores: Scores = dict(zip(names, np.mean(rows, axis=0).tolist(), strict=True))
    return scores | {"cats_score": scores["cats_pearson"], "cats_score_desc": "Pearson"}


def reliability(confidence: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Give the count, confidence and accuracy of each bin that is used."""
    bins = np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    groups = (bins == i for i in np.unique(bins))
    return np.array([[g.sum(), confidence[g].mean(), right[g].mean()] for g in groups])


def precision_curve(
    scores: np.ndarray, right: np.ndarray, *, tolerance: float = 0.0
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give the answers, right answers and value of each threshold, highest first.

    No threshold separates scores within the relative `tolerance` of each other.
    """
    order = np.argsort(-scores)
    ranked = np.append(scores[order], 0.0)
    can_cut = ranked[1:] < (1 - tolerance) * ranked[:-1]
    can_cut[-1:] = True
    last = np.flatnonzero(can_cut)
    thresholds = (ranked[last] + ranked[last + 1]) / 2
    return last + 1, right[order].cumsum()[last], thresholds


def _score_confidence(
    of_truth: np.ndarray, confidence: np.ndarray, right: np.ndarray
) -> Scores:
    counts, expected, actual = reliability(confidence, right).T
    log_likelihood = np.log(np.maximum(of_truth, MIN_PROBABILITY)).mean()
    return {
        "cats_likelihood": float(np.exp(log_likelihood)),
        "cats_ece": float(np.average(abs(expected - actual), weights=counts)),
    }


def precision_recall_f(hits: int, predicted: int, true: int) -> dict[str, Any]:
    """Score one label from its counts, or give `None`s if it never occurs."""
    if not predicted + true:
        return dict.fromkeys("prf")
    return {
        "p": float(hits / max(predicted, 1)),
        "r": float(hits / max(true, 1)),
        "f": float(2 * hits / (predicted + true)),
    }


def _auc(true: np.ndarray, scores: np.ndarray) -> float | None:
    """Find the chance that a true text outscores a false one, a tie counting half."""
    if true.all() or not true.any():
        return None
    false = np.sort(scores[~true])
    below = false.searchsorted(scores[true]) + false.searchsorted(scores[true], "right")
    return float(below.mean() / (2 * len(false)))


def _mean(values: list[float | None]) -> float:
    defined = [value for value in values if value is not None]
    return float(np.mean(defined)) if defined else 0.0
