import random
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import spacy

import spacy_neuralcls
from spacy_neuralcls import select
from spacy_neuralcls.curation.candidates import Shortlist, pick_unlike
from spacy_neuralcls.messages import silent
from tests.support.commands import neuralcls
from tests.support.topics import read_rows, topic_rows, write_rows

UNSURE = ["zebra quilt", "invoice parcel", "xylophone oxygen", "courier login"]


def sure(count=60):
    return [text for text, _ in topic_rows(count, seed=5)]


@pytest.mark.parametrize("seed", range(5))
def test_the_shortlist_equals_sorting_everything(seed):
    rng, kept = random.Random(seed), Shortlist(10)
    worth = {str(key): rng.random() for key in range(50)}
    stream = rng.choices([*worth], k=200)
    for key in stream:
        kept.add(worth[key], key, key)
    expected = sorted({*stream}, key=worth.get, reverse=True)[:10]
    assert [item for _, item in kept.ranked()] == expected


def test_one_text_of_each_cluster_is_picked_before_a_second():
    stems = ["where is my parcel now", "cannot reset the password", "charged two times"]
    texts = [f"{stem} {end}" for stem in stems for end in "abcde"]
    worth = np.repeat([1.0, 0.8, 0.7], 5)
    assert sorted(i // 5 for i in pick_unlike(texts, worth, 3)) == [0, 1, 2]
    assert sorted(pick_unlike(texts, worth, 99)) == [*range(15)]


@pytest.mark.parametrize("form", ["model", "model/model.ncls", "loaded", "pipeline"])
def test_unsure_texts_are_picked_once_each(form, provide):
    provide("model")
    models = {
        "loaded": lambda: spacy_neuralcls.load("model"),
        "pipeline": lambda: spacy.load("model/model-best"),
    }
    pool = [*sure(), *UNSURE, "", "\u200b", "ZEBRA  quilt", "zebra quilt"]
    picked = select(models.get(form, lambda: form)(), pool, count=4, report=silent)
    assert sorted(each.text for each in picked) == sorted(UNSURE)
    assert all(pool[each.line] == each.text for each in picked)


@pytest.mark.parametrize("name", ["model", "none", "multi", "numbers"])
def test_no_text_of_training_or_of_exclude_is_picked(name, provide):
    own = topic_rows(120, ["billing", "delivery", "account", "chat"])
    trained_on = [
        text.upper() for text, _ in (own if name == "none" else topic_rows(90))
    ]
    said = []
    picked = select(
        provide(name),
        (text for text in trained_on + UNSURE),
        "out.csv",
        exclude=UNSURE[:1],
        report=said.append,
    )
    assert sorted(each.text for each in picked) == sorted(UNSURE[1:])
    assert "Picked 3 of the pool's" in said[0]
    assert [row["label"] for row in read_rows("out.csv")] == [""] * 3


def test_a_file_without_its_corpus_says_what_it_cannot_know(provide):
    shutil.copy(Path(provide("model"), "model.ncls"), "alone.ncls")
    said = []
    texts = [text for text, _ in topic_rows(90)]
    picked = select("alone.ncls", texts + UNSURE, report=said.append)
    assert "corpus folder is not at hand" in said[0]
    assert {*texts} & {each.text for each in picked}


@pytest.mark.parametrize("ending", ["csv", "xlsx", "jsonl", "parquet"])
def test_the_table_once_filled_in_continues_the_model(ending, provide):
    rows = [(i, "=1+1", text) for i, text in enumerate(sure() + UNSURE)]
    Path("pool").mkdir()
    write_rows("pool/a.csv", rows[:62], ("ticket", "note", "said"))
    write_rows("pool/b.csv", rows[62:], ("ticket", "memo", "said"))
    flags = ["--text-column", "said", "--count", "4", "-o", f"next.{ending}"]
    neuralcls("select", provide("model"), "pool", *flags)
    read, write, settings = {
        "csv": (pd.read_csv, "to_csv", {}),
        "xlsx": (pd.read_excel, "to_excel", {}),
        "jsonl": (pd.read_json, "to_json", {"lines": True, "orient": "records"}),
        "parquet": (pd.read_parquet, "to_parquet", {}),
    }[ending]
    table = read(f"next.{ending}", **settings)
    assert sorted(map(int, table["ticket"])) == [60, 61, 62, 63]
    assert {"note", "memo", "suggested_label", "uncertainty"} < {*table.columns}
    table["label"] = ["billing", "delivery", "account", None]
    getattr(table, write)(f"next.{ending}", index=False, **settings)
    said = neuralcls("train", f"next.{ending}", "--from", "model", "-o", "again")
    assert "Skipped 1 row(s) with no label" in said
    assert "Using 90 of the earlier model's rows" in said


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["old.csv", "-o", "x.csv"], "no text that is not labelled already"),
        (["old.csv", "-o", "old.csv", "--force"], "would replace the input"),
        (["old.csv", "-o", "x.csv", "--count", "0"], "--count must be"),
        (["old.csv", "-o", "x.csv", "--count", "999999"], "at most 100,000"),
        (["old.csv", "-o", "x.doc"], "its name must end in"),
    ],
)
def test_bad_input_is_refused(arguments, message, provide):
    write_rows("old.csv", topic_rows(90))
    assert message in neuralcls("select", provide("model"), *arguments, status=1)
    assert not Path("x.csv").exists()


def test_after_training_with_no_header_the_table_has_named_columns(short_runs):
    rows = pd.DataFrame(topic_rows(90))
    rows.to_csv("rows.csv", header=False, index=False)
    flags = "--no-header", "--text-column", "1"
    neuralcls("train", "rows.csv", *flags, "--arch", "mlp", "-o", "model")
    pd.DataFrame({"text": UNSURE}).to_csv("pool.csv", header=False, index=False)
    neuralcls("select", "model", "pool.csv", "--no-header", "-o", "next.csv")
    table = pd.read_csv("next.csv")
    assert sorted(table["text"]) == sorted(UNSURE)
    assert table["label"].isna().all()


def test_a_models_guesses_are_not_left_in_the_column_for_labels(provide):
    write_rows("pool.csv", [(text,) for text in sure(10)], ("text",))
    neuralcls("predict", provide("model"), "pool.csv", "--output=routed.csv")
    neuralcls("select", "model", "routed.csv", "--count=3", "--output=next.csv")
    rows = read_rows("next.csv")
    assert [(x["label"], bool(x["predicted_label"])) for x in rows] == 3 * [("", True)]
