import csv
import datetime
import io
import json
import random
from decimal import Decimal
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from spacy.tokens import DocBin

from spacy_neuralcls.messages import InputError
from spacy_neuralcls.models.batch import labelling as module
from tests.models.batch.files import model, run

pytestmark = pytest.mark.usefixtures("small_chunks_in_empty_folder")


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


def test_a_workbook_refuses_more_columns_than_excel_holds(monkeypatch):
    monkeypatch.setattr(module, "MAX_COLUMNS", 5)
    with pytest.raises(InputError, match="holds only 5 columns"):
        run("a.txt", "parcel\n", "out.xlsx", probabilities=True)
