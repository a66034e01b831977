"""An evaluation in a few plain lines."""

import numpy as np

from ..components.scores import Scores
from ..wording import number, percent, quoted
from .metrics import Headline, Metrics, wilson_interval
from .results import LabelResults, TagResults

WEAKEST_SHOWN = 3
# With no error in 3 / (1 - p) answers, a precision below p is unlikely.
ERRORS_TO_EXPECT = 3
USELESS = "The model predicts nothing useful"


def summarise(evaluation: Metrics) -> list[str]:
    """Return the lines that `neuralcls evaluate` prints."""
    lines, task = describe_scores(evaluation), evaluation.results.task
    if task != "regression":
        noun = "tags" if task == "tagger" else "labels"
        per_label, results = evaluation.per_label, evaluation.results
        if isinstance(results, LabelResults) and results.has_none:
            # Its F would mostly count the other texts that got no answer.
            per_label = {k: v for k, v in per_label.items() if k != results.labels[-1]}
        lines += describe_weakest(per_label, noun)
    return lines + [f"Warning: {warning}" for warning in find_warnings(evaluation)]


def describe_scores(evaluation: Metrics) -> list[str]:
    """Describe the size of the data, and each main score beside its baseline."""
    lines = [f"Scored {describe_size(evaluation)}."]
    lines += [_measure_line(evaluation, measure) for measure in evaluation.measures]
    if isinstance(evaluation.results, LabelResults) and evaluation.results.has_none:
        lines.append("These count no answer as an error, unless a text has no class.")
    others = describe_abstention(evaluation), describe_caught(evaluation)
    return lines + [line for line in others if line]


def show_score(evaluation: Metrics, value: float | None) -> str:
    return number(value) if evaluation.results.task == "regression" else percent(value)


def describe_size(evaluation: Metrics) -> str:
    results = evaluation.results
    texts = f"{len(results.texts):,} text(s)"
    if isinstance(results, TagResults):
        return f"{len(results.truth):,} token(s) in {texts}"
    return texts


def describe_baseline(evaluation: Metrics) -> str:
    guess = "the mean" if evaluation.guess is None else quoted(evaluation.guess)
    return f"always guessing {guess}"


def describe_abstention(evaluation: Metrics) -> str | None:
    results, scores = evaluation.results, evaluation.scores
    if not isinstance(results, LabelResults) or results.task != "textcat":
        return None
    if results.precision is None and scores["cats_coverage"] == 1:
        return None
    line = f"It answers {percent(scores['cats_coverage'])} of the texts"
    if scores["cats_answered_p"] is not None:
        line += f", with a precision of {percent(scores['cats_answered_p'])}"
    if results.precision is not None:
        line += f" (asked for {percent(results.precision)})"
    return f"{line}."


def describe_caught(evaluation: Metrics) -> str | None:
    if not (texts := evaluation.scores.get("cats_none_texts")):
        return None
    caught = evaluation.scores["cats_none_caught"]
    return (
        f"Of the {texts:,} text(s) that belong to no class, it caught {caught:,} "
        f"({percent(caught / texts)}) by giving no label."
    )


def find_warnings(evaluation: Metrics) -> list[str]:
    """List signs that the model is of less use than its scores seem to say."""
    found = [_constant_answer(evaluation)]
    if not found[0]:
        found = [_no_better(evaluation), _unused_labels(evaluation)]
    found.append(evaluation.results.overlap)
    found.append(_precision_in_doubt(evaluation))
    return [warning for warning in found if warning]


def _measure_line(evaluation: Metrics, measure: Headline) -> str:
    value, low, high, baseline = (show_score(evaluation, n) for n in measure[1:])
    interval = "" if measure.low is None else f" (95% interval {low} to {high})"
    name = measure.name[0].upper() + measure.name[1:]
    return f"{name}: {value}{interval}; {describe_baseline(evaluation)}: {baseline}."


def describe_weakest(per_label: dict[str, Scores], noun: str) -> list[str]:
    """Name the labels with the lowest F, unless all are perfect."""
    f_scores = {label: prf["f"] for label, prf in per_label.items()}
    flawed = [label for label, f in f_scores.items() if f is not None and f < 1]
    weakest = sorted(flawed, key=f_scores.__getitem__)[:WEAKEST_SHOWN]
    shown = ", ".join(f"{quoted(name)} {percent(f_scores[name])}" for name in weakest)
    return [f"Weakest {noun}, by F: {shown}."] if weakest else []


def _constant_answer(evaluation: Metrics) -> str | None:
    results = evaluation.results
    if results.task == "regression":
        if len(results.texts) == 1 or np.ptp(results.predicted, axis=0).any():
            return None
        return f"{USELESS}: it gives every text the same number."
    true, said = results.counts()
    if true.any() and not said.any():
        return f"{USELESS}: it gives no text any label."
    # One answer is right for a file that has one label.
    if np.count_nonzero(said) == 1 and np.count_nonzero(true) > 1:
        only = quoted(results.labels[said.argmax()])
        return f"{USELESS}: the only label it ever gives is {only}."
    return None


def _no_better(evaluation: Metrics) -> str | None:
    name, value, low, _, baseline = evaluation.headline
    guessing = describe_baseline(evaluation)
    if evaluation.results.task == "regression":
        error = evaluation.measures[1]
        if error.value >= error.baseline > 0:
            return f"By {error.name}, the model is no better than {guessing}."
    if value == 1:
        return None
    if value <= baseline:
        return f"By {name}, the model is no better than {guessing}."
    if low is not None and low <= baseline:
        return f"By {name}, its lead over {guessing} is small enough to be chance."
    return None


def _precision_in_doubt(evaluation: Metrics) -> str | None:
    results = evaluation.results
    if not isinstance(results, LabelResults):
        return None
    labels = slice(-1 if results.has_none else None)
    truth, chosen = results.truth[:, labels], results.chosen[:, labels]
    answers = truth[chosen & ~np.isnan(truth)] >= 0.5
    asked = results.precision
    if not len(answers) and results.task == "textcat" and truth.any():
        cause = "" if asked is None else f" Ask for a lower precision than {asked:.1%}."
        return f"The model abstains on every text.{cause}"
    if asked is None or not len(answers):
        return None
    low, high = wilson_interval(float(answers.mean()), len(answers))
    if high < asked:
        return (
            f"Its answers fall short of the precision of {percent(asked)} by more than "
            "chance. The dev set was too small, or unlike these texts."
        )
    if len(answers) * (1 - asked) < ERRORS_TO_EXPECT:
        return (
            f"{len(answers):,} answer(s) are too few to show a precision of "
            f"{percent(asked)}. On new texts it may be as low as {percent(low)}."
        )
    return None


def _unused_labels(evaluation: Metrics) -> str | None:
    true, said = evaluation.results.counts()
    present, unused = np.count_nonzero(true), np.count_nonzero(true[said == 0])
    if unused > present / 2:
        return f"The model never gives {unused:,} of the file's {present:,} labels."
    return None
