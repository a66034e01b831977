import json
import random

import numpy as np
import pandas as pd
import pytest
import spacy

from spacy_neuralcls import audit
from spacy_neuralcls.curation import held_out
from spacy_neuralcls.curation.suspicion import judge_multilabel
from spacy_neuralcls.messages import silent
from tests.support.commands import neuralcls
from tests.support.topics import FILLERS, TOPICS, read_rows, topic_rows, write_rows

FLIPPED = {3: "delivery", 40: "account", 77: "billing", 101: "delivery"}


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def noisy():
    return [(text, FLIPPED.get(i, x)) for i, (text, x) in enumerate(topic_rows(150))]


@pytest.mark.parametrize("group", [1000, 80])
def test_the_flipped_rows_come_first_with_their_true_labels(group, monkeypatch):
    monkeypatch.setattr(held_out, "GROUP_TEXTS", group)
    found, truth = audit(noisy(), report=silent), topic_rows(150)
    suggested = {row.line: row.suggested for row in found.rows[:4]}
    assert suggested == {i: (truth[i][1],) for i in FLIPPED}
    assert set() < {row.line for row in found.likely_wrong} <= {*FLIPPED}
    assert len(found.rows) == 150
    assert found.label_pairs == []


def test_the_table_keeps_every_row_and_column_and_can_be_trained_on(short_runs):
    rows = [(f"=id{i}", text, label, "x") for i, (text, label) in enumerate(noisy())]
    rows.append(("last", "not yet labelled", "", "x"))
    write_rows("in.csv", rows, ("key", "text", "label", "suspicion"))
    said = neuralcls("audit", "in.csv", "--output", "out.csv")
    table = read_rows("out.csv")
    assert "have a label that is more likely wrong" in said
    assert {row["key"] for row in table[:4]} == {f"'=id{i}" for i in FLIPPED}
    assert {int(row["audit_line"]) for row in table[:4]} == {i + 2 for i in FLIPPED}
    suspicions = [float(row["audit_suspicion"]) for row in table[:-1]]
    assert suspicions == sorted(suspicions, reverse=True)
    assert (table[-1]["key"], table[-1]["audit_suspicion"]) == ("last", "")
    assert sorted(row["text"] for row in table) == sorted(row[1] for row in rows)
    assert "Found 3 label(s)" in neuralcls("train", "out.csv", "-o", "model")


@pytest.mark.parametrize("ending", ["jsonl", "parquet", "xlsx", "tsv"])
def test_files_of_several_formats_are_one_table(ending):
    rows = noisy()
    pd.DataFrame(rows[:70], columns=["text", "label"]).assign(n=7).to_parquet(
        "a.parquet"
    )
    with open("b.jsonl", "w") as file:
        for text, label in rows[70:]:
            print(json.dumps({"label": label, "who": "b", "text": text}), file=file)
    neuralcls("audit", "a.parquet", "b.jsonl", "--count", "4", "-o", f"out.{ending}")
    readers = {
        "jsonl": lambda path: pd.read_json(path, lines=True),
        "parquet": pd.read_parquet,
        "xlsx": pd.read_excel,
        "tsv": lambda path: pd.read_csv(path, sep="\t"),
    }
    table = readers[ending](f"out.{ending}").sort_values(["file", "line"])
    assert [*table["text"]] == [rows[i][0] for i in FLIPPED]
    assert [*table["line"]] == [4, 41, 8, 32]
    assert [*table["n"][:2], *table["who"][2:]] == [7, 7, "b", "b"]


def test_duplicates_are_grouped_and_a_copied_error_does_not_vouch_for_itself():
    rows, long = (
        topic_rows(90),
        "the courier left my parcel on the wrong doorstep again",
    )
    wrong = ("refund the charge on my invoice", "account")
    rows += [(long, "delivery"), (f"{long} ok", "delivery"), wrong, wrong, wrong]
    rows.append((rows[0][0].upper(), "delivery"))
    found = audit(rows, report=silent)
    groups = [(each.kind, [row.line for row in each.rows]) for each in found.duplicates]
    assert groups[0] == ("conflicting", [0, 95])
    assert ("near", [90, 91]) in groups
    assert groups[-1] == ("exact", [92, 93, 94])
    assert {row.line for row in found.likely_wrong} == {92, 93, 94, 95}


def test_one_topic_under_two_names_is_a_pair_and_the_page_keeps_text_as_text():
    rng = random.Random(0)
    rows = [
        (f"{text} <b>", rng.choice([x, "<i>bills"]) if x == "billing" else x)
        for text, x in topic_rows(240)
    ]
    said = neuralcls("audit", write_rows("in.csv", rows), "--report", "page.html")
    [pair] = audit("in.csv", report=silent).label_pairs
    assert pair[:2] == ("<i>bills", "billing")
    assert "'<i>bills' and 'billing'" in said
    with open("page.html", encoding="utf-8") as file:
        page = file.read()
    assert "&lt;i&gt;bills" in page
    assert "<b>" not in page
    assert "<i>" not in page


def test_a_missing_label_of_several_is_found():
    pairs = zip(topic_rows(60, ["billing"]), topic_rows(60, ["delivery"]), strict=True)
    both = [(f"{a[0]} {b[0]}", ["billing", "delivery"]) for a, b in pairs]
    rows = [(text, [label]) for text, label in topic_rows(120, seed=1)] + both
    rows[130] = rows[130][0], ["billing"]
    worst = audit(rows, "out.csv", report=silent).rows[0]
    assert (worst.line, worst.suggested) == (130, ("billing", "delivery"))
    assert read_rows("out.csv")[0]["suggested_label"] == "billing|delivery"


def test_a_wrong_number_is_found():
    values = {"billing": 100, "delivery": 200, "account": 300}
    rows = [(text, values[label]) for text, label in topic_rows(120)]
    rows[9] = rows[9][0], 310
    worst = audit(rows, "out.csv", task="regression", report=silent).rows[0]
    assert worst.line == 9
    assert worst.suggested[0] == pytest.approx(100, abs=30)


def test_vectors_judge_words_that_occur_once():
    nlp, rng, rows = spacy.blank("en"), np.random.default_rng(0), []
    for i in range(90):
        word = "".join(rng.choice([*"bcdfghjklmnpqrstvwxz"], 7))
        nlp.vocab.set_vector(word, np.eye(4, dtype="f")[i % 3])
        rows.append((f"{rng.choice(FILLERS)} {word}", [*TOPICS][i % 3]))
    nlp.to_disk("vectors")
    rows[30] = rows[30][0], "account"
    assert audit(rows, vectors="vectors", report=silent).rows[0].line == 30


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["few.csv"], "needs 10 distinct texts"),
        (["in.csv", "-o", "in.csv", "--force"], "would replace the input"),
        (["in.csv", "-o", "few.csv"], "already exists"),
        (["in.csv", "-o", "x.csv", "--report", "x.csv"], "different files"),
        (["in.csv", "--count", "0"], "--count must be"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    write_rows("in.csv", noisy())
    write_rows("few.csv", topic_rows(6))
    assert message in neuralcls("audit", *arguments, status=1)


def test_a_model_that_knows_nothing_calls_no_label_of_several_wrong():
    rng = np.random.default_rng(0)
    truth = np.eye(5)[rng.integers(5, size=200)]
    truth[rng.random(truth.shape) < 0.5] = np.nan
    truth = truth[~np.isnan(truth).all(axis=1)]
    verdicts = judge_multilabel(rng.normal(0.2, 0.05, truth.shape), truth)
    assert verdicts.suspicion.max() < 0.5
