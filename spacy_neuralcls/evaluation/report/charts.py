"""The report's charts. Each has a bounded number of points."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ...components.scores import precision_curve, reliability
from ...wording import number, percent, quoted, shorten
from ..metrics import Metrics
from ..results import LabelResults, Results
from .plot import Chart, Dot, Point, axis

MAX_LINE_POINTS = 200
MAX_SCATTER_POINTS = 1500
MAX_SCATTERS = 4
# A curve of precision names the thresholds that keep about these shares of its answers.
NAMED_SHARES = (0.2, 0.35, 0.5, 0.65, 0.8, 0.95)
SCORE_TITLES = {
    "cats_accuracy": "Accuracy",
    "cats_macro_f": "Macro-F",
    "cats_pearson": "Pearson's r",
    "tag_acc": "Tag accuracy",
}
SHARE_SCORES = SCORE_TITLES.keys() - {"cats_pearson"}


def calibration(results: LabelResults, error: float) -> Chart:
    exclusive = results.task == "textcat"
    unit = "answers" if exclusive else "pairs of a text and a label"
    bins = reliability(*_confidences(results))
    largest = bins[:, 0].max()
    dots = [
        Dot(
            said,
            right,
            f"{count:,.0f} {unit}: {percent(said)} sure, {percent(right)} right",
            round(2.5 + 6 * math.sqrt(count / largest), 1),
        )
        for count, said, right in bins
    ]
    return Chart(
        title="Calibration",
        note=(
            "Below the dashed line, its probabilities are too high. Larger dots hold "
            f"more {unit}. The average gap (ECE) is {error:.3f}."
        ),
        x=axis("Confidence" if exclusive else "Probability given", 0, 1, shares=True),
        y=axis("Right" if exclusive else "Label applies", 0, 1, shares=True),
        line=[(dot.x, dot.y) for dot in dots],
        dots=dots,
        diagonal=True,
    )


def precision_by_coverage(results: LabelResults, evaluation: Metrics) -> Chart:
    confidence, right = _confidences(results)
    answers, hits = sweep(confidence, right)
    line = list(zip(answers / len(right), hits / answers, strict=True))
    coverage, precision = (
        evaluation.scores[f"cats_{name}"] for name in ("coverage", "answered_p")
    )
    mark = None
    if precision is not None:
        levels = set(results.thresholds.values())
        name = "This model"
        if len(levels) == 1 and any(levels):
            name += f", at its threshold of {levels.pop():.3f}"
        tip = f"{name}: answers {percent(coverage)}, {percent(precision)} right"
        mark = Dot(coverage, precision, tip)
    note = "How often the model is right if it answers only its surest texts."
    dots = threshold_dots(confidence, right, np.ones_like(right), "answers")
    return _precision_chart("coverage", "Texts answered", note, line, dots, mark)


def precision_by_recall(results: LabelResults, evaluation: Metrics) -> Chart:
    probabilities, true = _confidences(results)
    # Nearly all pairs are sure negatives, which would take up most of the points.
    likely = probabilities >= probabilities[true].min(initial=probabilities.max())
    answers, hits = sweep(probabilities[likely], true[likely], evenly_in_hits=True)
    line = list(zip(hits / max(true.sum(), 1), hits / answers, strict=True))
    recall, precision = (evaluation.scores[f"cats_micro_{part}"] for part in "rp")
    tip = f"This model: recall {percent(recall)}, precision {percent(precision)}"
    mark = Dot(recall, precision, tip) if results.chosen.any() else None
    note = "All labels together, as one shared threshold falls from 1 to 0."
    dots = threshold_dots(probabilities, true, true, "recall")
    return _precision_chart("recall", "Recall", note, line, dots, mark)


def threshold_dots(
    confidence: np.ndarray, right: np.ndarray, is_counted: np.ndarray, measure: str
) -> list[Dot]:
    """Mark a few round thresholds, at the share of `is_counted` that each keeps."""
    if not is_counted.any():
        return []
    levels = np.quantile(confidence[is_counted], 1 - np.array(NAMED_SHARES))
    dots: dict[float, Dot] = {}
    for threshold in map(_round_down, levels.tolist()):
        kept = confidence >= threshold
        share, precision = kept[is_counted].mean(), right[kept].mean()
        result = f"{measure} {percent(share)}, precision {percent(precision)}"
        tip = f"Threshold {threshold}: {result}"
        dots[share] = Dot(share, precision, tip, name=str(threshold))
    return [*dots.values()]


def _round_down(probability: float) -> float:
    """Keep two decimals or, for a probability near 1, up to six."""
    scale = 10 ** min(2 + int(-math.log10(max(1 - probability, 1e-9))), 6)
    return math.floor(probability * scale) / scale


def sweep(
    confidence: np.ndarray, right: np.ndarray, *, evenly_in_hits: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Count the answers, and the right ones, as a threshold falls."""
    answers, hits, _ = precision_curve(confidence, right)
    if len(answers) <= MAX_LINE_POINTS:
        return answers, hits
    along = hits if evenly_in_hits else answers
    stops = np.linspace(0, along[-1], MAX_LINE_POINTS + 1)[1:]
    kept = np.unique(along.searchsorted(stops))
    return answers[kept], hits[kept]


def scatters(results: Results) -> list[Chart]:
    charts = []
    for i, label in enumerate(results.labels[:MAX_SCATTERS]):
        known = np.flatnonzero(~np.isnan(results.truth[:, i]))
        rows = np.random.default_rng(0).permutation(known)[:MAX_SCATTER_POINTS]
        points = np.stack([results.truth[rows, i], results.predicted[rows, i]], axis=1)
        note = "On the dashed line, the prediction is exact."
        if len(rows) < len(known):
            note += f" A random {len(rows):,} of the {len(known):,} texts are shown."
        chart = Chart(
            title=f"Predictions of {quoted(label)}",
            note=note,
            x=axis("In the file", points.min(), points.max()),
            y=axis("Predicted", points.min(), points.max()),
            dots=[Dot(x, y) for x, y in points.tolist()],
            diagonal=True,
            crowded=True,
        )
        charts.append(chart)
    return charts


def learning_curves(history: Mapping[str, Any]) -> list[Chart]:
    name = history.get("score_name", "Score")
    score = SCORE_TITLES.get(name, shorten(name, 30))
    charts = [
        _curve(history, "score", score, "On the dev data, as training went on."),
        _curve(history, "loss", "Loss", "The mean for a batch of training data."),
    ]
    return [chart for chart in charts if chart]


def _curve(history: Mapping[str, Any], key: str, name: str, note: str) -> Chart | None:
    points = {
        point["step"]: point[key]
        for point in history.get("curve", ())
        if point.get(key) is not None and math.isfinite(point[key])
    }
    if not points:
        return None
    shares = key == "score" and history.get("score_name") in SHARE_SCORES
    show = percent if shares else number

    def dot(step: int, prefix: str = "Step") -> Dot:
        return Dot(step, points[step], f"{prefix} {step:,}: {show(points[step])}", 2.5)

    steps = list(points)[:: math.ceil(len(points) / MAX_LINE_POINTS)]
    best = history.get("best_step", -1)
    low = min(points.values()) if key == "score" else 0
    return Chart(
        title=f"Learning curve: {key}",
        note=note,
        x=axis("Training step", 0, max(max(points), 5)),
        y=axis(name, low, max(points.values()), shares=shares),
        line=[(step, points[step]) for step in steps],
        dots=[dot(step) for step in steps],
        mark=dot(best, "This model, from step") if best in points else None,
    )


def _confidences(results: LabelResults) -> tuple[np.ndarray, np.ndarray]:
    """Return the probabilities that calibration judges, and whether each is right."""
    if results.task == "textcat":
        true, likeliest = results.pairs()
        if results.has_none:
            scores = results.predicted[:, :-1]
            return scores.max(axis=1), true == scores.argmax(axis=1)
        return results.predicted.max(axis=1), true == likeliest
    known = ~np.isnan(results.truth)
    return results.predicted[known], results.truth[known] >= 0.5


def _precision_chart(
    against: str,
    x_title: str,
    note: str,
    line: list[Point],
    dots: list[Dot],
    mark: Dot | None,
) -> Chart:
    heights = [y for _, y in line] + [dot.y for dot in (*dots, mark) if dot]
    lowest = min([0.95, *heights])
    return Chart(
        title=f"Precision against {against}",
        note=f"{note} Each number is a threshold, for predict or calibrate.",
        x=axis(x_title, 0, 1, shares=True),
        y=axis("Precision", lowest, 1, shares=True),
        line=line,
        dots=dots,
        mark=mark,
    )
