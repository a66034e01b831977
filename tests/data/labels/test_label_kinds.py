import json
from dataclasses import asdict

import pytest
from spacy.tokens import DocBin

from spacy_neuralcls.data.dataset import read_dataset
from spacy_neuralcls.data.options import ReadOptions


def jsonl(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def table(*labels):
    rows = (f'note {i},"{label}"\n' for i, label in enumerate(labels))
    return "text,label\n" + "".join(rows)


def judged(*rows):
    keys = "text", "label", "answer"
    return jsonl(*(dict(zip(keys, row.split(), strict=True)) for row in rows))


def like(model):
    """How `evaluate` reads a file for a model that was trained on `model`."""
    saved = json.loads(json.dumps(asdict(model.options)))
    remembered = ReadOptions.from_dict(saved)
    return {"task": model.task, "known_labels": model.labels, "remembered": remembered}


@pytest.mark.parametrize("kind", [int, float, bool])
def test_multi_hot_lists(load, kind):
    lists = [[*map(kind, row)] for row in ([1, 0, 1], [0, 0, 0], [0, 1, 0])]
    objects = jsonl(*({"text": str(row), "label": row} for row in lists))
    for data in load("a.jsonl", objects), load("a.csv", table(*lists)):
        assert (data.task, data.applying) == ("multilabel", ["0+2", "", "1"])


@pytest.mark.parametrize(
    "cells", ["[1. 0. 0.]/[0. 0. 1.]", "1,0,0/0,0,1", "1 0 0/0 0 1"]
)
def test_one_hot_cells_are_classes(load, cells):
    data = load("a.csv", table(*cells.split("/")))
    assert (data.task, data.applying) == ("textcat", ["0", "2"])


@pytest.mark.parametrize(
    ("lists", "applying"),
    [
        ([[0], [0, 1], [1, 3]], ["0", "0+1", "1+3"]),
        ([[0, 1], [1, 0], [0, 1], [1]], ["0+1", "0+1", "0+1", "1"]),
        ([[0, 1], [1, 0]], ["1", "0"]),
        ([[0, 1], [1, 1]], ["1", "0+1"]),
    ],
)
def test_label_ids_are_told_from_positions(load, lists, applying):
    assert load("a.csv", table(*lists)).applying == applying


def test_a_doubtful_list_is_read_as_in_training(load):
    positions = load("a.csv", table([0, 1], [1, 1], [1, 0]))
    ids = load("a.csv", table([0, 1], [1], [0]))
    assert load("b.csv", table([0, 1]), **like(positions)).applying == ["1"]
    with pytest.raises(ValueError, match="those of training had more"):
        load("b.csv", table([1, 1]), **like(load("a.csv", table([1, 1, 0], [0, 0, 1]))))
    assert load("b.csv", table([0, 1]), **like(ids)).applying == ["0+1"]


@pytest.mark.parametrize(
    ("last", "cause"),
    [([0, 1], "a list of 3"), ([0, 2, 0], "a list of 3"), ([0, 0.5, 0], "0 or 1")],
)
def test_a_wrong_multi_hot_list_is_refused(load, last, cause):
    with pytest.raises(ValueError, match=f"line 4: .*{cause}"):
        load("a.csv", table([0, 0, 1], [1, 1, 0], last))


def test_only_accepted_classes_are_kept(load):
    rows = "a x accept", "b x reject", "c y ignore", "d y accept", "d x reject"
    data = load("a.jsonl", judged(*rows))
    assert (data.task, data.applying, data.lines) == ("textcat", ["x", "y"], [1, 4])
    assert "2 row(s) whose answer is 'reject': line 2, 5." in data.said
    assert "1 row(s) whose answer is 'ignore': line 3." in data.said


def test_rejections_of_a_single_label_are_its_negatives(load):
    data = load("a.jsonl", judged("a x accept", "b x reject", "c x ignore"))
    assert [doc.cats for doc in data.docs] == [{"x": 1}, {"x": 0}]
    assert load("b.jsonl", judged("b x reject"), **like(data)).docs[0].cats == {"x": 0}


def test_answers_about_one_text_are_joined(load):
    rows = "a x accept", "a y accept", "b x reject", "b y reject", "c x reject"
    data = load("a.jsonl", judged(*rows))
    assert [doc.cats for doc in data.docs] == [
        {"x": 1, "y": 1},
        {"x": 0, "y": 0},
        {"x": 0},
    ]


@pytest.mark.parametrize("others", [{}, {"label": "Choose"}])
def test_accepted_choices_are_the_labels(load, others):
    rows = [("a", ["x"], "accept"), ("b", ["y"], "accept"), ("c", ["z"], "reject")]
    keys = "text", "accept", "answer"
    content = jsonl(*(dict(zip(keys, row, strict=True)) | others for row in rows))
    assert load("a.jsonl", content).applying == ["x", "y"]


def test_other_answers_are_no_verdicts(load):
    assert len(load("a.jsonl", judged("a x Paris", "b y reject")).docs) == 2
    data = load("a.csv", "text,answer\na,accept\nb,reject\nc,ignore\n")
    assert data.applying == ["accept", "reject"]
    with pytest.raises(ValueError, match=r"line 3: .* found 'rejct'"):
        load("a.jsonl", judged("a x accept", "b y accept", "c y rejct"))


@pytest.mark.parametrize(
    ("known", "cells", "applying"),
    [
        (["1", "2"], ["1.0", "2.00", "1"], ["1", "2", "1"]),
        (["1.0", "-2.0"], ["1", "-2"], ["1.0", "-2.0"]),
        (["1", "1.0"], ["1.0", "1"], ["1.0", "1"]),
        (["1", "1.1"], ["01", "1.10"], ["01", "1.10"]),
    ],
)
def test_whole_numbers_match_the_models(load, known, cells, applying):
    assert load("a.csv", table(*cells), known_labels=known).applying == applying
    assert load("a.csv", table(*cells), spellings=known).applying == applying


def test_files_may_write_a_number_differently(tmp_path, english):
    (tmp_path / "a.csv").write_text(table(1, 2, 1, 2))
    (tmp_path / "b.csv").write_text(table(1.0, 2.0))
    assert read_dataset(tmp_path, english, report=print).labels == ["1", "2"]


LEVELS = "text,top,sub\na,web,bug\nb,shop,bill\nc,shop,\nd,,\n"
BOTH = {"label_columns": ("top", "sub")}


def test_two_columns_of_names_make_one_label(load):
    data = load("a.csv", LEVELS, BOTH)
    assert (data.task, data.applying) == ("textcat", ["web/bug", "shop/bill", "shop"])
    later = load("b.csv", "sub,text,top\nbug,a,Web\n", **like(data))
    assert later.applying == ["web/bug"]


def test_two_columns_of_names_in_multi_label_data(load):
    data = load("a.csv", LEVELS, BOTH, task="multilabel")
    assert data.applying == ["bug+web", "bill+shop", "shop", ""]
    assert load("b.csv", LEVELS, **like(data)).applying == data.applying


def test_every_group_of_lookalikes_is_named(load):
    groups = [(f"card {i}x", f"card_{i}x") for i in range(30)]
    groups += [("Top-up", "topup"), ("cafe", "café"), ("refund", "refunds")]
    apart = ["1-2", "12", "C", "C++", "-1", "1"]
    said = load("a.csv", table(*[*sum(groups, ()), *apart] * 2)).said
    assert all(f"{a!r}, {b!r} are read as different" in said for a, b in groups)
    assert said.count("are read as different") == len(groups)


def test_placeholders_are_kept_and_asked_about(load):
    data = load("a.csv", table(*["-", "N/A", "nano"] * 2))
    assert data.labels == ["-", "N/A", "nano"]
    assert "does '-', 'N/A' mean that a row has no label?" in data.said


def test_edits_are_remembered(load):
    edits = {"rename_labels": {"a_b": "a b"}, "drop_labels": "n/a"}
    data = load("a.csv", table("a_b", "a b", "N/A", "c"), edits)
    assert data.applying == ["a b", "a b", "c"]
    later = load("b.csv", table("A_B", "N/A"), {"drop_labels": "c"}, **like(data))
    assert later.applying == ["a b"]
    assert "Warning: there is no label 'c' to rename or drop" in later.said
    further = load("b.csv", table("a_b"), {"rename_labels": {"a b": "d"}}, **like(data))
    assert further.applying == ["d"]


def test_edits_of_lists(load):
    edits = {"rename_labels": {"y": "x"}, "drop_labels": ["-"]}
    data = load("a.csv", table(["x", "y"], ["-"], ["z"]), edits)
    assert (data.task, data.applying) == ("textcat", ["x", "z"])
    data = load("a.csv", table(["x", "z"], ["-"], ["y", "-"]), edits)
    assert (data.task, data.applying) == ("multilabel", ["x+z", "", "x"])
    later = load("b.csv", table(["x", "z"]), {"drop_labels": ["z"]}, **like(data))
    assert later.docs[0].cats == {"x": 1}


def test_edits_of_tags_and_phrases(read, english):
    edits = {"rename_labels": {"NNS": "NN"}, "drop_labels": "X"}
    doc = read("a.ptb", "(S (NNS dogs) (VBD ran) (X um))", **edits).docs[0]
    assert [token.tag_ for token in doc] == ["NN", "VBD", ""]
    path = read("a.ptb", "(4 (2 a) (4 treat))", rename_labels={"4": "good"}).path
    [doc] = DocBin().from_disk(path).get_docs(english.vocab)
    [spans] = doc.spans.values()
    assert sorted(span.label_ for span in spans) == ["2", "good", "good"]


@pytest.mark.parametrize(
    ("edits", "cause"),
    [
        ({"drop_labels": ["z"]}, "no label 'z' to rename or drop among 'x', 'y'"),
        ({"rename_labels": {"x": "y", "y": "x"}}, "itself renamed"),
        ({"rename_labels": {"x": "y"}, "drop_labels": ["x"]}, "twice"),
    ],
)
def test_wrong_edits_are_refused(load, edits, cause):
    with pytest.raises(ValueError, match=cause):
        load("a.csv", table("x", "y"), edits)
