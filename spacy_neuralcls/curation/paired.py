"""Two models' scores on the same rows, with a paired interval for each difference."""

import math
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
    """`gains` is (rows,): 1 where the new answer is better, and -1 where worse."""

    headline: Change
    per_label: list[Change]
    gains: np.ndarray


def compare_labels(old: LabelResults, new: LabelResults) -> Comparison:
    """By accuracy or, in multi-label, by macro-F, as `evaluate` works them out.

    Between two models that abstain for one precision, an unanswered text is a miss.
    """
    labels = [*dict.fromkeys(new.labels + old.labels)]
    by_answer = bool(new.precision) and math.isclose(
        new.precision or 0, old.precision or 0
    )
    old_rows, new_rows = (_row_counts(each, labels, by_answer) for each in (old, new))

    def scores(totals: np.ndarray) -> np.ndarray:
        hits, named = totals[:-2].reshape(2, -1)
        f_scores = 2 * hits / np.maximum(named, 1)
        macro_f = f_scores.sum() / max(np.count_nonzero(named), 1)
        accuracy = totals[-2] / totals[-1]
        return np.append(accuracy if new.task == "textcat" else macro_f, f_scores)

    name = "share answered right" if by_answer else "accuracy"
    name = name if new.task == "textcat" else "macro-F"
    headline, *changes = _resample([name, *labels], old_rows, new_rows, scores)
    is_named = (old_rows + new_rows).sum(axis=0)[len(labels) : -2] > 0
    changes = [each for each, named in zip(changes, is_named, strict=True) if named]
    return Comparison(headline, changes, np.sign(_errors(old) - _errors(new)))


def compare_numbers(old: Results, new: Results) -> Comparison:
    """By mean error, where lower is better."""
    errors = abs(old.predicted - old.truth), abs(new.predicted - new.truth)
    before, after = (csr_array(np.column_stack([x, np.ones(len(x))])) for x in errors)

    def scores(totals: np.ndarray) -> np.ndarray:
        return np.append(totals[:-1].mean(), totals[:-1]) / totals[-1]

    headline, *changes = _resample(["mean error", *new.labels], before, after, scores)
    return Comparison(headline, changes, np.sign((errors[0] - errors[1]).sum(axis=1)))


def _row_counts(results: LabelResults, labels: list[str], by_answer: bool) -> csr_array:
    """What each row adds to the totals.

    The totals are each label's hits, each label's true and predicted rows together,
    the right rows, and all rows.
    """
    true, said = results.truth >= 0.5, results.chosen & ~np.isnan(results.truth)
    if results.task == "textcat" and not by_answer:
        said = results.pairs()[1][:, None] == np.arange(len(results.labels))
    right, size = (true == said).all(axis=1), len(results.labels)
    places = np.arange(size), [*map(labels.index, results.labels)]
    moved = csr_array((np.ones(size), places), (size, len(labels)))
    hits, named = csr_array(true & said), csr_array(true.astype("i1") + said)
    ends = csr_array(np.column_stack([right, np.ones(len(right))]))
    return hstack([hits @ moved, named @ moved, ends], format="csr")


def _errors(results: LabelResults) -> np.ndarray:
    """(rows,): the labels missed or wrongly given. So no answer beats a wrong one."""
    wrong = (results.truth >= 0.5) != results.chosen
    wrong &= ~np.isnan(results.truth)
    return wrong[:, : -1 if results.has_none else None].sum(axis=1)


def _resample(
    names: list[str],
    old: csr_array,
    new: csr_array,
    scores: Callable[[np.ndarray], np.ndarray],
) -> list[Change]:
    """The bootstrap: both models are scored on each resample of the rows."""
    size, rng = old.shape[0], np.random.default_rng(0)
    before, after, differences = old.T.tocsr(), new.T.tocsr(), []
    for _ in range(RESAMPLES):
        weights = np.bincount(rng.integers(size, size=size), minlength=size)
        differences.append(scores(after @ weights) - scores(before @ weights))
    low, high = np.quantile(differences, INTERVAL, axis=0)
    values = scores(old.sum(axis=0)), scores(new.sum(axis=0)), low, high
    return [*map(Change, names, *(each.tolist() for each in values))]
