"""One label's linear model: an SVM or, for numbers, ridge regression."""

import math
import warnings
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge
from sklearn.metrics import average_precision_score
from sklearn.svm import LinearSVC

from ....runtime.decisions import CatsTask
from ...copies import group_by_truth
from ..truth import Truth
from .emphasis import Emphasis

# Values of the SVM's C, the inverse regularisation. Noisy labels need a low one.
COSTS = (0.6, 0.2)
# A small set is too small to cross-validate.
FEW_TEXTS, FEW_TEXTS_COST = 2000, 0.6
FOLDS = 5
# Costs are tried on this many labels, and until this many texts were held out.
TRIAL_LABELS = 2
TRIAL_TEXTS = 1000
TOLERANCE = 0.3
# Few negatives come near the margin of a rare label, and the rest change nothing. Each
# round adds this many, and `NEAR_PER_POSITIVE` more for each positive.
NEAR_NEGATIVES, NEAR_PER_POSITIVE = 200, 3
ROUNDS = 2

Solution = tuple[np.ndarray, float]


def solve(
    features: csr_array,
    truth: np.ndarray,
    weights: np.ndarray,
    task: CatsTask,
    cost: float,
    emphasis: Emphasis | None = None,
) -> Solution:
    """Fit one label's weights and bias. Texts with the weight 0 are left out."""
    is_used = weights > 0
    is_active = is_used & (truth >= 0.5) & (task != "regression")
    scales = emphasis.scales(is_active) if emphasis else None
    if task == "regression":
        ridge = Ridge(alpha=1 / (2 * cost), solver="lsqr")
        return _fit(ridge, features, truth, weights, is_used, scales)
    svm = LinearSVC(C=cost, dual=True, tol=TOLERANCE, random_state=0)
    signs = np.where(truth >= 0.5, 1.0, -1.0)
    count = NEAR_NEGATIVES + NEAR_PER_POSITIVE * is_active.sum()
    if 2 * ROUNDS * count > is_used.sum() or not is_active.any():
        return _fit(svm, features, signs, weights, is_used, scales)
    solution = features[np.flatnonzero(is_active)].sum(axis=0), 0.0
    for _ in range(ROUNDS):
        nearness = np.where(is_used & ~is_active, features @ solution[0], -np.inf)
        is_active[np.argpartition(nearness, -count)[-count:]] = True
        solution = _fit(svm, features, signs, weights, is_active, scales)
    return solution


def _fit(
    solver: LinearSVC | Ridge,
    features: csr_array,
    truth: np.ndarray,
    weights: np.ndarray,
    is_used: np.ndarray,
    scales: np.ndarray | None,
) -> Solution:
    """Fit on the columns times any `scales`, and give weights for the columns."""
    if not is_used.all():
        rows = np.flatnonzero(is_used)
        features, truth, weights = features[rows], truth[rows], weights[rows]
    if len(np.unique(truth)) < 2:
        return np.zeros(features.shape[1]), float(truth[0]) if len(truth) else 0.0
    if scales is not None:
        values = features.data * scales[features.indices]
        features = csr_array(
            (values, features.indices, features.indptr), features.shape
        )
    unchecked = config_context(assume_finite=True, skip_parameter_validation=True)
    with warnings.catch_warnings(), unchecked:
        # Calibration decides how far to trust the result.
        warnings.simplefilter("ignore", ConvergenceWarning)
        solver.fit(features, truth, sample_weight=weights)
    found = solver.coef_.ravel() * (1 if scales is None else scales)
    return found, float(np.ravel(solver.intercept_)[0])


def choose_cost(
    features: csr_array,
    truth: Truth,
    texts: Iterable[str],
    emphasis: Emphasis | None = None,
) -> float:
    """Choose the best of `COSTS`, by cross-validation in which copies share a fold."""
    if (size := features.shape[0]) < FEW_TEXTS:
        return FEW_TEXTS_COST
    groups = group_by_truth([*texts], truth.values)
    if groups.max() + 1 < FOLDS:
        return FEW_TEXTS_COST
    fold = np.random.default_rng(0).permutation(groups.max() + 1)[groups] % FOLDS
    folds = min(FOLDS, math.ceil(TRIAL_TEXTS * FOLDS / size))
    counts = np.bincount(truth.values.indices, np.nan_to_num(truth.values.data), 1)
    totals = np.zeros(len(COSTS))
    for held in (fold == i for i in range(folds)):
        kept, trial = features[np.flatnonzero(~held)], features[np.flatnonzero(held)]
        own = emphasis and replace(emphasis, features=kept)
        for label in np.argsort(-counts, kind="stable")[:TRIAL_LABELS]:
            gold, weights = truth.column(label)
            known = weights[held] > 0
            for i, cost in enumerate(COSTS):
                found, bias = solve(
                    kept, gold[~held], weights[~held], truth.task, cost, own
                )
                scores = (trial @ found + bias)[known]
                totals[i] += _validation_score(gold[held][known], scores, truth.task)
    return COSTS[int(totals.argmax())]


def _validation_score(truth: np.ndarray, scores: np.ndarray, task: CatsTask) -> float:
    if task == "regression":
        return -float(((scores - truth) ** 2).sum())
    true = truth >= 0.5
    return average_precision_score(true, scores) * true.sum() if true.any() else 0.0
