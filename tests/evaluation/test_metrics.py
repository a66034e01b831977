"""Scores, baselines and warnings, from made-up predictions."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import special, stats
from sklearn import metrics

from spacy_neuralcls.evaluation.metrics import score_results, wilson_interval
from spacy_neuralcls.evaluation.results import LabelResults, Results, TagResults
from spacy_neuralcls.evaluation.summary import find_warnings, summarise

LABELS = ("billing", "delivery", "account")


def common(task, labels, rows):
    return {
        "task": task,
        "source": Path("test.csv"),
        "texts": [f"text {row}" for row in range(rows)],
        "lines": range(2, rows + 2),
        "labels": tuple(labels),
        "words": 2 * rows,
        "seconds": 0.5,
    }


def exclusive(true, probabilities, labels=LABELS, *, threshold=0.0, **fields):
    predicted = np.array(probabilities, dtype="f")
    columns = np.arange(len(labels))
    chosen = (columns == predicted.argmax(axis=1)[:, None]) & (predicted >= threshold)
    return LabelResults(
        truth=(columns == np.array(true)[:, None]).astype("f"),
        predicted=predicted,
        chosen=chosen,
        thresholds=dict.fromkeys(labels, threshold),
        **common("textcat", labels, len(true)) | fields,
    )


def noisy_exclusive(rows=200, labels=LABELS, *, lead=1.5, **fields):
    rng = np.random.default_rng(0)
    true = rng.integers(len(labels), size=rows)
    logits = rng.standard_normal((rows, len(labels)), dtype="f")
    logits[np.arange(rows), true] += lead
    return exclusive(true, special.softmax(lead * logits, axis=1), labels, **fields)


def multilabel(truth, probabilities, labels=LABELS, **fields):
    predicted = np.array(probabilities, dtype="f")
    return LabelResults(
        truth=np.array(truth, dtype="f"),
        predicted=predicted,
        chosen=predicted >= 0.5,
        thresholds=dict.fromkeys(labels, 0.5),
        **common("multilabel", labels, len(truth)) | fields,
    )


def noisy_multilabel(rows=200, labels=LABELS, *, share=0.3, **fields):
    rng = np.random.default_rng(0)
    truth = rng.random((rows, len(labels))) < share
    logits = rng.normal(5 * truth - 4, 2)
    return multilabel(truth, special.expit(logits), labels, **fields)


def numbers(truth, predicted, labels=("stars",), **fields):
    truth, predicted = (
        np.array(values, dtype=float).reshape(-1, len(labels))
        for values in (truth, predicted)
    )
    fields = common("regression", labels, len(truth)) | fields
    return Results(truth=truth, predicted=predicted, **fields)


def noisy_numbers(rows=200, **fields):
    rng = np.random.default_rng(0)
    truth = rng.normal(3, 1, rows)
    return numbers(truth, rng.normal(0.6 * truth + 1, 0.5), **fields)


def noisy_tags(rows=100, labels=LABELS, **fields):
    rng = np.random.default_rng(0)
    truth, other = rng.integers(len(labels), size=(2, 2 * rows))
    fields = common("tagger", labels, rows) | fields
    places = [
        (row, *extent)
        for row, text in enumerate(fields["texts"])
        for extent in ((0, 4), (5, len(text)))
    ]
    predicted = np.where(rng.random(2 * rows) < 0.7, truth, other)
    return TagResults(
        truth=truth, predicted=predicted, places=np.array(places), **fields
    )


@pytest.mark.parametrize(("hits", "count"), [(0, 5), (5, 5), (1, 1), (950, 1000)])
def test_wilson_interval(hits, count):
    expected = stats.binomtest(hits, count).proportion_ci(method="wilson")
    assert wilson_interval(hits / count, count) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("make", "accuracy", "macro_f", "per_type"),
    [
        (noisy_exclusive, "cats_accuracy", "cats_macro_f", "cats_f_per_type"),
        (noisy_tags, "tag_acc", "tag_macro_f", "tag_f_per_type"),
    ],
)
def test_exclusive_scores_and_baseline(make, accuracy, macro_f, per_type):
    results = make(history={"label_counts": {"billing": 1, "account": 9}})
    evaluation = score_results(results)
    scores, (true, said) = evaluation.scores, results.pairs()
    for found, guesses in [(scores, said), (scores["baseline"], [2] * len(true))]:
        assert found[accuracy] == pytest.approx(metrics.accuracy_score(true, guesses))
        expected = metrics.f1_score(true, guesses, average="macro")
        assert found[macro_f] == pytest.approx(expected)
    by_label = [[scores[per_type][label][part] for label in LABELS] for part in "prf"]
    expected = metrics.precision_recall_fscore_support(true, said)[:3]
    np.testing.assert_allclose(by_label, expected)
    interval = stats.binomtest((true == said).sum(), 200).proportion_ci(method="wilson")
    headline = (scores[accuracy], *interval, scores["baseline"][accuracy])
    assert evaluation.headline[1:] == pytest.approx(headline)
    assert scores["speed"] == 2 * evaluation.texts_per_second == 4 * len(results.texts)
    assert not find_warnings(evaluation)


def test_without_history_the_baseline_is_the_files_commonest_label():
    evaluation = score_results(exclusive([0, 1, 1, 2], np.eye(3)[[0, 1, 1, 2]]))
    assert (evaluation.guess, evaluation.headline.baseline) == ("delivery", 0.5)


def test_multilabel_scores_and_the_better_baseline():
    results = noisy_multilabel()
    evaluation = score_results(results)
    truth, baseline = results.truth, evaluation.scores["baseline"]
    expected = metrics.f1_score(truth, results.chosen, average="macro")
    assert evaluation.headline[:4] == ("macro-F", pytest.approx(expected), None, None)
    commonest = np.eye(3)[[truth.sum(axis=0).argmax()] * len(truth)]
    expected = metrics.f1_score(truth, commonest, average="macro")
    assert baseline["cats_macro_f"] == pytest.approx(expected)
    # With sparse labels, no label at all is more often exactly right.
    assert baseline["cats_accuracy"] == metrics.accuracy_score(truth, 0 * truth)


def test_regression_scores_interval_and_training_mean():
    results = noisy_numbers(history={"means": {"stars": 2.5}})
    truth, predicted = results.truth[:, 0], results.predicted[:, 0]
    pearson, error = score_results(results).measures
    expected = stats.pearsonr(truth, predicted)
    interval = expected.confidence_interval()
    assert pearson[1:] == pytest.approx((expected.statistic, *interval, 0))
    assert error.value == pytest.approx(metrics.mean_absolute_error(truth, predicted))
    assert error.baseline == pytest.approx(abs(truth - 2.5).mean())
    unrecorded = score_results(replace(results, history={})).measures[1]
    assert unrecorded.baseline == pytest.approx(abs(truth - truth.mean()).mean())


def test_summary():
    sure, unsure = [[0.9, 0.1, 0], [0.1, 0.9, 0]], [0.6, 0.4, 0]
    probabilities = [sure[0]] * 60 + [sure[1]] * 30 + [unsure] * 10
    true = [0] * 57 + [1] * 43
    results = exclusive(true, probabilities, threshold=0.8, precision=0.95)
    assert summarise(score_results(results)) == [
        "Scored 100 text(s).",
        "Accuracy: 87.0% (95% interval 79.0% to 92.2%); "
        "always guessing 'billing': 57.0%.",
        "Macro-F: 86.0%; always guessing 'billing': 36.3%.",
        "It answers 90.0% of the texts, with a precision of 96.7% (asked for 95.0%).",
        "Weakest labels, by F: 'delivery' 82.2%, 'billing' 89.8%.",
    ]


RARE = [0] * 950 + [1] * 50
SPARSE = np.eye(100)
NAMES = [f"label {i}" for i in range(100)]


@pytest.mark.parametrize(
    ("results", "expected"),
    [
        (
            exclusive(RARE, np.eye(3)[[0] * 1000]),
            "only label it ever gives is 'billing'",
        ),
        (exclusive(RARE, np.eye(3)[RARE[::-1]]), "no better than always guessing 'bil"),
        (exclusive(RARE, np.eye(3)[[0] * 999 + [1]]), "small enough to be chance"),
        (noisy_exclusive(threshold=2), "abstains on every text"),
        (multilabel(SPARSE, 0.4 * SPARSE, NAMES), "it gives no text any label"),
        (multilabel(SPARSE, np.diag([1] * 9 + [0] * 91), NAMES), "never gives 91 of"),
        (numbers([1, 2, 3], [2, 2, 2]), "every text the same number"),
        (numbers([1, 2, 3], [11, 12, 13]), "no better than always guessing the mean"),
    ],
)
def test_a_useless_model_is_called_so(results, expected):
    [warning] = [line for line in summarise(score_results(results)) if "Warn" in line]
    assert expected in warning


def test_one_answer_is_fine_for_a_file_with_one_label():
    assert not find_warnings(score_results(exclusive([1, 1], np.eye(3)[[1, 1]])))


def test_labels_cannot_drive_the_terminal():
    labels = ("\x1b[2J[bold]", "two\nlines\x9b", "bell\a")
    summary = " ".join(summarise(score_results(noisy_exclusive(labels=labels))))
    assert summary.isprintable()
    assert r"'\x1b[2J[bold]'" in summary
