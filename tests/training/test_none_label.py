"""Rows that belong to no class, from the file to the answers."""

import json

import numpy as np
import pytest
import spacy

import spacy_neuralcls
from spacy_neuralcls import distill, evaluate, select, train
from spacy_neuralcls.messages import silent
from spacy_neuralcls.workflows.explain import explain
from tests.support.commands import neuralcls
from tests.support.topics import topic_rows, write_rows

EVERY = ["account", "billing", "chat", "delivery"]
SHOWN = ("account", "billing", "delivery")
ROWS, TEST = topic_rows(160, EVERY), topic_rows(40, EVERY, seed=3)
TEXTS = [text for text, _ in TEST]
ANSWERS = [() if label == "chat" else (label,) for _, label in TEST]
QUIET = {"progress": False, "report": silent}


def answers(model):
    return [each.labels for each in spacy_neuralcls.load(model).predict(TEXTS)]


@pytest.mark.parametrize("task", ["textcat", "multilabel"])
@pytest.mark.parametrize("split", ["short_runs", "folds"])
def test_they_get_no_answer_and_the_label_is_nowhere_shown(task, split, request):
    request.getfixturevalue(split)
    flags = "--none-label", "CHAT", "--task", task, "-o", "model"
    assert "it caught" in neuralcls("train", write_rows("rows.csv", ROWS), *flags)
    model, nlp = spacy_neuralcls.load("model"), spacy.load("model/model-best")
    pipe, docs = nlp.get_pipe("neural_textcat"), [*nlp.pipe(TEXTS)]
    assert model.labels == pipe.labels == (*docs[0].cats,) == SHOWN
    assert answers("model") == [pipe.decide(doc).labels for doc in docs] == ANSWERS
    cats = [[*doc.cats.values()] for doc in docs]
    np.testing.assert_allclose(model.scores(TEXTS), cats, atol=1e-3)
    for form in (model, nlp):
        assert explain(form, "why was this parcel").strongest(1)[0][0] == "parcel"
    write_rows("test.csv", TEST)
    neuralcls("evaluate", "model", "test.csv", "--json", "s.json", "--report", "r.html")
    with open("s.json") as file:
        scores = json.load(file)
    assert (scores["cats_accuracy"], scores["unseen_labels"]) == (1, [])
    assert scores["cats_none_texts"] == scores["cats_none_caught"] == 10


def test_evaluate_counts_an_answer_for_them_as_wrong(short_runs):
    train(topic_rows(90), "plain", **QUIET)
    said = []
    found = evaluate("plain", TEST, none_label="chat", report=said.append)
    assert (found.headline.value, found.scores["cats_answered_p"]) == (0.75, 0.75)
    assert "Of the 10 text(s) that belong to no class, it caught 0" in "\n".join(said)
    with pytest.raises(ValueError, match="The model answers with 'billing'"):
        evaluate("plain", TEST, none_label="billing")


def test_it_has_no_score_in_a_file_without_such_rows(short_runs):
    train(ROWS, "model", none_label="chat", **QUIET)
    rows = [(text, label.replace("chat", "billing")) for text, label in TEST]
    scores = evaluate("model", rows, report=silent).scores
    assert scores["cats_accuracy"] == 0.75
    assert scores["cats_f_per_type"]["chat"]["f"] is None
    [picked] = select("model", [TEXTS[ANSWERS.index(())]], **QUIET)
    assert picked.suggested == ("chat",)


def test_naming_it_settles_the_doubt_about_a_placeholder(short_runs):
    train(topic_rows(90), "first", **QUIET)
    rows, said = [(text, "none") for text, _ in topic_rows(30, ["chat"])], []
    train(rows, start_from="first", none_label="none", report=said.append)
    assert "mean that a row has no label" not in "".join(said)


def test_precision_alone_refuses_texts_that_are_off_topic(short_runs):
    train(topic_rows(300), "model", precision=0.95, **QUIET)
    found = evaluate("model", TEST, none_label="chat", report=silent).scores
    assert found["cats_none_caught"] == 10
    assert found["cats_coverage"] > 0.6


def test_it_carries_over_and_can_begin_with_a_later_file(short_runs):
    train(topic_rows(90), "first", **QUIET)
    chat = topic_rows(30, ["chat"])
    train(chat, "second", start_from="first", none_label="chat", **QUIET)
    train(topic_rows(12, seed=9), "third", start_from="second", **QUIET)
    assert answers("second") == answers("third") == ANSWERS
    renamed = [(text, label.replace("chat", "junk")) for text, label in TEST]
    found = evaluate("third", renamed, none_label="junk", report=silent)
    assert found.headline.value == 1
    with pytest.raises(ValueError, match="To merge the two"):
        train(renamed, start_from="third", none_label="junk", **QUIET)


def test_rows_that_only_dev_has_set_the_threshold(short_runs):
    dev = topic_rows(80, EVERY, seed=1)
    train(topic_rows(120), "model", dev=dev, none_label="chat", precision=0.99, **QUIET)
    assert evaluate("model", TEST, report=silent).scores["cats_none_caught"] >= 9


def test_one_label_is_enough_beside_it(short_runs):
    train(topic_rows(80, ["billing", "chat"]), "model", none_label="chat", **QUIET)
    found = spacy_neuralcls.load("model").predict(
        ["my invoice refund", "football music"]
    )
    assert [each.labels for each in found] == [("billing",), ()]


def test_a_student_has_it_too(folds, tiny_encoder):
    settings = {"teacher": tiny_encoder, "augment": 20, "test": TEST}
    result = distill(ROWS, "model", none_label="chat", **settings, **QUIET)
    assert spacy_neuralcls.load("model").labels == SHOWN
    assert [each.test.value > 0.9 for each in result.standings] == [True] * 3


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["other"], "no row has that label"),
        ([" "], "needs a name"),
        (["${x}"], "cannot hold"),
        (["chat", "--arch", "perceptron"], "does not apply to the perceptron"),
    ],
)
def test_bad_input_is_refused(flags, message, short_runs):
    command = "train", write_rows("rows.csv", ROWS), "-o", "model", "--none-label"
    assert message in neuralcls(*command, *flags, status=1)


def test_with_rows_of_no_label_a_text_needs_evidence_for_one(folds):
    rows = [(text, [] if label == "chat" else [label]) for text, label in ROWS]
    train(rows, "model", task="multilabel", **QUIET)
    found = spacy_neuralcls.load("model").predict(
        ["Hello!", "zzz", "12", "my parcel van"]
    )
    assert [each.labels for each in found] == [(), (), (), ("delivery",)]
