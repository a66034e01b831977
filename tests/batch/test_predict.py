import csv
import datetime
import functools
import io
import json
import random
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from spacy.tokens import DocBin

from spacy_neuralcls.batch import predict as module
from spacy_neuralcls.messages import InputError
from spacy_neuralcls.pipelines.history import META_KEY
from spacy_neuralcls.prediction.predictor import Predictor
from spacy_neuralcls.runtime.model import Model
from tests.runtime import random_models
from tests.support import pipelines


@functools.cache
def model(factory="textcat"):
    nlp = pipelines.pipeline("MLP", factory)
    data = pipelines.examples(nlp, multi_label=factory == "textcat_multilabel")
    return pipelines.trained(nlp, data=data)


@pytest.fixture(autouse=True)
def small_chunks_in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(module, "CHUNK_ROWS", 2)


def run(name, content, output="out.csv", nlp=None, **options):
    if content is not None:
        Path(name).write_bytes(
            content.encode() if isinstance(content, str) else content
        )
    run.said = []
    settings = {"force": True, "report": run.said.append} | options
    module.predict(nlp or model(), name, output, **settings)
    if output.endswith(".xlsx"):
        return list(openpyxl.load_workbook(output).active.rows)
    if output.endswith(".parquet"):
        return pq.read_table(output)
    # Python 3.10's `csv` refuses a null.
    text = Path(output).read_bytes().decode().replace("\0", "<null>")
    if output.endswith(".jsonl"):
        return [json.loads(line) for line in text.split("\n")[:-1]]
    delimiter = "\t" if output.endswith(".tsv") else ","
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))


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


@pytest.mark.parametrize("output", ["out.csv", "out.tsv"])
def test_random_cells_come_back_as_typed(output):
    rng = random.Random(0)
    cells = ["".join(rng.choices('a0 ,;"\n\r\té', k=5)) for _ in range(60)]
    rows = [["text", "note"], *([f"x{a}", f" {a}"] for a in cells)]
    content = io.StringIO()
    csv.writer(content).writerows(rows)
    assert [row[:2] for row in run("a.csv", content.getvalue(), output)] == rows


def test_plain_lines():
    lines = ["", '(urgent), "parcel', "", "invoice\tagain", ""]
    rows = run("a.txt", "\r\n".join(lines) + "\r\n")
    assert [row[0] for row in rows] == ["text", *lines]
    assert [bool(row[1]) for row in rows[1:]] == [False, True, False, True, False]


def test_a_table_of_one_column_has_no_delimiter():
    rows = run("a.csv", 'Feedback\nlate, again\n"a ""b"""\ntext\n')
    assert [row[0] for row in rows] == ["Feedback", "late, again", 'a "b"', "text"]


def test_an_existing_label_is_untouched():
    header, row = run("a.csv", "text,Label\nparcel,mine\n")
    assert header == ["text", "Label", "predicted_label", "predicted_confidence"]
    assert row[1:3] == ["mine", "delivery"]
    assert "'predicted_label'" in run.said[1]
    assert run("out.csv", None, "again.csv")[0][4] == "predicted_label_2"


def test_formulas_stay_text():
    cells = ["=SUM(A1)", "+a", "-a", "@a", "\ta", "-1.5", "+44", "#N/A"]
    content = "text,=x\n" + "".join(f"parcel,{cell}\n" for cell in cells)
    escaped = ["'=x", *(f"'{cell}" for cell in cells[:5]), *cells[5:]]
    assert [row[1] for row in run("a.csv", content)] == escaped
    sheet = run("a.csv", None, "out.xlsx")
    assert [row[1].value for row in sheet] == ["=x", *cells]
    assert {row[1].data_type for row in sheet} == {"s"}


def test_a_workbook_keeps_types_and_control_characters():
    day, text = datetime.datetime(2024, 3, 1), "parcel \x1b\r_x000D_"
    pq.write_table(
        pa.table({"text": [text], "d": [day], "n": [3], "id": [2**60]}), "a.pq"
    )
    _, row = run("a.pq", None, "b.xlsx")
    assert [cell.value for cell in row[1:4]] == [day, 3, str(2**60)]
    [record] = run("b.xlsx", None, "out.jsonl")
    assert (record["text"], record["n"]) == (text, 3)
    with pytest.raises(InputError, match=r"line 2: .*32,767"):
        run("a.csv", f"text,note\nparcel,{'a' * 40_000}\n", "out.xlsx")


def test_a_workbook_gets_text_for_what_it_would_change():
    changed = [
        datetime.date(1899, 12, 31),
        datetime.datetime(1850, 1, 1, 12),
        datetime.datetime(2024, 1, 1, 0, 0, 0, 123456),
        Decimal("1234567890.12345678"),
        123456789012345678,
        float("inf"),
    ]
    kept = [datetime.datetime(1900, 1, 1), 0.1 + 0.2, Decimal("1.5"), True]
    columns = {f"c{i}": [value] for i, value in enumerate(changed + kept)}
    pq.write_table(pa.table({**columns, "text": ["parcel"]}), "a.pq")
    _, row = run("a.pq", None, "b.xlsx")
    assert [cell.value for cell in row[:-3]] == [*map(str, changed), *kept]


def test_long_json_numbers_keep_their_digits():
    pairs = [("0.123456789012345678", 2**60 + 1), (1, 1), (1, 0.5)]
    content = "".join(f'{{"a": {a}, "b": {b}, "text": "c"}}\n' for a, b in pairs)
    expected = list(map(str, pairs[0]))
    assert [x.value for x in run("a.jsonl", content, "b.xlsx")[1][:2]] == expected
    table = run("a.jsonl", None, "b.parquet")
    assert [table[key][0].as_py() for key in "ab"] == expected


def test_a_workbooks_errors_are_passed_on_but_not_labelled():
    book = openpyxl.Workbook()
    for row in (["text", "n"], ["#N/A", 1], ["parcel", "#DIV/0!"]):
        book.active.append(row)
    book.save("a.xlsx")
    rows = run("a.xlsx", None)
    assert [row[:3] for row in rows[1:]] == [
        ["#N/A", "1", ""],
        ["parcel", "#DIV/0!", "delivery"],
    ]
    assert run("a.xlsx", None, "b.xlsx")[2][1].data_type == "e"


def test_nested_parquet_values_are_valid_json():
    nan, pairs = float("nan"), pa.map_(pa.int8(), pa.list_(pa.float32()))
    columns = {
        "text": ["parcel"],
        "map": pa.array([[(1, [nan, 0.1])]], pairs),
        "struct": [{"x": nan}],
        "times": pa.array([[1]], pa.list_(pa.time64("ns"))),
    }
    pq.write_table(pa.table(columns), "a.pq")
    [row] = run("a.pq", None, "out.jsonl")
    assert (row["map"], row["struct"]) == ({"1": [None, 0.1]}, {"x": None})
    assert row["times"] == ["00:00:00.000000001"]


def test_a_repeated_header_is_skipped_and_a_damaged_row_is_labelled():
    header = 'text,"a\nb"\n'
    rows = run("a.csv", f"{header}parcel\0,1\n\ufeff{header}text,2\n")
    assert [row[:2] for row in rows] == [
        ["text", "a\nb"],
        ["parcel<null>", "1"],
        ["text", "2"],
    ]
    assert "Skipped 1 repeat(s) of the header: line 4." in run.said
    assert any(line.startswith("1 row(s) have a damaged") for line in run.said)


def test_jsonl_keeps_each_object_as_typed():
    lines = [
        '{"n": 1.10, "text": "parcel", "deep": {"a": [1, null]}}',
        "{}",
        '{"k": 1}',
    ]
    run("a.jsonl", "\n".join(lines), "out.jsonl")
    first, *rest = Path("out.jsonl").read_text().splitlines()
    assert first.startswith(lines[0][:-1] + ', "label": "delivery", "confidence": ')
    empty = '"label": null, "confidence": null}'
    assert rest == ["{" + empty, '{"k": 1, ' + empty]
    rows = run("a.jsonl", None)
    assert rows[1][:4] == ["1.10", "parcel", '{"a": [1, null]}', ""]
    assert rows[3][:4] == ["", "", "", "1"]


def test_parquet_keeps_its_types():
    columns = {
        "text": pa.array(["parcel", None, "invoice"]).dictionary_encode(),
        "small": pa.array([1, None, 3], pa.int8()),
        "when": pa.array([1, 2, 3], pa.timestamp("ns")),
        "price": [Decimal("1.10")] * 3,
        "bytes": [b"\xff"] * 3,
        "list": [[0.5], [], None],
    }
    pq.write_table(pa.table(columns), "a.parquet", row_group_size=1)
    table, source = run("a.parquet", None, "out.parquet"), pq.read_table("a.parquet")
    assert table.select(list(columns)).schema == source.schema
    assert table.select(list(columns)[1:]) == source.drop(["text"])
    assert table["label"].to_pylist() == ["delivery", None, "billing"]
    assert run("a.parquet", None, "out.jsonl")[0]["price"] == "1.10"


def test_a_parquet_columns_type_fits_every_chunk():
    values = [(1, None, 1), (2, None, 2), (2.5, [1], "c")]
    objects = ({"text": "a", "x": x, "y": y, "z": z} for x, y, z in values)
    table = run("a.jsonl", "\n".join(map(json.dumps, objects)), "out.parquet")
    assert [table[key].to_pylist() for key in "xyz"] == [
        [1, 2, 2.5],
        [None, None, [1]],
        ["1", "2", "c"],
    ]
    table = run("a.csv", "text,,a,a\n", "out.parquet")
    assert table.column_names[:4] == ["text", "column_2", "a", "a_4"]


def test_texts_of_annotated_formats():
    files = {
        "a.ft": "__label__x my parcel\n",
        "a.ptb": "(1 my parcel)",
        "a.conllu": "1\tmy" + "\t_" * 8 + "\n2\tparcel" + "\t_" * 8,
        "a.spacy": DocBin(docs=[model().make_doc("my parcel")]).to_bytes(),
    }
    for name, content in files.items():
        _, row = run(name, content)
        assert (row[0], row[-2]) == ("my parcel", "delivery")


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


def neural(cats=None, **config):
    nlp = pipelines.blank("MLP")
    network = pipelines.network("Classifier", "MLP")
    nlp.add_pipe("neural_textcat", config={"model": network, "ngrams": False, **config})
    data = pipelines.examples(nlp)
    for i, example in enumerate(data if cats else ()):
        example.reference.cats = {cats: float(i)}
    nlp.initialize(lambda: data)
    return nlp


def test_abstaining_keeps_the_confidence():
    nlp = neural(thresholds=dict.fromkeys(pipelines.CUES.values(), 0.99))
    [row] = run("a.txt", "parcel\n", "out.jsonl", nlp)
    assert row["label"] is None
    assert 0.3 < row["confidence"] < 0.99
    assert "The model was too unsure to label 1 row(s)." in run.said


def records(rows):
    """Any output of `run` as dicts, with `None` for an empty cell."""
    if isinstance(rows, pa.Table):
        return rows.to_pylist()
    if isinstance(rows[0], dict):
        return rows
    header, *cells = [[getattr(c, "value", c) for c in row] for row in rows]
    cells = [[None if cell == "" else cell for cell in row] for row in cells]
    return [dict(zip(header, row, strict=True)) for row in cells]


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
    loaded = Model(random_models.contents(4, task))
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


def test_a_workbook_refuses_more_columns_than_excel_holds(monkeypatch):
    monkeypatch.setattr(module, "MAX_COLUMNS", 5)
    with pytest.raises(InputError, match="holds only 5 columns"):
        run("a.txt", "parcel\n", "out.xlsx", probabilities=True)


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
    regressor = Model(random_models.contents(0, "regression"))
    for other, cause in [(regressor, "predicts numbers"), (model("tagger"), "tagger")]:
        with pytest.raises(ValueError, match=f"`{next(iter(options))}` .*{cause}"):
            run("a.txt", "parcel\n", nlp=other, **options)
    assert not Path("out.csv").exists()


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
    predictor = Predictor(model())
    assert run("a.txt", "parcel\n", nlp=predictor) == run("a.txt", None)
    for loaded in (predictor, Model(random_models.contents(0))):
        with pytest.raises(ValueError, match="Leave out `component`"):
            run("a.txt", None, nlp=loaded, component="textcat")
    with pytest.raises(ValueError, match="must be a path"):
        run("a.txt", None, nlp=model().get_pipe("textcat"))


def test_regression_gives_the_number():
    nlp = neural("stars", task="regression")
    number = pytest.approx(nlp("parcel").cats["stars"], rel=1e-5)
    rows = run("a.txt", "parcel\n", "out.jsonl", nlp)
    assert rows == [{"text": "parcel", "label": number}]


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
