"""From held-out scores to the probability that each row's label is wrong."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit, softmax
from scipy.stats import norm

from .held_out import HeldOutScores

# Ridge scores estimate probabilities, and stray below 0 by about this much.
SOFT_ZERO, SCORE_FLOOR = 0.05, 0.05
# The share of wrong labels is estimated within these bounds.
NOISE_BOUNDS = (0.02, 0.25)
# Where a label's errors go is estimated as if so many more had gone evenly.
EVEN_ERRORS, ROUNDS = 3, 3
# The scales are fitted on at most this many scores.
FITTED_SCORES = 500_000
WRONG_LABEL_SHARE = 0.1
WRONG_NUMBER_SHARE, PRIOR_VARIANCE = 0.05, 10


class Verdicts(NamedTuple):
    """Each row's `suspicion`, and its `suggested` labels in the truth's form."""

    suspicion: np.ndarray
    suggested: np.ndarray


def judge_exclusive(scores: HeldOutScores, given: np.ndarray) -> Verdicts:
    """Judge each row's `given` label, taken as its true class passed through noise."""
    probabilities, noise = _class_probabilities(scores, given)
    rows, count = np.arange(len(given)), probabilities.shape[1]
    # The chance of the row's own label, were each class the true one.
    channel = np.full(probabilities.shape, noise / (count - 1), np.float32)
    for _ in range(ROUNDS + 1):
        channel[rows, given] = 1 - noise
        posterior = probabilities * channel
        posterior /= posterior.sum(axis=1, keepdims=True)
        suspicion = 1 - posterior[rows, given]
        posterior[rows, given] = 0
        errors = np.zeros((count, count), np.float32)
        np.add.at(errors, given, posterior)
        # A row's own share is left out, or each error would vouch for itself.
        others = np.maximum(errors[given] - posterior, 0) + EVEN_ERRORS / (count - 1)
        channel = noise * others / (errors.sum(axis=0) - posterior + EVEN_ERRORS)
    agrees = (probabilities.argmax(axis=1) == given) & (suspicion < 0.5)
    suggested = np.zeros(probabilities.shape, bool)
    suggested[rows, np.where(agrees, given, posterior.argmax(axis=1))] = True
    return Verdicts(suspicion, suggested)


def judge_multilabel(scores: np.ndarray, truth: np.ndarray) -> Verdicts:
    """Judge each row by the label that the model most surely contradicts.

    A label that is unknown, and so NaN, contradicts nothing.
    """
    odds, signs = _log_score(scores) - _log_score(1 - scores), 2 * truth - 1
    sample = _sample(scores)

    def loss(weights: np.ndarray) -> float:
        margins = signs[sample] * (weights[0] * odds[sample] + weights[1])
        return -np.nansum(log_expit(margins)) + _prior(weights, [1, 0])

    slope, shift = minimize(loss, [1, 0], bounds=[(0, None), (None, None)]).x
    probabilities = expit(slope * odds + shift)
    doubt = np.nanmax(abs(probabilities - truth), axis=1)
    # A label is seldom wrong, so a model that is merely unsure does not outweigh it.
    wrong, right = WRONG_LABEL_SHARE * doubt, (1 - WRONG_LABEL_SHARE) * (1 - doubt)
    return Verdicts(wrong / (wrong + right), probabilities >= 0.5)


def judge_numbers(predicted: np.ndarray, truth: np.ndarray) -> Verdicts:
    """Judge numbers on a unit scale. A wrong one is taken to ignore its text."""
    errors = truth - predicted
    spread = np.maximum(np.quantile(abs(errors), 0.68, axis=0), 1e-3)
    right = norm.logpdf(errors, scale=spread) + np.log(1 - WRONG_NUMBER_SHARE)
    # Twice the numbers' own spread, so that a wild one counts as wrong.
    wrong = norm.logpdf(errors, scale=2) + np.log(WRONG_NUMBER_SHARE)
    return Verdicts(expit(wrong - right).max(axis=1), predicted)


def _class_probabilities(
    scores: HeldOutScores, given: np.ndarray
) -> tuple[np.ndarray, float]:
    """Fit the probabilities of each row's true class, and the share of wrong labels."""
    bayes = scores.bayes / (scores.bayes.std() or 1)
    members, count = np.stack([_log_score(scores.ridge), bayes]), bayes.shape[1]
    sample = _sample(bayes)
    fitted, labels = members[:, sample].astype(float), given[sample]

    def loss(weights: np.ndarray) -> float:
        classes = softmax(np.tensordot(weights[:2], fitted, 1), axis=1)
        own, noise = classes[np.arange(len(labels)), labels], weights[2]
        likelihood = own * (1 - noise) + (1 - own) * noise / (count - 1)
        return -np.log(likelihood).sum() + _prior(weights[:2], [1, 0])

    bounds = [(0.1, None), (0, None), NOISE_BOUNDS]
    *weights, noise = minimize(loss, [1, 0.1, 0.1], bounds=bounds).x
    logits = np.tensordot(np.array(weights, np.float32), members, 1)
    return softmax(logits, axis=1), float(noise)


def _log_score(scores: np.ndarray) -> np.ndarray:
    return np.log(np.logaddexp(0, scores / SOFT_ZERO) + SCORE_FLOOR)


def _prior(weights: np.ndarray, mean: list[float]) -> float:
    """Penalise weights, to keep them finite where a few rows are all right."""
    return float(((weights - mean) ** 2).sum() / (2 * PRIOR_VARIANCE))


def _sample(scores: np.ndarray) -> np.ndarray:
    order = np.random.default_rng(0).permutation(len(scores))
    return order[: max(FITTED_SCORES // scores.shape[1], 1)]
