import numpy as np
import pytest
import spacy

from spacy_neuralcls.data.options import NO_OPTIONS
from spacy_neuralcls.distillation import soft_labels

NLP = spacy.blank("en")


@pytest.fixture
def read(tmp_path):
    def call(content, labels=None, task=None, name="scores.csv"):
        (path := tmp_path / name).write_text(content, "utf-8")
        lines = []
        found = soft_labels.read_soft_labels(
            path,
            NLP,
            NO_OPTIONS,
            remembered=NO_OPTIONS,
            labels=labels,
            task=task,
            report=lines.append,
        )
        return found, " ".join(lines)

    return call


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("text,ham,spam\nwin,0.25,0.75\nhi,1,0\n", "a.csv"),
        ("\ufeffid;Text; SPAM ;ham;why\r\n1;win;75;25;x\r\n\r\n2;hi;;3;y\r\n", "a.csv"),
        ("text,ham,spam\nwin,25%,75%\nhi,100%,0%\n", "a.csv"),
        ('{"text":"win","spam":0.75,"ham":0.25}\n{"text":"hi","ham":1}', "a.jsonl"),
    ],
)
def test_forms_that_say_the_same(read, content, name):
    found, _ = read(content, ["ham", "spam"], "textcat", name)
    assert found.texts == ["win", "hi"]
    np.testing.assert_allclose(found.scores, [[0.25, 0.75], [1, 0]])


def test_labels_and_task_come_from_the_file_and_gaps_are_told(read):
    found, said = read("text,spam,ham\nwin,0.66,0.33\n,1,0\nlost,,\n")
    assert (found.labels, found.task, found.lines) == (["ham", "spam"], "textcat", [2])
    assert found.hardened(NLP).docs[0].cats == {"ham": 0, "spam": 1}
    assert "no text: line 3" in said
    assert "no score: line 4" in said


@pytest.mark.parametrize(
    ("content", "settings", "cause"),
    [
        ("text,a,b\nx,0.9,0.9", {}, "the task is not clear"),
        ("text,a,b\nx,1,0\ny,-2,3", {"task": "textcat"}, "line 3.*logits"),
        ("text,a,b\nx,90,0", {"task": "multilabel"}, "from 0 to 1"),
        ("text,a,b\nx,high,low", {}, "line 2.*must be a number"),
        ("text,a,b\nx,1,0", {"labels": ["a", "c"]}, "0 are named 'c'"),
        ("text,a,A\nx,1,0", {}, "2 are named"),
        ("text,a,b,why\nx,1,0,because", {}, "'why'.*`label_columns`"),
        ("No,text,a,b\n7,x,3,1\n8,y,0,5", {"task": "textcat"}, "'No' does not look"),
        ("text,a,b,sure\nx,1,0,0.9\ny,0,1,0.5", {}, "'sure' does not look"),
        ("text,a,b\nx,0,0", {"task": "textcat"}, "no row has both"),
        ("text,a,b\n", {}, "no rows"),
        ("just a text", {"name": "a.txt"}, "need a header"),
    ],
)
def test_what_is_wrong_is_named(read, content, settings, cause):
    with pytest.raises(ValueError, match=cause):
        read(content, **settings)


def test_too_many_rows_are_refused(read, monkeypatch):
    monkeypatch.setattr(soft_labels, "text_limit", lambda labels: 1)
    with pytest.raises(ValueError, match="over 1 rows"):
        read("text,a,b\nx,1,0\ny,0,1")
