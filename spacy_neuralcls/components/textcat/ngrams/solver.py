"""One label's linear model: an SVM or, for numbers, ridge regression."""

import math
import warnings

import numpy as np
from scipy.sparse import csr_array
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge
from sklearn.metrics import average_precision_score
from sklearn.svm import LinearSVC

from ....runtime.decisions import CatsTask

# Values of the SVM's C, the inverse regularisation. Noisy labels need a low one.
COSTS = (0.6, 0.2, 0.06)
# A small set needs a higher cost, and is too small to cross-validate.
FEW_TEXTS, FEW_TEXTS_COST = 2000, 1.0
FOLDS = 5
# Costs are tried on this many labels, and until this many texts were held out.
TRIAL_LABELS = 8
TRIAL_TEXTS = 1500


def solve(
    features: csr_array,
    truth: np.ndarray,
    weights: np.ndarray,
    task: CatsTask,
    cost: float,
) -> tuple[np.ndarray, float]:
    """The weights and the bias. Texts with the weight 0 are left out."""
    if not weights.all():
        rows = np.flatnonzero(weights)
        features, truth, weights = features[rows], truth[rows], weights[rows]
    if task == "regression":
        solver = Ridge(alpha=1 / (2 * cost), solver="lsqr")
    else:
        solver = LinearSVC(C=cost, dual=True, tol=0.05, random_state=0)
        truth = np.where(truth >= 0.5, 1.0, -1.0)
    if len(np.unique(truth)) < 2:
        return np.zeros(features.shape[1]), float(truth[0]) if len(truth) else 0.0
    with warnings.catch_warnings():
        # Calibration decides how far to trust the result.
        warnings.simplefilter("ignore", ConvergenceWarning)
        solver.fit(features, truth, sample_weight=weights)
    return solver.coef_.ravel(), float(np.ravel(solver.intercept_)[0])


def choose_cost(
    features: csr_array, truth: np.ndarray, weights: np.ndarray, task: CatsTask
) -> float:
    """The best of `COSTS`, by cross-validation within the training data."""
    if len(truth) < FEW_TEXTS:
        return FEW_TEXTS_COST
    fold = np.random.default_rng(0).permutation(len(truth)) % FOLDS
    folds = min(FOLDS, math.ceil(TRIAL_TEXTS * FOLDS / len(truth)))
    commonest = np.argsort(-np.nansum(truth, axis=0), kind="stable")[:TRIAL_LABELS]
    totals = np.zeros(len(COSTS))
    for held in (fold == i for i in range(folds)):
        kept, trial = features[np.flatnonzero(~held)], features[np.flatnonzero(held)]
        for label in commonest:
            gold, known = truth[:, label], weights[held, label] > 0
            for i, cost in enumerate(COSTS):
                found, bias = solve(
                    kept, gold[~held], weights[~held, label], task, cost
                )
                scores = trial @ found + bias
                totals[i] += _validation_score(gold[held][known], scores[known], task)
    return COSTS[int(totals.argmax())]


def _validation_score(truth: np.ndarray, scores: np.ndarray, task: CatsTask) -> float:
    if task == "regression":
        return -float(((scores - truth) ** 2).sum())
    true = truth >= 0.5
    return average_precision_score(true, scores) * true.sum() if true.any() else 0.0
