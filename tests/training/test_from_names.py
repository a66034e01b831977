"""Models from their labels' names, and the loop that starts with one."""

import json
from pathlib import Path

import pytest

from spacy_neuralcls import distill, load, train
from spacy_neuralcls.components.gold import label_source
from spacy_neuralcls.messages import silent
from spacy_neuralcls.training.names import rows as name_rows
from spacy_neuralcls.training.names.brief import Brief
from spacy_neuralcls.training.options import TrainingOptions
from spacy_neuralcls.training.plan import make_plan
from tests.support.commands import neuralcls
from tests.support.topics import read_rows, topic_rows, write_rows

NAMES = {
    "Billing / refunds": "payment",
    "ParcelDelivery": "courier",
    "account_login": "password",
}
LABELS = dict(zip(("billing", "delivery", "account"), NAMES, strict=True))
ROWS = [(text, LABELS[label]) for text, label in topic_rows(180)]
POOL, TEST = dict(ROWS[:120]), ROWS[120:]
QUIET = {"progress": False, "report": silent}

pytestmark = pytest.mark.usefixtures("folds")


@pytest.fixture(autouse=True)
def _few_made_up_texts(monkeypatch):
    monkeypatch.setattr(name_rows, "MADE_UP_LABEL_TEXTS", 20)


def accuracy(model, rows=TEST):
    model = load(model)
    best = model.scores([text for text, _ in rows]).argmax(axis=1)
    right = [model.labels[i] == label for i, (_, label) in zip(best, rows, strict=True)]
    return sum(right) / len(rows)


def test_the_loop_from_names():
    write_rows("names.csv", NAMES.items(), header=("label", "description"))
    Path("inbox.txt").write_text("\n".join(POOL))
    start = "train", "--labels", "names.csv", "--unlabelled", "inbox.txt", "-o", "v0"
    assert "people labelled" in neuralcls(*start, "--precision", "0.9", status=1)
    assert "accuracy is unmeasured" in neuralcls(*start)
    history = load("v0/model.ncls").history
    assert (history["unmeasured"], history["rows"]) == (True, 0)
    assert "dev_score" not in history
    assert json.loads(Path("v0/model-best/meta.json").read_text())["performance"] == {}
    assert accuracy("v0/model.ncls") > 0.85
    labelled = set()
    for old, new in (("v0", "v1"), ("v1", "v2")):
        neuralcls("select", old, "inbox.txt", "--count", "12", "-o", f"{new}.csv")
        picked = {row["text"] for row in read_rows(f"{new}.csv")}
        assert len(picked - labelled) == 12
        labelled |= picked
        write_rows(f"{new}.csv", [(text, POOL[text]) for text in sorted(picked)])
        neuralcls("train", f"{new}.csv", "--from", old, "-o", new)
        history = load(new).history
        assert history["rows"] == history["dev_rows"] == len(labelled)
        assert "unmeasured" not in history
    brief = json.loads(Path("v2/corpus/names.json").read_text())
    assert (brief["names"], set(brief["texts"])) == (NAMES, set(POOL))
    assert accuracy("v2") > 0.85
    write_rows("test.csv", TEST)
    assert "unmeasured" in neuralcls("evaluate", "v0", "test.csv")
    neuralcls("diff", "v0", "v2", "test.csv")


def test_a_fold_learns_nothing_from_the_labels_that_it_holds_out():
    plan = make_plan(
        ROWS[:15], TrainingOptions(labels=NAMES), silent, unlabelled=[*POOL]
    )

    def learned():
        named = name_rows.add_name_rows(plan, silent)
        assert {label_source(doc) for doc in named.splits[1].docs} == {"person"}
        return [[(x.text, x.cats) for x in named.fold_data(i).docs] for i in (0, 1)]

    before = learned()
    held_out = [plan.splits[1].docs[i] for i in plan.folds[0]]
    assert {doc.text for doc in held_out}.isdisjoint(text for text, _ in before[0])
    for doc in held_out:
        doc.cats = {"ParcelDelivery": 1.0}
    after = learned()
    assert after[0] == before[0]
    assert after[1] != before[1]


def test_a_name_finds_a_label_that_has_no_rows():
    rows = [row for row in topic_rows(36) if row[1] != "account"]
    nlp = train(rows, labels={"Billing": "", "account": "password, login"}, **QUIET).nlp
    assert load(nlp).labels == ("Billing", "account", "delivery")
    assert accuracy(nlp, topic_rows(20, ["account"], seed=1)) > 0.6


def test_labels_with_enough_rows_gain_no_more():
    plan = make_plan(ROWS, TrainingOptions(labels=NAMES), silent, unlabelled=["a van"])
    assert name_rows.add_name_rows(plan, silent) is plan


def test_without_a_base_and_with_several_labels_and_none():
    said = []
    names = NAMES | {"7": "", "Other": ""}
    settings = {"base": False, "task": "multilabel", "none_label": "other"}
    trained = train(labels=names, unlabelled=[*POOL], report=said.append, **settings)
    assert trained.evaluation is None
    assert any("knows no word of '7'" in line for line in said)
    assert "Other" not in load(trained.nlp).labels
    assert accuracy(trained.nlp) > 0.7


def test_a_teacher_hands_its_choices_to_the_next_model(tiny_encoder):
    settings = {"labels": NAMES, "unlabelled": [*POOL], "teacher": tiny_encoder}
    assert distill(output="v0", test=TEST, **settings, **QUIET).standings == []
    assert load("v0").history["unmeasured"]
    train(ROWS[:3], "v1", start_from="v0", **QUIET)
    old, new = (
        json.loads(Path(x, "corpus/names.json").read_text()) for x in ("v0", "v1")
    )
    assert set(old["hints"]) == set(POOL)
    assert new == old
    assert load("v1").history["unmeasured"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({}, "Give labelled rows"),
        ({"labels": ["billing"]}, "Two or more"),
        ({"labels": ["1", "2"]}, "Two or more"),
        ({"labels": NAMES, "task": "regression"}, "does not apply"),
        ({"labels": NAMES, "arch": "perceptron"}, "does not apply"),
        ({"source": ROWS, "unlabelled": ["a van"]}, "or use distill"),
    ],
)
def test_bad_requests_are_refused(settings, cause):
    with pytest.raises(ValueError, match=cause):
        train(**settings, **QUIET)


def test_select_with_no_model_covers_the_topics():
    rare = topic_rows(8, ["chat"]) + topic_rows(8, ["account"])
    pool = dict(topic_rows(60, ["billing"]) + rare)
    write_rows("inbox.csv", [[text] for text in pool], header=["text"])
    neuralcls("select", "inbox.csv", "--count", "12", "-o", "first.csv")
    rows = read_rows("first.csv")
    assert [*rows[0]] == ["text", "label"]
    assert {pool[row["text"]] for row in rows} == {"billing", "chat", "account"}
    assert "neither" in neuralcls("select", "v9", "inbox.csv", "-o", "x.csv", status=1)


def test_a_name_adds_a_label_to_an_earlier_model():
    train(topic_rows(24, ["billing", "delivery"]), "old", **QUIET)
    train(None, "new", start_from="old", labels={"account": "password, login"}, **QUIET)
    assert accuracy("new", topic_rows(30, seed=1)) > 0.7


def test_stored_names_open():
    brief = Brief.read(Path(__file__).parents[1] / "saved/names_v1/names.json")
    assert brief.meaning("billing") == "billing: Charges"
    assert brief.hints == dict.fromkeys(brief.texts, "delivery")
