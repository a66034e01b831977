import html
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics

from spacy_neuralcls.data.places import file_line
from spacy_neuralcls.evaluation.assessment import Evaluation
from spacy_neuralcls.evaluation.report import charts, errors, tables
from spacy_neuralcls.evaluation.report.confusion import confusion_matrix, confusions
from spacy_neuralcls.evaluation.report.page import render_report
from spacy_neuralcls.evaluation.report.plot import axis
from spacy_neuralcls.evaluation.summary import summarise
from tests.evaluation.test_metrics import (
    exclusive,
    multilabel,
    noisy_exclusive,
    noisy_multilabel,
    noisy_numbers,
    noisy_tags,
    numbers,
)

RAN = "document.title='RAN'"
HOSTILE = (
    f"</title></svg><script>{RAN}</script>",
    f'a_"><img src=x onerror="{RAN}">',
    "{{ 7*7 }} ${paths.train} [bold]",
)
HISTORY = {
    "score_name": "cats_accuracy",
    "best_step": 20,
    "curve": [
        {"step": 10, "seconds": 1, "loss": 1.5, "score": 0.5},
        {"step": 20, "seconds": 2, "loss": 0.5, "score": 0.75},
        {"step": 30, "seconds": 3, "loss": float("nan"), "score": None},
    ],
}


def page(results):
    return render_report(Evaluation.of(results))


def hostile(make, rows=300):
    texts = [f"text {HOSTILE[row % 3]}" for row in range(rows)]
    labels = HOSTILE[:1] if make is noisy_numbers else HOSTILE
    return page(make(rows, labels=labels, texts=texts, history=HISTORY))


@pytest.mark.parametrize(
    ("make", "headings"),
    [
        (noisy_exclusive, ["Confusion matrix", "Calibration", "against coverage"]),
        (noisy_multilabel, ["Commonest confusions", "Calibration", "against recall"]),
        (noisy_numbers, ["Predictions of", "Largest errors"]),
        (noisy_tags, ["Scores by tag", "Confusion matrix", "most often mistagged"]),
    ],
)
def test_each_task_has_its_sections_and_keeps_text_as_text(make, headings):
    source = hostile(make)
    found = " ".join(re.findall("<h2>(.*)</h2>", source))
    assert [h for h in [*headings, "Learning curve: loss"] if h not in found] == []
    assert not re.search(r"<(script|img|link)|url\(|@import|https?:|\bnan\b", source)
    assert all(text in html.unescape(source) for text in HOSTILE)


@pytest.mark.parametrize(
    "make", [noisy_exclusive, noisy_multilabel, noisy_numbers, noisy_tags]
)
def test_a_notebook_gets_escaped_scores_and_no_style_sheet(make):
    labels = HOSTILE[:1] if make is noisy_numbers else HOSTILE
    evaluation = Evaluation.of(make(300, labels=labels))
    fragment = evaluation._repr_html_()
    table = {"table", "thead", "tbody", "tr", "th", "td", "bdi"}
    assert set(re.findall(r"<([!\w]+)", fragment)) <= {"div", "p", "strong", *table}
    assert all(label in html.unescape(fragment) for label in labels)
    assert summarise(evaluation)[1] in html.unescape(fragment)


def test_a_notebook_gets_the_warnings_and_only_the_weakest_labels():
    results = exclusive([0, 1], np.eye(3)[[0, 0]], unseen=("account",))
    fragment = html.unescape(Evaluation.of(results)._repr_html_())
    assert "the only label it ever gives is 'billing'" in fragment
    assert "Training never saw 'account'" in fragment
    many = Evaluation.of(noisy_exclusive(300, [str(i) for i in range(50)]))
    assert many._repr_html_().count("<bdi>") == 20
    assert "30 more" in many._repr_html_()


def test_the_repr_is_one_short_line():
    labelled = Evaluation.of(exclusive([0, 1], np.eye(3)[[0, 0]]))
    assert repr(labelled) == "<Evaluation of 2 text(s): accuracy 50.0%, macro-F 33.3%>"
    assert repr(Evaluation.of(numbers([1, 2, 3], [2, 3, 4]))) == (
        "<Evaluation of 3 text(s): Pearson's r 1.00, mean error 1.00>"
    )


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_hostile_text_does_not_run_in_chromium(tmp_path):
    # Without the policy that forbids scripts, escaping alone has to hold.
    source = re.sub("<meta http-equiv.*", "", hostile(noisy_exclusive))
    control = "<script>document.body.id='scripts-work'</script>"
    (tmp_path / "report.html").write_text(source + control, "utf-8")
    command = ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--dump-dom"]
    command += ["--disable-background-networking", f"--user-data-dir={tmp_path}/user"]
    command.append((tmp_path / "report.html").as_uri())
    dom = subprocess.run(
        command, capture_output=True, encoding="utf-8", timeout=120, check=True
    ).stdout
    assert '<body id="scripts-work">' in dom
    assert "<title>Evaluation on test.csv</title>" in dom
    assert dom.count("<polyline") == 4
    assert html.escape(HOSTILE[0], quote=False) in dom


@pytest.mark.parametrize(
    "results",
    [
        exclusive([0], [[1, 0, 0]]),
        exclusive([0, 1], np.zeros((2, 3))),
        noisy_exclusive(threshold=2, history={"curve": HISTORY["curve"][:1]}),
        multilabel(np.zeros((2, 3)), np.zeros((2, 3))),
        multilabel([[1, np.nan, 0]], [[0.1, 0.9, 0.9]]),
        numbers([0], [0]),
        numbers([1, 2e9, 3, np.nan], [1, 1e9, 4, 7], labels=("a", "b")),
    ],
)
def test_degenerate_results_have_a_page(results):
    assert not re.search(r"\b(nan|inf|None)\b(?! was recorded)", page(results))


def test_a_missing_learning_curve_is_mentioned():
    assert "None was recorded" in page(noisy_exclusive())
    score, loss = charts.learning_curves(HISTORY)
    assert (score.line, loss.line) == ([(10, 0.5), (20, 0.75)], [(10, 1.5), (20, 0.5)])
    assert score.mark[:2] == (20, 0.75)


@pytest.mark.parametrize(("rows", "labels"), [(100_000, 3), (1000, 2000)])
def test_the_page_is_bounded(rows, labels):
    names = [f"a rather long name for label {i}" for i in range(labels)]
    results = noisy_exclusive(rows, names, texts=["word " * 10_000] * rows)
    assert len(page(results)) < 200_000


def test_undefined_scores_are_dashes():
    evaluation = Evaluation.of(exclusive([0, 1], np.eye(3)[[0, 0]]))
    dash = "\N{EN DASH}"
    assert tables.scores(evaluation).rows == [
        ["delivery", 0, dash, "0.0%", "1", "0"],
        ["billing", 2 / 3, "50.0%", "100.0%", "1", "2"],
        ["account", None, dash, dash, "0", "0"],
    ]


@pytest.mark.parametrize("count", [3, 150])
def test_the_matrix_holds_the_commonest_confusions(count):
    results = noisy_exclusive(3000, [str(i) for i in range(count)])
    matrix = confusion_matrix(results)
    whole = metrics.confusion_matrix(*results.pairs())
    shown = list(map(int, matrix.labels))
    assert len(shown) == min(count, 30) == count - matrix.left_out
    assert matrix.counts == whole[np.ix_(shown, shown)].tolist()
    assert matrix.totals == whole[shown].sum(axis=1).tolist()
    worst = (whole - np.diag(whole.diagonal())).max()
    assert (matrix.counts - np.diag(np.diag(matrix.counts))).max() == worst


def test_multilabel_confusions_and_errors():
    truth = [[1, 0, 0], [1, 0, 1], [0, 1, 0], [np.nan, 1, 0]]
    said = [[0.3, 0.6, 0], [0.01, 0.7, 0.9], [0, 1, 0], [1, 1, 0]]
    results = multilabel(truth, said)
    assert confusions(results) == {(0, 1): 2}
    assert errors.confident_multilabel_errors(results).rows == [
        ["3", "text 1", ["billing", "account"], ["delivery", "account"], "99.0%"],
        ["2", "text 0", ["billing"], ["delivery"], "70.0%"],
    ]


def test_errors_come_worst_first_with_their_lines():
    results = exclusive([0, 0, 0], [[0.4, 0.6, 0], [1, 0, 0], [0, 0.1, 0.9]])
    assert errors.confident_errors(results).rows == [
        ["4", "text 2", "billing", "account", "90.0%"],
        ["2", "text 0", "billing", "delivery", "60.0%"],
    ]
    assert errors.largest_errors(numbers([1, 2, 3], [2, 2, 0])).rows == [
        ["4", "text 2", "3.00", "0.00", "-3.00"],
        ["2", "text 0", "1.00", "2.00", "1.00"],
    ]


def test_errors_name_their_files():
    lines = [file_line(Path("data", name), 2) for name in ("a.csv", "<b>.csv")]
    scores = [[0.9, 0.1, 0], [0.8, 0.2, 0]]
    results = exclusive([0, 1], scores, source=Path("data"), lines=lines)
    assert "&lt;b&gt;.csv, line 2" in render_report(Evaluation.of(results))


def test_precision_by_coverage_is_that_of_each_threshold():
    noisy = noisy_exclusive()
    true, _ = noisy.pairs()
    results = exclusive(true, noisy.predicted.round(1), threshold=0.65)
    confidence, right = results.predicted.max(axis=1), true == results.pairs()[1]
    answered = [confidence >= level for level in np.unique(confidence)[::-1]]
    chart = charts.precision_by_coverage(results, Evaluation.of(results))
    assert chart.line == [(rows.mean(), right[rows].mean()) for rows in answered]
    assert chart.mark[:2] in chart.line[1:-1]


def test_precision_by_recall_lies_on_sklearns_curve():
    results = noisy_multilabel(1000)
    pairs = results.truth.ravel(), results.predicted.ravel()
    precision, recall, _ = metrics.precision_recall_curve(*pairs)
    line = charts.precision_by_recall(results, Evaluation.of(results)).line
    gaps = np.abs(np.array(line)[:, None] - np.c_[recall, precision]).max(axis=2)
    assert gaps.min(axis=1).max() < 1e-6
    assert (len(line), line[-1][0]) == (charts.MAX_LINE_POINTS, 1)


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (0.31, 0.7, "0.3 0.4 0.5 0.6 0.7"),
        (-3, 4, "-4 -2 0 2 4"),
        (0, 1900, "0 500 1k 1.5k 2k"),
        (0, 0, "-1 -0.5 0 0.5 1"),
    ],
)
def test_axes_end_on_round_numbers(low, high, expected):
    assert " ".join(text for _, text in axis("", low, high).ticks) == expected
