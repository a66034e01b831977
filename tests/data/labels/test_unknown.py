"""A label is yes, no or unknown, and an unfinished row is not a negative."""

import json
import random

import pytest
from spacy.tokens import DocBin

from spacy_neuralcls.components.gold import label_source, label_value, set_label_source
from spacy_neuralcls.data.dataset import read_dataset
from spacy_neuralcls.data.formats.docbins import docs_to_bytes
from spacy_neuralcls.messages import silent

NAMES = ["a", "b", "c", "d"]


def jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def known(data):
    return {doc.text: doc.cats for doc in data.docs}


def docs_with(english, answers):
    docs = [english.make_doc(text) for text in answers]
    for doc in docs:
        doc.cats = answers[doc.text]
    return docs


def choice(text, cats):
    options = [{"id": name, "text": name.upper()} for name in cats]
    accept = [name for name in cats if cats[name]]
    return {"text": text, "options": options, "accept": accept, "answer": "accept"}


@pytest.mark.parametrize("asked", [1, 2, 3])
def test_every_notation_leaves_unasked_labels_unknown(load, english, asked):
    rng = random.Random(asked)
    truth = {
        f"note {i}": {
            name: int(rng.random() < 0.4) for name in rng.sample(NAMES, asked)
        }
        for i in range(60)
    }
    singles = [(text, name, x) for text in truth for name, x in truth[text].items()]
    verdicts = (
        {"text": text, "label": name, "answer": "accept" if x else "reject"}
        for text, name, x in singles
    )
    columns = (
        ",".join([text, *(str(cats.get(name, "")) for name in NAMES)])
        for text, cats in truth.items()
    )
    with_none = {text: dict.fromkeys(NAMES) | cats for text, cats in truth.items()}
    files = {
        "objects.jsonl": jsonl({"text": t, "cats": cats} for t, cats in truth.items()),
        "verdicts.jsonl": jsonl(verdicts),
        "choices.jsonl": jsonl(choice(text, cats) for text, cats in truth.items()),
        "passes.jsonl": jsonl(choice(text, {name: x}) for text, name, x in singles),
        "columns.csv": "\n".join(["text,a,b,c,d", *columns, "not done,,,,"]),
        "missing.spacy": docs_to_bytes(docs_with(english, truth | {"not done": {}})),
        "none.spacy": docs_to_bytes(docs_with(english, with_none)),
    }
    for name, content in files.items():
        data = load(name, content)
        assert (data.task, len(data.docs), known(data)) == ("multilabel", 60, truth), (
            name
        )


def test_files_that_list_only_the_positives_mean_no_by_the_rest(load, english):
    positives = {"p": {"a": 1, "b": 1}, "q": {"b": 1}, "r": {}}
    files = {
        "a.jsonl": jsonl({"text": t, "cats": cats} for t, cats in positives.items()),
        "a.csv": "text,a,b\np,x,x\nq,,x\nr,,\n",
        "b.csv": "text,label\np,a|b\nq,b\nr,\ns,a",
        "a.spacy": docs_to_bytes(docs_with(english, positives)),
    }
    for name, content in files.items():
        cats = [doc.cats for doc in load(name, content).docs[:3]]
        assert cats == [{"a": 1, "b": 1}, {"a": 0, "b": 1}, {"a": 0, "b": 0}], name


def test_where_no_row_has_two_labels_empty_rows_are_unlabelled(load):
    labels = {"p": ["a"], "q": [], "r": ["b"], "s": []}
    flags = {text: {x: x in own for x in "ab"} for text, own in labels.items()}
    for content in (
        jsonl({"text": text, "label": own} for text, own in labels.items()),
        jsonl(choice(text, cats) for text, cats in flags.items()),
    ):
        data = load("a.jsonl", content)
        assert (data.task, data.lines) == ("textcat", [1, 3])
        assert "Skipped 2 row(s) with no label: line 2, 4." in data.said
        assert len(load("a.jsonl", None, task="multilabel").docs) == 4


@pytest.mark.parametrize(
    "content",
    ["text,label\np,\np,a|b\nq,a\nq,[]\nr,b\n", "text,a,b\np,0,0\np,1,1\nq,1,0\nr,0,1"],
)
def test_an_empty_row_does_not_contradict_a_labelled_copy(load, content):
    data = load("a.csv", content)
    assert data.applying == ["a+b", "a", "b"]
    assert "different labels" not in data.said


def test_empty_rows_of_a_table_from_select_are_not_done_yet(load):
    rows = "p,a|b,a,0.5\nq,,a,0.4\nr,[],b,0.3\ns,a,b,0.2\nt,b,b,0.1\n"
    data = load("a.csv", "text,label,suggested_label,uncertainty\n" + rows)
    assert (data.lines, data.applying) == ([2, 4, 5, 6], ["a+b", "", "a", "b"])


def test_two_passes_of_choices_are_joined_and_two_annotators_are_not(load):
    def rows(*passes):
        return jsonl(
            {"text": f"note {i}", "accept": [name], "answer": "accept"}
            for names in passes
            for i, name in enumerate(names)
        )

    assert load("a.jsonl", rows("abab", "ccdd")).applying == [
        "a+c",
        "b+c",
        "a+d",
        "b+d",
    ]
    assert load("a.jsonl", rows("abab", "abaa")).task == "textcat"


def test_a_row_for_each_label_of_a_text_is_joined(load):
    data = load("a.csv", "text,label\np,a\np,b\nq,a\n", task="multilabel")
    assert known(data) == {"p": {"a": 1, "b": 1}, "q": {"a": 1, "b": 0}}


def test_many_labels_and_the_source_survive_a_spacy_file(load, english):
    rows = [{"text": f"note {i}", "label": [i, i + 1]} for i in range(201)]
    docs = load("a.jsonl", jsonl(rows)).docs
    assert (docs[0].cats, label_value(docs[0], "7")) == ({"0": 1, "1": 1}, 0)
    set_label_source(docs[:1], "teacher")
    docs += docs_with(english, {"partly known": {"0": 0}})
    saved = DocBin().from_bytes(docs_to_bytes(docs)).get_docs(english.vocab)
    for data in (
        load("a.spacy", docs_to_bytes(docs)),
        read_dataset(saved, english, report=silent),
    ):
        first, second, *_, last = data.docs
        assert (label_source(first), label_source(second)) == ("teacher", "person")
        assert [label_value(doc, "7") for doc in (first, last)] == [0, None]


def test_rows_of_known_labels_are_not_taken_for_ids(load):
    names = [f"kind {i}" for i in range(12)]
    content = jsonl({"text": f"about {name}", "label": name} for name in names)
    assert "Warning" not in load("a.jsonl", content, spellings=names).said
