"""Telling the task from the labels, and refusing what cannot be trained on."""

import random

import pytest

from spacy_neuralcls.data import rows
from spacy_neuralcls.data.options import ReadOptions
from spacy_neuralcls.messages import InputError


def labelled(labels, name="label"):
    lines = (f"note {i}\t{label}\n" for i, label in enumerate(labels))
    return f"text\t{name}\n" + "".join(lines)


@pytest.mark.parametrize(
    ("cells", "task", "applying"),
    [
        (["a|b", "a", "b", ""], "multilabel", ["a+b", "a", "b", ""]),
        (["a, b", "B, c", "c,a"], "multilabel", ["a+b", "b+c", "a+c"]),
        (["a;b, c", "a", "b, c"], "multilabel", ["a+b, c", "a", "b, c"]),
        (["['a', 'b']", "[]", '["b"]'], "multilabel", ["a+b", "", "b"]),
        (["[0 1]", "[1, 12]"], "multilabel", ["0+1", "1+12"]),
        (["['a']", '["it\'s"]', r"['\u00e9']"], "textcat", ["a", "it's", "é"]),
        (["Food, drink", "b", "Food, drink"], "textcat", None),
        (["[bold]", "very good", "good", "a/b"], "textcat", None),
    ],
)
def test_the_cells_show_the_task(load, cells, task, applying):
    dataset = load("a.tsv", labelled(cells))
    assert (dataset.task, dataset.applying) == (task, applying or cells)


@pytest.mark.parametrize(
    "cells", [["a|x", "a|y", "b|z"] * 2, ["a, x", "a", "b"] * 2, ["a;x", "b", "b"]]
)
def test_doubtful_cells_ask_for_the_task(load, cells):
    with pytest.raises(InputError, match=r"task='textcat'.*task='multilabel'"):
        load("a.tsv", labelled(cells))
    assert load("a.tsv", None, task="textcat").applying == cells
    dataset = load("a.tsv", None, task="multilabel")
    assert (dataset.applying[0], dataset.options.label_separator) == (
        "a+x",
        cells[0][1],
    )


def test_asked_for_several_labels_spaces_split_only_if_the_words_recur(load):
    assert load("a.tsv", labelled(["a b", "a", "b"]), task="multilabel").labels == [
        *"ab"
    ]
    assert load("a.tsv", labelled(["a b", "a c"]), task="multilabel").labels[0] == "a b"


def test_random_label_sets_are_read_back_in_every_notation(load):
    rng = random.Random(0)
    for _ in range(8):
        names = rng.sample(["NA", "01", "1", "late fee", "é", "=x", "it's"], 4)
        sets = [sorted(rng.sample(names, rng.randint(0, 3))) for _ in range(30)]
        flags = ("\t".join(str(int(name in row)) for name in names) for row in sets)
        files = [labelled(map(form, sets)) for form in ("|".join, ", ".join, str)]
        for content in (*files, labelled(flags, "\t".join(names))):
            dataset = load("a.tsv", content)
            assert dataset.applying == ["+".join(row) for row in sets]
            assert all(list(doc.cats) == sorted(names) for doc in dataset.docs)


def test_one_column_for_each_label(load):
    content = "id,comment_text,a,b,day\n0,p,1.00,,mon\n1,q,0,TRUE,tue\n"
    dataset = load("a.csv", content)
    assert (dataset.task, dataset.applying) == ("textcat", ["a", "b"])
    assert dataset.options.label_columns == ("a", "b")
    assert load("a.csv", None, task="multilabel").task == "multilabel"
    assert load("a.csv", content + "2,r,1,1,wed\n").applying == ["a", "b", "a+b"]
    with pytest.raises(InputError, match=r"line 4: this row has 2 labels"):
        load("a.csv", None, task="textcat")
    with pytest.raises(InputError, match=r"line 2: .*'day' must be 0 or 1"):
        load("a.csv", None, {"label_columns": ("a", "day")})


def test_a_slip_in_a_label_column_does_not_drop_the_label(load):
    with pytest.raises(InputError, match=r"line 12: the column 'c' .* holds '11'"):
        load("a.csv", "text,a,b,c\n" + "p,1,0,1\n" * 10 + "q,0,1,11\n")


def test_numbers_are_classes_unless_regression_is_asked_for(load):
    content = labelled(["1", " 2.5", "", "\u22121e1"], "Stars")
    assert load("a.tsv", content).task == "textcat"
    dataset = load("a.tsv", None, task="regression")
    assert [doc.cats for doc in dataset.docs] == [{"Stars": x} for x in (1, 2.5, -10)]
    assert (dataset.labels, dataset.lines) == (["Stars"], [2, 3, 5])
    assert "Skipped 1 row(s) with no number: line 4." in dataset.said
    test = load("a.tsv", None, task="regression", known_labels=["score"])
    assert (test.labels, test.docs[0].cats) == (["score"], {"score": 1})


def test_a_row_of_totals_is_left_out(load):
    dataset = load("a.csv", "text,score\np,1\nq,2\nTotal,3\n", task="regression")
    assert dataset.lines == [2, 3]
    assert "Left out the row of totals: line 4." in dataset.said


@pytest.mark.parametrize("cell", ["3,5", "n/a", "nan", "inf", "1e999", "1_0", "4%"])
def test_regression_takes_only_finite_numbers(load, cell):
    with pytest.raises(
        InputError, match=f"line 3: .*must be a number, but is '{cell}'"
    ):
        load("a.tsv", labelled(["1", cell]), task="regression")


@pytest.mark.parametrize(
    ("labels", "task", "message"),
    [
        ("xxX", None, "same label, 'x', and training needs two"),
        ([f"id, {i}x" for i in range(12)], None, "12 labels occur only once.*IDs"),
        ([i / 8 for i in range(12)], None, "task='regression'"),
        ("33", "regression", "is 3 in every row"),
    ],
)
def test_only_a_training_file_is_refused(load, labels, task, message):
    with pytest.raises(InputError, match=message):
        load("a.tsv", labelled(labels), task=task)
    assert len(load("a.tsv", None, task=task, known_labels=["x"]).docs) == len(labels)


def test_a_file_that_continues_a_model_may_have_one_label_but_not_ids(load):
    assert load("a.tsv", labelled("yy"), spellings=["x"]).labels == ["y"]
    with pytest.raises(InputError, match="occur only once"):
        load("a.tsv", labelled([f"id{i}" for i in range(12)]), spellings=["x"])


def test_limits_are_checked_before_tokenising(load, english, monkeypatch):
    monkeypatch.setattr(english, "make_doc", None)
    with pytest.raises(InputError, match="10,001 labels; the limit is 10,000"):
        load("a.tsv", labelled([*range(10_001)] * 2))
    with pytest.raises(InputError, match="line 3: a label has 1,001 characters"):
        load("a.tsv", labelled(["a", "b" * 1001]))
    monkeypatch.setattr(rows, "MAX_TOTAL_CHARS", 10)
    with pytest.raises(InputError, match=r"line 3: .*Use a sample"):
        load("a.tsv", None)


def test_a_test_file_takes_the_models_spellings_and_keeps_new_labels(load):
    dataset = load("a.tsv", labelled(["BILLING", "new"]), known_labels=["Billing", "x"])
    assert dataset.applying == dataset.labels == ["Billing", "new"]
    assert "never seen in training; counted as errors: 'new'." in dataset.said


def test_a_continued_model_lends_its_spellings(load):
    dataset = load("a.tsv", labelled(["A", "A", "b"]), spellings=["a", "c"])
    assert dataset.labels == ["a", "b"]
    assert "never seen" not in dataset.said


def test_known_labels_that_a_file_does_not_list_are_zero(load):
    settings = {"task": "multilabel", "known_labels": ["a", "b, c", "d"]}
    dataset = load("a.tsv", labelled(["b, c", ""]), **settings)
    assert [list(doc.cats.values()) for doc in dataset.docs] == [[0, 1, 0], [0, 0, 0]]
    assert load("a.tsv", labelled([""]), **settings).applying == [""]
    remembered = ReadOptions(label_separator="&")
    dataset = load("a.tsv", labelled(["a&d"]), remembered=remembered, **settings)
    assert dataset.applying == ["a+d"]
