"""`top_k`, in Python and in a table, against a plain sort of the scores."""

from pathlib import Path

import pytest

from spacy_neuralcls import load, predict
from spacy_neuralcls.messages import silent
from tests.support.topics import read_rows

SAVED = Path(__file__).parent.parent / "saved" / "files_v1"
TEXTS = ["my parcel", "the invoice and the password", " "]


@pytest.mark.parametrize("task", ["textcat", "multilabel"])
@pytest.mark.parametrize("top_k", [2, 99])
def test_the_likeliest_labels_come_even_with_no_answer(task, top_k, tmp_path):
    model, asked = load(SAVED / f"{task}.ncls"), {"top_k": top_k, "threshold": 1}
    found = model.predict(TEXTS, **asked)
    assert [each[:2] for each in found] == model.predict(TEXTS, threshold=1)
    assert found.pop().top == ()
    predict(model, TEXTS[:2], tmp_path / "a.csv", **asked, report=silent)
    rows = read_rows(tmp_path / "a.csv")
    for answer, scores, row in zip(found, model.scores(TEXTS[:2]), rows, strict=True):
        pairs = sorted(zip(model.labels, scores, strict=True), key=lambda x: -x[1])
        assert (answer.labels, [*answer.top]) == ((), pairs[:top_k])
        assert row["top_2_label"] == answer.top[1].label
        assert float(row["top_2_probability"]) == round(answer.top[1].probability, 4)


@pytest.mark.parametrize("top_k", [0, 1.5, True])
def test_top_k_must_be_a_count(top_k):
    with pytest.raises(ValueError, match="top_k"):
        load(SAVED / "textcat.ncls").predict([], top_k=top_k)
