from pathlib import Path

import numpy as np
import pytest

from spacy_neuralcls.models.engine import EngineModel
from tests.models.batch.files import model, records, run
from tests.runtime import random_models
from tests.support import pipelines

pytestmark = pytest.mark.usefixtures("small_chunks_in_empty_folder")


def neural(cats=None, **config):
    nlp = pipelines.blank("MLP")
    network = pipelines.network("Classifier", "MLP")
    nlp.add_pipe("neural_textcat", config={"model": network, "ngrams": False, **config})
    data = pipelines.examples(nlp)
    for i, example in enumerate(data if cats else ()):
        example.reference.cats = {cats: float(i)}
    nlp.initialize(lambda: data)
    return nlp


def test_several_labels_and_tags():
    nlp = model("textcat_multilabel")
    none, _, two = pipelines.gold_docs(nlp.vocab, 3, multi_label=True)
    rows = run("a.txt", f"{two.text}\n{none.text}\n", "out.jsonl", nlp)
    applying = {label for label, value in two.cats.items() if value}
    assert [set(row["label"]) for row in rows] == [applying, set()]
    assert run("a.txt", None, nlp=nlp)[1][1] == "|".join(rows[0]["label"])
    assert run("a.txt", "my  parcel\n", nlp=model("tagger")) == [
        ["text", "tokens", "tags"],
        ["my  parcel", "my parcel", "other delivery"],
    ]


def test_abstaining_keeps_the_confidence():
    nlp = neural(thresholds=dict.fromkeys(pipelines.CUES.values(), 0.99))
    [row] = run("a.txt", "parcel\n", "out.jsonl", nlp)
    assert row["label"] is None
    assert 0.3 < row["confidence"] < 0.99
    assert "The model was too unsure to label 1 row(s)." in run.said


@pytest.mark.parametrize("format", ["csv", "tsv", "jsonl", "xlsx", "parquet"])
def test_the_likeliest_labels_and_every_probability(format):
    texts = ["help please", "", "\u200b", "parcel invoice"]
    options = {"top_k": 2, "probabilities": True}
    rows = records(run("a.txt", "\n".join(texts), f"out.{format}", **options))
    for row, text in zip(rows, texts, strict=True):
        cats = model()(text).cats
        first, second, _ = sorted(cats, key=cats.get, reverse=True)
        expected = {
            "top_1_label": first,
            "top_1_probability": cats[first],
            "top_2_label": second,
            "top_2_probability": cats[second],
            **{f"probability_{label}": p for label, p in cats.items()},
        }
        assert list(row) == ["text", "label", "confidence", *expected]
        if text in texts[1:3]:
            assert {row[name] for name in expected} == {None}
            continue
        found = {n: row[n] if "label" in n else float(row[n]) for n in expected}
        assert found == pytest.approx(expected, abs=1e-4)
        assert (row["label"], row["confidence"]) == (first, row["top_1_probability"])


@pytest.mark.parametrize("task", ["textcat", "multilabel"])
def test_a_threshold_replaces_the_models_but_hides_no_top_label(task):
    loaded = EngineModel(random_models.contents(4, task))
    loaded.thresholds = dict.fromkeys(loaded.labels, 1.0)
    texts = [f"{word} parcel {word}s" for word in pipelines.FILLERS]
    scores = loaded.scores(texts)
    threshold = np.median(scores.max(axis=1))
    options = {"threshold": threshold, "top_k": 99}
    rows = run("a.txt", "\n".join(texts), "out.jsonl", loaded, **options)
    for row, own in zip(rows, scores.tolist(), strict=True):
        ranked = sorted(zip(own, loaded.labels, strict=True), reverse=True)
        reached = [label for p, label in ranked if p >= threshold]
        exclusive = reached[0] if reached else None
        assert row["label"] == (exclusive if task == "textcat" else reached)
        assert [row[n] for n in row if "_label" in n] == [x for _, x in ranked]
    assert {bool(row["label"]) for row in rows} == {False, True}


@pytest.mark.parametrize("own", ["Top_1_label", "probability_billing"])
def test_no_added_column_takes_the_name_of_the_users(own):
    options = {"top_k": 1, "probabilities": True}
    [row] = run("a.csv", f"text,{own}\nparcel,mine\n", "out.jsonl", **options)
    assert row[own] == "mine"
    assert [name.startswith("predicted_") for name in row] == [False] * 2 + [True] * 7
    assert f"The input has '{own.lower()}' already" in run.said[1]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("top_k", [0, -1, 1.5, True, "2"]),
        ("threshold", [-0.1, 1.01, float("nan"), float("inf"), True, "0.5"]),
    ],
)
def test_bad_values_are_refused_before_the_model_loads(name, values):
    for value in values:
        with pytest.raises(ValueError, match=f"`{name}` must be"):
            run("a.txt", "parcel\n", nlp="no such model", **{name: value})


@pytest.mark.parametrize(
    "options", [{"top_k": 1}, {"probabilities": True}, {"threshold": 0}]
)
def test_only_a_classifier_has_probabilities(options):
    regressor = EngineModel(random_models.contents(0, "regression"))
    for other, cause in [(regressor, "predicts numbers"), (model("tagger"), "tagger")]:
        with pytest.raises(ValueError, match=f"`{next(iter(options))}` .*{cause}"):
            run("a.txt", "parcel\n", nlp=other, **options)
    assert not Path("out.csv").exists()


def test_regression_gives_the_number():
    nlp = neural("stars", task="regression")
    number = pytest.approx(nlp("parcel").cats["stars"], rel=1e-5)
    rows = run("a.txt", "parcel\n", "out.jsonl", nlp)
    assert rows == [{"text": "parcel", "label": number}]
