import copy
import csv
import json
import pickle
from collections import namedtuple
from itertools import count, islice
from pathlib import Path
from types import SimpleNamespace

import datasets
import numpy as np
import pandas as pd
import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import spacy
from spacy.tokens import Doc, DocBin

from spacy_neuralcls.components.textcat.targets import WEIGHT_KEY
from spacy_neuralcls.data.columns import Columns
from spacy_neuralcls.data.dataset import read_dataset
from spacy_neuralcls.data.files.inputs import input_files, whole_name
from spacy_neuralcls.data.formats import memory, screening
from spacy_neuralcls.data.formats.output import Added, Output
from spacy_neuralcls.data.formats.reading import open_source, read_texts
from spacy_neuralcls.data.formats.writing import write_output
from spacy_neuralcls.data.options import ReadOptions
from spacy_neuralcls.messages import InputError, silent
from spacy_neuralcls.workflows.convert import convert

PAIRS = [
    ("a fine film", "good"),
    ("dull,\r\nand long ", "bad"),
    (None, "bad"),
    ("no verdict", None),
    ("très bien", "Good"),
    ("a joy", "good"),
]
DICTS = [{"text": text, "label": label} for text, label in PAIRS]
COLUMNS = {name: [row[name] for row in DICTS] for name in ("text", "label")}
Review = namedtuple("Review", ["label", "text"])


def polars_frame():
    return polars.DataFrame(COLUMNS, schema_overrides={"label": polars.Categorical})


SHAPES = {
    "dicts": lambda: DICTS,
    "generator": lambda: (dict(row) for row in DICTS),
    "pairs": lambda: PAIRS,
    "zip": lambda: zip(*COLUMNS.values(), strict=True),
    "named tuples": lambda: [Review(**row) for row in DICTS],
    "array": lambda: np.array(PAIRS, dtype=object),
    "record array": lambda: pd.DataFrame(DICTS)[["label", "text"]].to_records(),
    "columns": lambda: COLUMNS,
    "columns of arrays": lambda: {
        "text": pa.array(COLUMNS["text"]),
        "label": pd.Series(COLUMNS["label"], index=list("fedcba")),
    },
    "pandas": lambda: pd.DataFrame(DICTS),
    "pandas types": lambda: pd.DataFrame(DICTS, index=[5, 5, 0, 9, 1, 1]).astype(
        {"text": "string", "label": "category"}
    ),
    "arrow": lambda: pa.table(COLUMNS),
    "polars": polars_frame,
}


@pytest.fixture
def dataset(english):
    def dataset(source, task=None, **options):
        said = []
        options = ReadOptions(**options)
        data = read_dataset(source, english, options, task=task, report=said.append)
        data.said = "\n".join(said)
        data.content = [(doc.text, doc.cats, doc.user_data) for doc in data.docs]
        return data

    return dataset


def texts(source, **options):
    return list(read_texts(source, ReadOptions(**options), silent))


@pytest.mark.parametrize("shape", SHAPES)
def test_rows_give_the_dataset_of_a_file(tmp_path, dataset, shape):
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, DICTS)))
    with (tmp_path / "a.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("text", "label"), *PAIRS])
    data = dataset(SHAPES[shape]())
    for name in ("a.jsonl", "a.csv"):
        file = dataset(tmp_path / name)
        assert (data.content, data.options) == (file.content, file.options)
        assert (data.task, data.labels) == (file.task, file.labels)
    assert data.lines == [0, 1, 4, 5]
    assert "no text: row 2." in data.said
    assert "no label: row 3." in data.said
    assert texts(SHAPES[shape]()) == texts(tmp_path / "a.jsonl")


@pytest.mark.parametrize("shape", ["dicts", "pandas types", "arrow", "polars"])
def test_rows_can_be_written_with_a_new_column(tmp_path, shape):
    columns = Columns(ReadOptions(), ReadOptions(), labelled=False)
    with open_source(SHAPES[shape](), columns) as source:
        table = source.table(silent)
        chunk = [(record, ["x"]) for record in table.records]
        output = Output(tmp_path / "a.parquet", table, [Added("new", str)], [chunk])
        write_output(output, "parquet")
    assert pq.read_table(output.path).to_pydict() == {**COLUMNS, "new": ["x"] * 6}


def test_every_missing_value_is_an_empty_cell(dataset):
    gaps = [None, np.nan, np.float32("nan"), pd.NA, pd.NaT, np.datetime64("NaT", "ns")]
    assert texts([*gaps, "a"]) == [""] * len(gaps) + ["a"]
    data = dataset([("a", 1), ("b", 0), *(("c", gap) for gap in gaps)])
    assert data.lines == [0, 1]
    assert data.labels == ["0", "1"]


def test_numpy_cells_are_read_as_their_values(dataset):
    labels = [np.array(["x", "y"]), {"y"}, ("x",), np.array([], dtype=str)]
    weights = np.array([0.1, 1, 2, 3], dtype=np.float32)
    frame = pd.DataFrame({"text": np.array(list("abcd")), "tags": labels, "w": weights})
    data = dataset(frame, weight_column="w")
    cats = [(doc.cats["x"], doc.cats["y"]) for doc in data.docs]
    assert cats == [(1, 1), (0, 1), (1, 0), (0, 0)]
    assert [doc.user_data[WEIGHT_KEY] for doc in data.docs] == [0.1, 1, 2, 3]
    flags = zip("ab", np.array([True, False]), strict=True)
    assert dataset(flags).labels == ["false", "true"]
    numbers = dataset(zip("ab", weights[:2], strict=True), "regression")
    assert [doc.cats for doc in numbers.docs] == [{"label": 0.1}, {"label": 1}]


def test_columns_may_have_any_names(dataset):
    frame = pd.DataFrame([("x", "a", 1), ("y", "b", 2)])
    data = dataset(frame, text_columns=1, label_columns=[0], weight_column=2)
    assert [doc.text for doc in data.docs] == ["a", "b"]
    assert data.options.text_columns == ("1",)
    frame.columns = pd.MultiIndex.from_tuples([("label", ""), ("a", "b"), ("a", "c")])
    assert texts(frame, text_columns="a b") == ["a", "b"]
    frame.columns = ["label", "text", "text"]
    with pytest.raises(InputError, match="'text', 'text' could each be the text"):
        dataset(frame)


def test_a_later_row_may_add_a_column(dataset):
    rows = [{"text": "a", "x": 1}] * 200 + [{"text": "b", "y": 1}]
    assert dataset(iter(rows), label_columns=["x", "y"]).labels == ["x", "y"]


def test_half_a_character_is_replaced_and_reported(dataset):
    data = dataset([("a", "x"), ("b \ud83d", "y")])
    assert data.docs[1].text == "b \ufffd"
    assert "read all the same: row 1." in data.said


def test_strings_are_texts_unless_labelled_files_are_expected(tmp_path):
    names = [str(tmp_path / "a.csv"), str(tmp_path / "b.csv")]
    assert [str(path) for path in input_files(names)] == names
    for shape in (list, iter, np.array, pd.Series, pa.array):
        assert texts(shape(names)) == names
    assert texts([]) == []


def test_a_generator_is_read_only_as_far_as_needed():
    rows = (f"text {i}" for i in count())
    assert input_files(rows) == []
    assert str(whole_name(rows, [])) == "the rows"
    read = read_texts(rows, ReadOptions(), silent)
    assert list(islice(read, 150)) == [f"text {i}" for i in range(150)]
    assert next(rows) == "text 150"


def test_the_row_limit_holds_in_memory(dataset, monkeypatch):
    monkeypatch.setattr(screening, "MAX_ROWS", 5)
    monkeypatch.setattr(memory, "MAX_ROWS", 5)
    for rows in (pd.DataFrame(DICTS), (("a", i) for i in count())):
        with pytest.raises(InputError, match="the rows: there are over 5 rows"):
            dataset(rows)
    assert len(texts(PAIRS)) == 6


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("a", "x", 1)], r"^row 0 \(counted from 0\): expected a text, a \(text, "),
        ([("a", "x"), (1, "b")], r"^row 1 .* found tuple \(1, 'b'\)"),
        ([("a", "x"), {"text": ["b"]}], "^row 1 .* expected a string"),
        ({"text": "a", "label": "x"}, "found str. If the dict is one row"),
        ({"text": ["a", "b"], "label": ["x"]}, "expected 2 cells .*'label'.* found 1"),
        (iter([]), "there are no rows"),
        (pd.DataFrame(columns=["text", "label"]), "there are no rows"),
        (pd.Series(["a", "b"]), "there is no label column among 'text'"),
        (iter([Path("a.csv")]), "expected rows, found paths"),
        (3, "expected a path, .* found int"),
    ],
)
def test_bad_rows_are_refused(dataset, rows, message):
    with pytest.raises(InputError, match=message) as caught:
        dataset(rows)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_the_callers_rows_are_not_changed(dataset):
    rows = [{"text": " a ", "label": ["x", "y"]}, {"text": "b", "label": ["y"]}]
    before = copy.deepcopy(rows)
    assert dataset(rows, rename_labels={"x": "z"}).labels == ["y", "z"]
    assert rows == before


def test_docs_are_copied_and_read_as_a_spacy_file(tmp_path, dataset, english):
    vocab = spacy.vocab.Vocab()
    docs = [Doc(vocab, ["New York", word], tags=["N", word]) for word in "AB"]
    assert dataset(iter(docs), rename_labels={"A": "C"}).labels == ["B", "C", "N"]
    for doc, name in zip(docs, "xy", strict=True):
        doc.cats, doc.user_data[WEIGHT_KEY] = {name: 1.0}, 2.0
    DocBin(docs=docs, store_user_data=True).to_disk(tmp_path / "a.spacy")
    data = dataset(docs)
    assert data.content == dataset(tmp_path / "a.spacy").content
    assert [(len(doc), doc.vocab) for doc in data.docs] == [(2, english.vocab)] * 2
    assert (docs[0].cats, docs[0][1].tag_) == ({"x": 1.0}, "A")
    assert texts(docs) == ["New York A", "New York B"]
    with pytest.raises(InputError, match=r"row 2 .* expected a Doc, .* found str"):
        dataset([*docs, "c"])


def test_rows_are_converted(tmp_path, english):
    path = convert(iter(PAIRS), tmp_path, lang="xx", report=silent)
    docs = list(DocBin().from_disk(path).get_docs(english.vocab))
    assert path == tmp_path / "rows.spacy"
    assert [doc.cats["good"] for doc in docs] == [1, 0, 1, 1]


class ArrowDataset:
    """What is used of a Hugging Face dataset."""

    def __init__(self, columns, names):
        features = {"label": {"_type": "ClassLabel", "names": names}}
        metadata = {"huggingface": json.dumps({"info": {"features": features}})}
        self.table = pa.table(columns)
        schema = self.table.schema.with_metadata(metadata)
        self.features = SimpleNamespace(arrow_schema=schema)

    def with_format(self, kind):
        batches = self.table.to_batches
        return SimpleNamespace(iter=lambda size: map(pa.table, batches(size)))


def hugging_face_dataset(columns, names):
    backwards = datasets.Dataset.from_dict({k: v[::-1] for k, v in columns.items()})
    named = backwards.cast_column("label", datasets.ClassLabel(names=names))
    return named.select([2, 1, 0]).with_format("numpy")


@pytest.mark.parametrize("make", [ArrowDataset, hugging_face_dataset])
def test_a_datasets_classes_have_their_names(dataset, make):
    rows = make({"text": ["a", "b", "c"], "label": [1, -1, 0]}, ["bad", "good"])
    assert dataset(rows).content == dataset([("a", "good"), ("c", "bad")]).content
    assert [doc.cats["label"] for doc in dataset(rows, "regression").docs] == [1, 0]
    with pytest.raises(InputError, match=r"splits 'train', 'test'.*dataset\['train'\]"):
        dataset({"train": rows, "test": rows})
