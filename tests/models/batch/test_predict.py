import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from spacy_neuralcls.messages import InputError
from spacy_neuralcls.models.engine import EngineModel
from spacy_neuralcls.models.history import META_KEY
from spacy_neuralcls.models.pipeline import PipelineModel
from spacy_neuralcls.workflows import predict as module
from tests.models.batch.files import model, records, run
from tests.runtime import random_models

pytestmark = pytest.mark.usefixtures("small_chunks_in_empty_folder")


def test_every_row_and_column_keeps_its_place():
    rows = run("a.csv", "id;Text;x\n007;my parcel; a\n8; ;b\n\n9;invoice\n")
    assert [row[:4] for row in rows] == [
        ["id", "Text", "x", "label"],
        ["007", "my parcel", " a", "delivery"],
        ["8", " ", "b", ""],
        ["", "", "", ""],
        ["9", "invoice", "", "billing"],
    ]
    confidence = model()("my parcel").cats["delivery"]
    assert float(rows[1][4]) == pytest.approx(confidence, abs=1e-4)
    assert rows[2][4] == ""
    assert "2 row(s) have no text, and so no prediction." in run.said


def test_an_existing_label_is_untouched():
    header, row = run("a.csv", "text,Label\nparcel,mine\n")
    assert header == ["text", "Label", "predicted_label", "predicted_confidence"]
    assert row[1:3] == ["mine", "delivery"]
    assert "'predicted_label'" in run.said[1]
    assert run("out.csv", None, "again.csv")[0][4] == "predicted_label_2"


COLUMNS = {"id": [7, 8, 9], "text": ["my parcel", None, "invoice"]}
ROWS = pa.table(COLUMNS).to_pylist()


@pytest.mark.parametrize("format", ["csv", "jsonl", "xlsx", "parquet"])
def test_rows_in_memory_give_what_their_file_gives(format):
    content, output = "\n".join(map(json.dumps, ROWS)), f"out.{format}"
    expected = records(run("a.jsonl", content, output, top_k=1))
    assert [row["label"] for row in expected] == ["delivery", None, "billing"]
    frame = pd.DataFrame(COLUMNS, index=[5, 5, 1])
    for rows in (ROWS, iter(ROWS), COLUMNS, frame, pa.table(COLUMNS)):
        assert records(run(rows, None, output, top_k=1)) == expected


def test_a_list_of_strings_is_texts_and_not_paths():
    Path("parcel").write_text("invoice")
    for texts in (
        ["parcel", "-"],
        np.array(["parcel", "-"]),
        pd.Series(["parcel", "-"]),
    ):
        rows = run(texts, None, "out.jsonl")
        assert [row["text"] for row in rows] == ["parcel", "-"]
        assert rows[0]["label"] == "delivery"
    assert run([], None) == [["text", "label", "confidence"]]


def test_a_notebook_is_told_to_name_an_output(monkeypatch):
    monkeypatch.setattr("sys.stdout", io.StringIO())
    with pytest.raises(ValueError, match="Give `output`"):
        module.predict(model(), ["parcel"])


def test_a_loaded_model_is_taken_as_it_is():
    predictor = PipelineModel(model())
    assert run("a.txt", "parcel\n", nlp=predictor) == run("a.txt", None)
    for loaded in (predictor, EngineModel(random_models.contents(0))):
        with pytest.raises(ValueError, match="Leave out `component`"):
            run("a.txt", None, nlp=loaded, component="textcat")
    with pytest.raises(ValueError, match="must be a path"):
        run("a.txt", None, nlp=model().get_pipe("textcat"))


def test_the_model_remembers_its_text_columns(monkeypatch):
    history = {"read_options": {"text_columns": ["a", "b"], "label_columns": ["c"]}}
    monkeypatch.setitem(model().meta, META_KEY, history)
    content = "text,a,b\ninvoice,my,parcel\n"
    assert run("a.csv", content)[1][3] == "delivery"
    assert run("a.csv", content, text_columns="text")[1][3] == "billing"
    assert run("a.csv", "text,a\ninvoice,parcel\n")[1][2] == "billing"


def test_new_words_are_forgotten():
    nlp = model()
    run("a.txt", "parcel\n")
    before = len(nlp.vocab.strings)
    run("a.txt", "".join(f"word{i} (again{i})\n" for i in range(20)))
    assert len(nlp.vocab.strings) == before
    assert "word7" not in nlp.vocab


@pytest.mark.parametrize("output", ["b.csv", "b.xlsx", "b.parquet"])
def test_a_late_error_leaves_the_earlier_output(output):
    Path(output).write_text("earlier")
    with pytest.raises(InputError, match="line 32: a quote opens"):
        run("a.csv", "text,n\n" + "parcel,1\n" * 30 + '"open,2\n', output)
    assert Path(output).read_text() == "earlier"
    assert sorted(path.name for path in Path().iterdir()) == ["a.csv", output]


@pytest.mark.parametrize(
    ("output", "options", "message"),
    [
        ("a.csv", {}, "would replace the input"),
        ("old.csv", {"force": False}, "already exists"),
        ("out.txt", {}, "must end in one of"),
        ("-", {"output_format": "xlsx"}, "needs a file"),
        ("out.csv", {"text_columns": "txet"}, "no column 'txet' among 'text'"),
    ],
)
def test_refusals(output, options, message):
    Path("old.csv").touch()
    with pytest.raises(InputError, match=message):
        run("a.csv", "text\nparcel\n", output, **options)
