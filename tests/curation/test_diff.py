from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import spacy_neuralcls
from spacy_neuralcls import diff, evaluate
from spacy_neuralcls.cli import app
from spacy_neuralcls.curation.changes import Diff
from spacy_neuralcls.curation.paired import compare_labels
from spacy_neuralcls.evaluation.results import LabelResults
from spacy_neuralcls.messages import silent
from tests.support.commands import neuralcls
from tests.support.topics import read_rows, topic_rows, write_rows

ROWS = topic_rows(60, seed=7)
TEXTS = [text for text, _ in ROWS]


def results(truth, said, labels="ab", **fields):
    marks = np.eye(len(labels), dtype="f")
    return LabelResults(
        task="textcat",
        source=Path(),
        texts=[],
        lines=[],
        labels=tuple(labels),
        truth=marks[truth],
        predicted=marks[said],
        words=0,
        seconds=1,
        **{"chosen": marks[said] > 0} | fields,
    )


@pytest.mark.parametrize("seed", range(3))
def test_the_interval_is_paired_whatever_the_order_of_labels(seed):
    rng = np.random.default_rng(seed)
    truth = rng.integers(2, size=2000)
    old = truth ^ (rng.random(2000) < 0.3)
    new = old ^ (rng.random(2000) < 0.05)
    found = compare_labels(results(truth, old), results(1 - truth, 1 - new, "ba"))
    gains = (new == truth).astype(int) - (old == truth)
    half = 1.96 * gains.std() / 2000**0.5
    expected = gains.mean() - half, gains.mean() + half
    assert found.headline[3:] == pytest.approx(expected, abs=half / 4)
    assert found.gains.tolist() == gains.tolist()


def verdict(old, new):
    headline, per_label, _, precision = compare_labels(old, new)
    found = Diff("textcat", 1, [], headline, per_label, precision, old.precision)
    return found.is_better - found.is_worse


@pytest.mark.parametrize("old", [None, 0.9])
@pytest.mark.parametrize("new", [None, 0.9, 0.99])
def test_fewer_answers_is_worse_whatever_the_reason(old, new):
    truth = np.arange(100) % 2
    chosen = (np.eye(2)[truth] > 0) & (np.arange(100) < 10)[:, None]
    before = results(truth, truth, precision=old)
    after = results(truth, truth, precision=new, chosen=chosen)
    assert (verdict(before, after), verdict(after, before)) == (-1, 1)


def test_more_answers_are_worse_only_if_the_promised_precision_is_lost():
    rows = np.arange(400)
    truth = rows % 2
    half = (np.eye(2)[truth] > 0) & (rows < 200)[:, None]
    careful = results(truth, truth, precision=0.95, chosen=half)
    assert verdict(careful, results(truth, truth ^ (rows >= 320))) == -1
    assert verdict(careful, results(truth, truth ^ (rows >= 388))) == 1


def test_the_scores_are_those_of_evaluate_and_the_changes_those_of_predict(provide):
    names = provide("model"), provide("worse")
    found = diff(*names, ROWS, report=silent)
    old, new = (evaluate(name, ROWS, report=silent) for name in names)
    assert found.headline[1:3] == pytest.approx(
        (old.headline.value, new.headline.value)
    )
    for label, before, after, *_ in found.per_label:
        expected = old.per_label[label]["f"], new.per_label[label]["f"]
        assert (before, after) == pytest.approx(expected)
    answers = (spacy_neuralcls.load(name).predict(TEXTS) for name in names)
    lines = [i for i, (a, b) in enumerate(zip(*answers, strict=True)) if a[0] != b[0]]
    assert [each.line for each in found.changed] == lines
    assert (len(lines), found.is_worse, found.is_better) == (20, True, False)


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [("model", "worse", 3), ("worse", "model", 0), ("model", "model", 0)],
)
def test_only_a_worse_model_fails(old, new, status, provide):
    write_rows(
        "test.csv", [(i, *row) for i, row in enumerate(ROWS)], ("n", "text", "label")
    )
    command = ["diff", provide(old), provide(new), "test.csv"]
    result = CliRunner().invoke(app, [*command, "--fail-if-worse", "-o", "out.csv"])
    assert result.exit_code == status
    assert "paired 95% interval" in neuralcls(*command)
    with open("out.csv") as file:
        assert file.readline().strip() == "n,text,label,old_label,new_label,outcome"
    outcomes = {row["outcome"] for row in read_rows("out.csv")}
    assert outcomes == ({"worse" if status else "better"} if old != new else set())


@pytest.mark.parametrize("header", [("text", "ticket"), ("text", "label")])
def test_without_labels_only_the_answers_are_compared(header, provide):
    rows = [(text, i if "ticket" in header else "") for i, text in enumerate(TEXTS)]
    command = (
        "diff",
        provide("model"),
        provide("worse"),
        write_rows("x.csv", rows, header),
    )
    said = neuralcls(*command)
    assert "20 of 60 answer(s) changed" in said
    assert "20 from 'delivery' to 'billing'" in said
    assert "interval" not in said
    assert "--label-column" in neuralcls(*command, "--fail-if-worse", status=1)


def test_a_model_that_learns_what_belongs_to_no_class_is_better(provide):
    rows = topic_rows(80, ["billing", "chat"], seed=7)
    assert diff(provide("model"), provide("none"), rows, report=silent).is_better
    assert diff("none", "model", rows, report=silent).is_worse


def test_numbers_and_several_labels(provide):
    rows = [(text, ["billing", "delivery", "account"].index(x) + 1) for text, x in ROWS]
    found = diff(provide("numbers"), provide("reversed"), rows, "x.csv", report=silent)
    assert found.headline.name == "mean error"
    assert found.is_worse
    same = diff(provide("multi"), "multi", iter(ROWS), report=silent)
    assert (same.changed, same.headline.name, same.is_worse) == ([], "macro-F", False)
    with pytest.raises(ValueError, match="does multilabel, but the new one regression"):
        diff("multi", "numbers", TEXTS)


def test_the_new_model_may_have_a_label_that_the_rows_lack(provide):
    rows = topic_rows(60, ("billing", "delivery", "account", "chat"))
    spacy_neuralcls.train(rows, "more", progress=False, report=silent)
    found = diff(provide("model"), "more", ROWS, report=silent)
    old = evaluate("model", ROWS, report=silent)
    assert found.headline[1] == pytest.approx(old.headline.value)
