"""Workbooks, Parquet, fastText, JSON arrays and .spacy files."""

import io
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from spacy.tokens import Doc, DocBin

from spacy_neuralcls.data.formats import parquet, xlsx
from spacy_neuralcls.data.options import ReadOptions
from spacy_neuralcls.messages import InputError


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def arrow(**columns):
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file)
    return file.getvalue()


def docbin(vocab, *cats, tags=None):
    docs = [Doc(vocab, ["a-b", "c"], tags=tags) for _ in cats]
    for doc, values in zip(docs, cats, strict=True):
        doc.cats, doc.user_data = values, {"weight": 2, "id": "k"}
    return DocBin(docs=docs, store_user_data=True).to_bytes()


def test_a_workbook_with_notes_a_title_and_numbers(load):
    rows = [["Tickets"], [], [None, "Text", "Label"], [None, "a_x000D_\nb", 1], []]
    rows += [[None, 404, 2.0, "a note"], [None, "c"], [None, "d", "01"]]
    dataset = load("a.xlsx", workbook(Notes=[["Read me"]], Data=rows))
    assert [doc.text for doc in dataset.docs] == ["a\nb", "404", "d"]
    assert (dataset.applying, dataset.lines) == (["1", "2", "01"], [4, 6, 8])
    assert "Read the sheet 'Data', of 'Notes', 'Data'." in dataset.said


def test_parquet_labels(load):
    assert load("a.parquet", arrow(text=[*"pq"], label=[0, 1])).labels == ["0", "1"]
    floats = arrow(text=[*"pqr"], label=[0.0, float("nan"), 1.0])
    assert load("a.parquet", floats).applying == ["0", "1"]
    lists = load("a.parquet", arrow(text=[*"pqr"], labels=[[0, 2], [], None]))
    assert (lists.task, lists.applying) == ("multilabel", ["0+2", "", ""])


def test_errors_are_empty_and_merged_labels_apply_to_each_row(load):
    rows = [["text", "label"], ["p", "a"], ["q"], ["r"], ["Part two"], ["s", "#N/A"]]
    rows += [["#REF!", "a"], ["tall", "b"], [], ["t"]]
    book = openpyxl.load_workbook(io.BytesIO(workbook(Data=rows)))
    for cells in ("B2:B4", "A5:B5", "A8:A9", "B8:B9"):
        book.active.merge_cells(cells)
    book.save(file := io.BytesIO())
    dataset = load("a.xlsx", file.getvalue())
    assert (dataset.applying, dataset.lines) == ([*"aaab"], [2, 3, 4, 8])
    assert "2 error cell(s) as empty, such as '#N/A' on line 6" in dataset.said


CLASSES = {"_type": "ClassLabel", "names": ["bad", "good"]}


def hugging_face(feature, labels):
    table, file = pa.table({"text": [*"pqr"], "label": labels}), io.BytesIO()
    info = json.dumps({"info": {"features": {"label": feature}}})
    pq.write_table(table.replace_schema_metadata({"huggingface": info}), file)
    return file.getvalue()


def test_hugging_face_classes_have_their_names(load):
    dataset = load("a.parquet", hugging_face(CLASSES, [1, -1, 0]))
    assert (dataset.applying, dataset.lines) == (["good", "bad"], [1, 3])
    numbers = load("a.parquet", None, task="regression")
    assert [doc.cats["label"] for doc in numbers.docs] == [1, 0]
    for feature in ([CLASSES], {"_type": "Sequence", "feature": CLASSES}):
        dataset = load("a.parquet", hugging_face(feature, [[0, 1], [-1], [1]]))
        assert dataset.applying == ["bad+good", "", "good"]


def test_a_parquet_map_of_labels_beside_awkward_columns(load):
    maps = [[("x", 1), ("y", 0)], None, [("x", 1), ("y", 1)]]
    times = pa.list_(pa.struct([("at", pa.timestamp("ns"))]))
    content = arrow(
        text=pa.array([b"p", b"q", b"r \xf0\x9f"]).view(pa.string()),
        label=pa.array(maps, pa.map_(pa.string(), pa.int8())),
        events=pa.array([[{"at": 1}, None], None, []], times),
    )
    dataset = load("a.parquet", content)
    assert dataset.applying == ["x", "x+y"]
    assert "1 row(s) have a damaged character" in dataset.said


def test_what_unpacks_too_far_is_refused_unread(load, monkeypatch):
    for module in (parquet, xlsx):
        monkeypatch.setattr(module, "MAX_UNPACKED_BYTES", 20_000)
    text = "a" * 30_000
    for name, content in (
        ("a.xlsx", workbook(Data=[["text", "label"], [text, "x"]])),
        ("a.parquet", arrow(text=[text], label=["x"])),
    ):
        with pytest.raises(InputError, match=r"unpacks to .* the limit is 20,000"):
            load(name, content)


def test_a_file_cut_short_is_named(load, english):
    files = {
        "a.xlsx": workbook(Data=[["text", "label"], ["p", "x"]]),
        "a.parquet": arrow(text=["p"], label=["x"]),
        "a.spacy": docbin(english.vocab, {"a": 1}),
    }
    for name, content in files.items():
        for size in (0, len(content) // 2):
            with pytest.raises(InputError, match=f"{name}: this is not a readable"):
                load(name, content[:size])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xls", b"\xd0\xcf\x11\xe0", r"Save it as \.xlsx or CSV"),
        ("a.csv.gz", b"\x1f\x8b", "Unpack it"),
        ("a.train", "DESC:manner How ?\n", "no line has a __label__"),
        ("a.json", '{\n "data": []\n}', "valid JSON, .*or the file one array"),
        ("a.json", '[\n{"text": "a"}\n{"text": "b"}]', "line 3: not JSON"),
        ("a.json", '[{"text": "a"}]\n[]', "line 2: not JSON"),
        ("a.json", '[{"text": "a"},', "line 1: not JSON"),
        ("a.json", "[]", "no rows"),
    ],
)
def test_errors(load, name, content, message):
    with pytest.raises(InputError, match=message):
        load(name, content)


def test_a_json_array(load):
    objects = [{"text": "p", "label": 1}, {"text": "q ]", "label": "b"}]
    dataset = load("a.json", json.dumps(objects, indent=1))
    assert (dataset.applying, dataset.lines) == (["1", "b"], [2, 6])


@pytest.mark.parametrize("name", ["a.txt", "a.valid", "a.csv", "data"])
def test_fasttext(load, name):
    content = '__label__a late, "again"\n\nno label\nthanks __label__b,c\r\n'
    dataset = load(name, content)
    assert [doc.text for doc in dataset.docs] == ['late, "again"', "thanks"]
    assert (dataset.task, dataset.applying) == ("textcat", ["a", "b,c"])
    dataset = load(name, content + "__label__a\t__label__d both\n")
    assert (dataset.task, dataset.applying) == ("multilabel", ["a", "", "b,c", "a+d"])


@pytest.mark.parametrize(
    ("cats", "task", "applying"),
    [
        (({"a": 1, "b": 0}, {"b": True}, {}), "textcat", ["a", "b"]),
        (({"a": 1, "b": 1}, {"a": 0}), "multilabel", ["a+b", ""]),
    ],
)
def test_a_docbin_shows_its_task_and_keeps_its_annotation(
    load, english, cats, task, applying
):
    dataset = load("a.spacy", docbin(english.vocab, *cats, tags=["X", "Y"]))
    assert (dataset.task, dataset.applying) == (task, applying)
    doc = dataset.docs[0]
    assert [(t.text, t.tag_) for t in doc] == [("a-b", "X"), ("c", "Y")]
    assert doc.user_data == {"weight": 2, "id": "k"}
    assert load("a.spacy", None, task="tagger").labels == ["X", "Y"]


def test_a_docbin_of_numbers_tags_or_nothing(load, english):
    with pytest.raises(InputError, match=r"line 2: .*task='regression'"):
        load("a.spacy", docbin(english.vocab, {"s": 1}, {"s": 0.5}))
    assert load("a.spacy", None, task="regression").docs[1].cats == {"s": 0.5}
    scale = docbin(english.vocab, {"0": 1, "4": 0}, {"0": 0, "4": 1})
    assert load("a.spacy", scale, task="regression").docs[1].cats == {"label": 4}
    assert load("a.spacy", docbin(english.vocab, {}, tags=["X", "Y"])).task == "tagger"
    with pytest.raises(InputError, match="no Doc has labels"):
        load("a.spacy", docbin(english.vocab, {}))


def test_trees_serve_three_tasks(load):
    content = "(4 (2 a) (3 treat))\n(0 (1 cold) (2 soup))\n"
    assert load("a.ptb", content).applying == ["4", "0"]
    assert load("a.ptb", None, task="regression").docs[0].cats == {"label": 4}
    assert load("a.ptb", None, task="tagger").labels == ["1", "2", "3"]


def test_a_tagger_remembers_its_column_and_names_new_tags(load):
    content = "# c\n1 go _ VERB VB _ _ _ _ _\n2 on _ ADP RP _ _ _ _ _".replace(
        " ", "\t"
    )
    remembered = ReadOptions(xpos=True)
    dataset = load("a.conllu", content, remembered=remembered, known_labels=["VB"])
    assert (dataset.task, dataset.labels, dataset.lines) == (
        "tagger",
        ["RP", "VB"],
        [2],
    )
    assert "counted as errors: 'RP'" in dataset.said
    with pytest.raises(InputError, match="no labels for the task textcat"):
        load("a.conllu", None, task="textcat")
    with pytest.raises(InputError, match="a tagger needs a tag for each word"):
        load("a.csv", "text,label\np,a\n", task="tagger")
