"""From results to scores, each beside what a constant guess would score."""

import math
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ..components.scores import Scores, precision_recall_f, score_labels, score_numbers
from .results import LabelResults, Results, TagResults

# The standard deviations either side of the mean that hold 95% of a normal curve.
Z_95 = 1.959964
LABEL_BASELINES = ("cats_score", "cats_accuracy", "cats_micro_f", "cats_macro_f")


class Headline(NamedTuple):
    """A score beside its baseline. `low` and `high` bound any 95% interval."""

    name: str
    value: float
    low: float | None
    high: float | None
    baseline: float


@dataclass(frozen=True, eq=False, repr=False)
class Metrics:
    """The scores of a classifier, a regressor or a tagger.

    Attributes:
        results: Each text's truth and prediction.
        scores: Every score under spaCy's names, and the baseline's under "baseline".
        measures: The main scores, with the headline first.
        guess: The label that the baseline always guesses. In regression it is `None`,
            and the baseline guesses the mean.
    """

    results: Results
    scores: Scores
    measures: tuple[Headline, ...]
    guess: str | None

    @property
    def headline(self) -> Headline:
        return self.measures[0]

    @property
    def texts_per_second(self) -> float:
        return len(self.results.texts) / self.results.seconds

    @property
    def per_label(self) -> dict[str, Scores]:
        """Each label's p, r and f or, in regression, its pearson, r2, mae and rmse."""
        names = {"tagger": "tag_f_per_type", "regression": "cats_per_type"}
        return self.scores[names.get(self.results.task, "cats_f_per_type")]


def score_results(results: Results) -> Metrics:
    if isinstance(results, LabelResults):
        metrics = _evaluate_labels(results)
    elif isinstance(results, TagResults):
        metrics = _evaluate_tags(results)
    else:
        metrics = _evaluate_numbers(results)
    metrics.scores["speed"] = results.words / results.seconds
    return metrics


def wilson_interval(share: float, count: int) -> tuple[float, float]:
    weight = Z_95**2 / count
    centre = (share + weight / 2) / (1 + weight)
    half = math.sqrt(weight * share * (1 - share) + weight**2 / 4) / (1 + weight)
    return max(centre - half, 0.0), min(centre + half, 1.0)


def fisher_interval(pearson: float, count: int) -> tuple[float | None, float | None]:
    if count <= 3 or abs(pearson) >= 1:
        return None, None
    centre, half = math.atanh(pearson), Z_95 / math.sqrt(count - 3)
    return math.tanh(centre - half), math.tanh(centre + half)


def _evaluate_labels(results: LabelResults) -> Metrics:
    truth, labels = results.truth, results.labels
    exclusive = results.task == "textcat"

    score = partial(score_labels, exclusive=exclusive, has_none=results.has_none)

    def score_constant(answer: np.ndarray) -> Scores:
        chosen = np.broadcast_to(answer, truth.shape)
        certain = np.broadcast_to(answer.astype("f"), truth.shape)
        return score(truth, certain, chosen, labels)

    scores = score(truth, results.predicted, results.chosen, labels)
    guess = _commonest(results)
    baselines = [score_constant(np.array([label == guess for label in labels]))]
    if not exclusive:
        baselines.append(score_constant(np.zeros(len(labels), dtype=bool)))
    scores["baseline"] = {
        name: max(baseline[name] for baseline in baselines) for name in LABEL_BASELINES
    }
    macro_f = _measure("macro-F", "cats_macro_f", scores)
    if exclusive:
        interval = wilson_interval(scores["cats_accuracy"], len(truth))
        measures = _measure("accuracy", "cats_accuracy", scores, interval), macro_f
    else:
        measures = macro_f, _measure("micro-F", "cats_micro_f", scores)
    return Metrics(results, scores, measures, guess)


def _evaluate_tags(results: TagResults) -> Metrics:
    guess = _commonest(results)
    constant = np.full_like(results.truth, results.labels.index(guess))
    scores = _score_tags(results.truth, results.predicted, results.labels)
    baseline = _score_tags(results.truth, constant, results.labels)
    scores["baseline"] = {name: baseline[name] for name in ("tag_acc", "tag_macro_f")}
    interval = wilson_interval(scores["tag_acc"], len(results.truth))
    measures = (
        _measure("tag accuracy", "tag_acc", scores, interval),
        _measure("macro-F", "tag_macro_f", scores),
    )
    return Metrics(results, scores, measures, guess)


def _score_tags(
    truth: np.ndarray, predicted: np.ndarray, labels: tuple[str, ...]
) -> Scores:
    # Counted from indices: a matrix of tokens by tags would be too large.
    hits, predictions, supports = (
        np.bincount(tags[tags >= 0], minlength=len(labels)).tolist()
        for tags in (truth[truth == predicted], predicted, truth)
    )
    by_label = map(precision_recall_f, hits, predictions, supports)
    per_type = dict(zip(labels, by_label, strict=True))
    f_scores = [prf["f"] for prf in per_type.values() if prf["f"] is not None]
    return {
        "tag_acc": sum(hits) / len(truth),
        "tag_macro_f": float(np.mean(f_scores)),
        "tag_f_per_type": per_type,
    }


def _evaluate_numbers(results: Results) -> Metrics:
    truth, predicted = results.truth, results.predicted
    scores = score_numbers(truth, predicted)
    scores["cats_per_type"] = {}
    for i, label in enumerate(results.labels):
        own = score_numbers(truth[:, [i]], predicted[:, [i]])
        names = ("pearson", "r2", "mae", "rmse")
        scores["cats_per_type"][label] = {name: own[f"cats_{name}"] for name in names}
    recorded = results.history.get("means", {})
    own_means = zip(results.labels, np.nanmean(truth, axis=0), strict=True)
    means = [recorded.get(label, mean) for label, mean in own_means]
    scores["baseline"] = score_numbers(truth, np.broadcast_to(means, truth.shape))
    del scores["baseline"]["cats_score_desc"]
    interval: tuple[float | None, float | None] = None, None
    if len(results.labels) == 1:
        interval = fisher_interval(scores["cats_pearson"], results.counts()[0, 0])
    measures = (
        _measure("Pearson's r", "cats_pearson", scores, interval),
        _measure("mean error", "cats_mae", scores),
    )
    return Metrics(results, scores, measures, None)


def _commonest(results: Results) -> str:
    """Find the commonest label in training or, if that is unrecorded, in the file."""
    trained_on = results.history.get("label_counts", {})
    counts = np.array([trained_on.get(label, 0) for label in results.labels])
    return results.labels[(counts if counts.any() else results.counts()[0]).argmax()]


def _measure(
    name: str,
    key: str,
    scores: Scores,
    interval: tuple[float | None, float | None] = (None, None),
) -> Headline:
    return Headline(name, scores[key], *interval, scores["baseline"][key])
