"""Labels stay sparse from the file to the loss."""

import tracemalloc

import numpy as np
import pytest
import spacy
from spacy.tokens import Doc, DocBin

from spacy_neuralcls import evaluate, train
from spacy_neuralcls.components.textcat.labeller import Labeller
from spacy_neuralcls.components.textcat.targets import Target
from spacy_neuralcls.data import dataset
from spacy_neuralcls.messages import silent
from spacy_neuralcls.workflows.convert import convert

# With three digits, so rare a word would be private.
ROWS = [(f"w{i % 210:x} and w{i % 7}", [f"{i % 210}", f"{i % 7}"]) for i in range(630)]


def targets(cats):
    doc = Doc(spacy.blank("xx").vocab)
    return [Target(doc, each, 1.0 + i % 2) for i, each in enumerate(cats)]


def test_the_truth_takes_no_memory_for_labels_that_do_not_apply():
    labeller = Labeller("textcat")
    labeller.labels.extend(map(str, range(3000)))
    rows = targets({label: 1.0} for label in labeller.labels)
    tracemalloc.start()
    labeller.initialize(rows, "textcat", "balanced")
    values, _ = labeller.truth(rows).column(7)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert np.flatnonzero(values).tolist() == [7]
    assert peak < 3000 * 3000 / 2


def test_a_column_has_the_weights_of_its_text_and_its_class():
    labeller = Labeller("multilabel")
    labeller.labels.extend("ab")
    rows = targets([{"a": 1.0}, {"a": 1.0, "b": np.nan}, None, {"b": 1.0}])
    labeller.initialize(rows, "multilabel", {"a": 5.0})
    truth, expected = labeller.truth(rows), [[5, 1], [10, 0], [0, 0], [2, 2]]
    assert truth.dense()[1].tolist() == expected
    assert np.transpose([truth.column(i)[1] for i in range(2)]).tolist() == expected


def test_several_of_many_labels_are_learned_and_scored(short_runs):
    result = train(ROWS, "out", report=silent)
    docs = DocBin().from_disk("out/corpus/train.spacy").get_docs(result.nlp.vocab)
    assert max(len(doc.cats) for doc in docs) == 2
    found = evaluate("out", ROWS, report=silent)
    assert not np.isnan(found.results.truth).any()
    assert found.scores["cats_micro_f"] > 0.8


def test_a_corpus_for_stock_spacy_lists_every_label(tmp_path, monkeypatch):
    path = convert(ROWS, tmp_path, report=silent)
    docs = DocBin().from_disk(path).get_docs(spacy.blank("xx").vocab)
    assert {len(doc.cats) for doc in docs} == {210}
    monkeypatch.setattr(dataset, "MAX_ROWS_TIMES_LABELS", 5)
    with pytest.raises(ValueError, match="630 rows times 210 labels"):
        convert(ROWS, tmp_path / "b.spacy", report=silent)
