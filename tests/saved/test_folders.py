"""Whole folders that release 48ae6e1 wrote: they open, and work goes on from them."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import spacy
import srsly
from spacy.tokens import DocBin

import spacy_neuralcls
from spacy_neuralcls.distillation.teachers.teacher import TransformerTeacher
from spacy_neuralcls.workflows.distill import distill
from spacy_neuralcls.workflows.export import export
from spacy_neuralcls.workflows.train import train
from tests.saved.record_folders import MODELS, rows
from tests.support.pipelines import CUES

FOLDER = Path(__file__).parent / "folders_v1"
SCORES = srsly.read_json(FOLDER / "scores.json")
TEXTS = SCORES["texts"]
TEACHER = FOLDER / "distilled" / "stages" / "teacher"
QUIET = {"progress": False, "report": lambda line: None}


def table(cats):
    return [[row[label] for label in sorted(row)] for row in cats]


def likeliest(nlp, texts):
    return [max(doc.cats, key=doc.cats.get) for doc in nlp.pipe(texts)]


def corpus_texts(path):
    docs = DocBin().from_disk(path).get_docs(spacy.blank("xx").vocab)
    return {doc.text for doc in docs}


@pytest.mark.parametrize("name", MODELS)
def test_the_pipeline_its_file_and_a_new_export_give_the_saved_scores(name, tmp_path):
    expected = table(SCORES[name])
    nlp = spacy.load(FOLDER / name / "model-best")
    actual = table(doc.cats for doc in nlp.pipe(TEXTS))
    np.testing.assert_allclose(actual, expected, atol=1e-4)
    for path in (FOLDER / name / "model.ncls", export(nlp, tmp_path / "new.ncls")):
        actual = spacy_neuralcls.load(path).scores(TEXTS)
        np.testing.assert_allclose(actual, expected, atol=1e-4)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.usefixtures("folds")
def test_training_continues_with_the_earlier_rows_and_a_new_label(name, tmp_path):
    earlier = shutil.copytree(FOLDER / name, tmp_path / "earlier")
    new = rows(20, 4, {"refund": "returns", "parcel": "delivery"})
    dev = rows(12, 5, CUES | {"refund": "returns"})
    result = train(new, tmp_path / "next", dev=dev, start_from=earlier, **QUIET)
    learned = corpus_texts(tmp_path / "next" / "corpus" / "train.spacy")
    # Every model was trained on these rows.
    assert {text for text, _ in rows(30, 0) + new} <= learned
    texts = ["help my invoice", "help my password", "help my refund"]
    assert likeliest(result.nlp, texts) == ["billing", "account", "returns"]


def test_a_converted_corpus_and_a_model_s_own_corpus_train_a_model(folds):
    corpus = FOLDER / "with_dev" / "corpus" / "train.spacy"
    result = train(corpus, dev=FOLDER / "converted.spacy", **QUIET)
    assert likeliest(result.nlp, [f"my {cue}" for cue in CUES]) == [*CUES.values()]


def test_the_teacher_gives_the_logits_that_it_was_saved_with():
    logits = TransformerTeacher.from_disk(TEACHER).logits(TEXTS, fast=False)
    np.testing.assert_allclose(logits, SCORES["teacher"], atol=1e-3)


def test_the_teacher_teaches_a_new_student(folds):
    result = distill(rows(15, 6), dev=rows(12, 7), teacher=TEACHER, augment=12, **QUIET)
    assert likeliest(result.nlp, [f"my {cue}" for cue in CUES]) == [*CUES.values()]


def test_an_estimators_record_gives_back_its_parameters_and_classes(tmp_path):
    folder = shutil.copytree(FOLDER / "with_folds" / "model-best", tmp_path / "saved")
    meta = srsly.read_json(folder / "meta.json")
    record = FOLDER.with_name("estimator_v1") / "record.json"
    meta["neuralcls"]["estimator"] = record.read_text("utf-8")
    srsly.write_json(folder / "meta.json", meta)
    model = spacy_neuralcls.TextClassifier.load(folder)
    assert (model.dropout, model.inner_folds) == (0.35, False)
    assert model.predict([f"my {cue}" for cue in CUES]).tolist() == [*CUES.values()]
