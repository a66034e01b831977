"""What is known about a row's labels survives the corpus that is saved."""

from pathlib import Path

import spacy

from spacy_neuralcls.components.gold import label_source, label_value, set_label_source
from spacy_neuralcls.data.dataset import read_dataset
from spacy_neuralcls.messages import silent
from spacy_neuralcls.models.corpus import corpus_files, read_corpus
from spacy_neuralcls.models.pipeline import PipelineModel

SAVED = Path(__file__).parents[1] / "saved" / "folders_v1"


def saved_again(nlp, data, folder):
    pipe = nlp.add_pipe("textcat_multilabel")
    for label in data.labels:
        pipe.add_label(label)
    nlp.initialize()
    path = folder / "train.spacy"
    path.write_bytes(corpus_files({"train": data}, None)[path.name])
    nlp.config["paths"]["train"] = str(path)
    return read_corpus(PipelineModel(nlp), "train", nlp.vocab)


def test_the_source_and_unknown_labels_are_kept(tmp_path):
    nlp = spacy.blank("xx")
    rows = [("p", {"a": 1, "b": 1}), ("q", {"a": 0}), ("r", {"b": 0})]
    data = read_dataset(rows, nlp, report=silent)
    set_label_source(data.docs[1:2], "name")
    docs = saved_again(nlp, data, tmp_path)
    assert [*map(label_source, docs)] == ["person", "name", "person"]
    assert [label_value(doc, "a") for doc in docs] == [1, 0, None]


def test_a_corpus_of_many_labels_with_no_marks_lists_only_the_positives(tmp_path):
    nlp = spacy.blank("xx")
    rows = [(f"note {i}", [i, i + 1]) for i in range(201)]
    data = read_dataset(rows, nlp, report=silent)
    for doc in data.docs:
        doc.user_data.clear()
    assert label_value(saved_again(nlp, data, tmp_path)[0], "7") == 0


def test_a_stored_student_s_training_rows_are_its_teacher_s():
    nlp = spacy.load(SAVED / "distilled" / "model-best")
    for part, source in {"train": "teacher", "labelled": "person"}.items():
        assert {
            *map(label_source, read_corpus(PipelineModel(nlp), part, nlp.vocab))
        } == {source}
