"""Two models' scores on the same rows, with a paired interval for each difference."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack

from ..evaluation.results import LabelResults, Results

RESAMPLES, INTERVAL = 1000, (0.025, 0.975)


class Change(NamedTuple):
    """A score of both models. `low` and `high` are a 95% interval of `new - old`."""

    name: str
    old: float
    new: float
    low: float
    high: float


class Comparison(NamedTuple):
    """The changes in score between two models.

    Attributes:
        gains: For each row, 1 if the new answer is better, and -1 if it is worse.
        precision: The share of answers that are right, if either model abstains.
    """

    headline: Change
    per_label: list[Change]
    gains: np.ndarray
    precision: Change | None = None


def compare_labels(old: LabelResults, new: LabelResults) -> Comparison:
    """Compare the models' answers by accuracy or, in multi-label, by macro-F.

    A text that a model leaves unanswered is a miss, unless it belongs to no class.
    """
    labels = [*dict.fromkeys(new.labels + old.labels)]
    old_rows, new_rows = _row_counts(old, labels), _row_counts(new, labels)
    is_exclusive, end = new.task == "textcat", 2 * len(labels)

    def scores(totals: np.ndarray) -> np.ndarray:
        hits, named = totals[:end].reshape(2, -1)
        right, rows, right_answers, answers = totals[end:]
        f_scores = 2 * hits / np.maximum(named, 1)
        macro_f = f_scores.sum() / max(np.count_nonzero(named), 1)
        headline = right / rows if is_exclusive else macro_f
        return np.append([headline, right_answers / max(answers, 1)], f_scores)

    name = "accuracy" if is_exclusive else "macro-F"
    if is_exclusive and not all(x.chosen.any(axis=1).all() for x in (old, new)):
        name = "share answered right"
    names = [name, "precision", *labels]
    headline, precision, *changes = _resample(names, old_rows, new_rows, scores)
    is_named = (old_rows + new_rows).sum(axis=0)[len(labels) : end] > 0
    return Comparison(
        headline,
        [each for each, named in zip(changes, is_named, strict=True) if named],
        np.sign(_errors(old) - _errors(new)),
        precision if old.precision or new.precision or "answered" in name else None,
    )


def compare_numbers(old: Results, new: Results) -> Comparison:
    """Compare the models by mean error, where lower is better."""
    errors = abs(old.predicted - old.truth), abs(new.predicted - new.truth)
    before, after = (csr_array(np.column_stack([x, np.ones(len(x))])) for x in errors)

    def scores(totals: np.ndarray) -> np.ndarray:
        return np.append(totals[:-1].mean(), totals[:-1]) / totals[-1]

    headline, *changes = _resample(["mean error", *new.labels], before, after, scores)
    return Comparison(headline, changes, np.sign((errors[0] - errors[1]).sum(axis=1)))


def _row_counts(results: LabelResults, labels: list[str]) -> csr_array:
    """Count what each row adds to the totals.

    The totals are each label's hits, each label's true and predicted rows together,
    the right rows, all rows, the right answers, and all answers.
    """
    true, said = results.truth >= 0.5, results.chosen & ~np.isnan(results.truth)
    right, size = (true == said).all(axis=1), len(results.labels)
    places = np.arange(size), [*map(labels.index, results.labels)]
    moved = csr_array((np.ones(size), places), (size, len(labels)))
    hits, named = csr_array(true & said), csr_array(true.astype("i1") + said)
    classes = slice(-1 if results.has_none else None)
    answers = (each[:, classes].sum(axis=1) for each in (true & said, said))
    ends = csr_array(np.column_stack([right, np.ones(len(right)), *answers]))
    return hstack([hits @ moved, named @ moved, ends], format="csr")


def _errors(results: LabelResults) -> np.ndarray:
    """Count each row's missed and wrong labels, so no answer beats a wrong one."""
    wrong = (results.truth >= 0.5) != results.chosen
    wrong &= ~np.isnan(results.truth)
    return wrong[:, : -1 if results.has_none else None].sum(axis=1)


def _resample(
    names: list[str],
    old: csr_array,
    new: csr_array,
    scores: Callable[[np.ndarray], np.ndarray],
) -> list[Change]:
    """Score both models on each bootstrap sample of the rows."""
    size, rng = old.shape[0], np.random.default_rng(0)
    before, after, differences = old.T.tocsr(), new.T.tocsr(), []
    for _ in range(RESAMPLES):
        weights = np.bincount(rng.integers(size, size=size), minlength=size)
        differences.append(scores(after @ weights) - scores(before @ weights))
    low, high = np.quantile(differences, INTERVAL, axis=0)
    values = scores(old.sum(axis=0)), scores(new.sum(axis=0)), low, high
    return [*map(Change, names, *(each.tolist() for each in values))]
