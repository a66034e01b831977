"""Exports of labelling tools and trackers, nested records, and folders of texts."""

import csv
import io
import json
import random

import pandas as pd
import pytest

from spacy_neuralcls.data.dataset import read_dataset
from spacy_neuralcls.data.formats.reading import read_texts
from spacy_neuralcls.data.options import ReadOptions
from spacy_neuralcls.messages import InputError, listed, silent

ROWS = {
    "Late, again": ["delivery"],
    "Charged twice": ["billing"],
    "Late and dear": ["billing", "delivery"],
    "No parcel": ["delivery"],
}


def table(*rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def labels(data):
    return {doc.text: [x for x in doc.cats if doc.cats[x]] for doc in data.docs}


def texts(path, **options):
    return list(read_texts(path, ReadOptions(**options), silent))


def annotation(cancelled=False, **choices):
    result = [
        {"from_name": name, "type": "choices", "value": {"choices": chosen}}
        for name, chosen in choices.items()
    ]
    return {"was_cancelled": cancelled, "result": result}


def flat(chosen):
    return chosen[0] if len(chosen) == 1 else {"choices": chosen}


def tasks(key):
    rows = [
        {"data": {key: text}, "annotations": [annotation(queue=chosen)], "meta": {}}
        for text, chosen in ROWS.items()
    ]
    skipped = annotation(cancelled=True, queue=["billing"])
    return [
        *rows,
        {"data": {key: "Skipped"}, "annotations": [skipped]},
        {"data": {key: "Not begun"}, "annotations": []},
    ]


FLAT_TASKS = [
    {"id": 1, "annotator": 7, "lead_time": 2.5, "text": text, "queue": flat(chosen)}
    for text, chosen in ROWS.items()
] + [{"id": 2, "text": "Not begun"}]
NESTED = [
    {"key": 1, "fields": {"summary": text, "labels": chosen}}
    for text, chosen in ROWS.items()
]
JIRA = [[text, "A-1", "Any news?", *chosen, ""][:5] for text, chosen in ROWS.items()]
EXPORTS = {
    "tasks.json": json.dumps(tasks("text")),
    "own_key.json": json.dumps(tasks("ticket"), indent=1),
    "min.json": json.dumps(FLAT_TASKS),
    "flat.csv": pd.DataFrame(FLAT_TASKS).to_csv(index=False),
    "json_cells.csv": table(
        ["text", "label"],
        *([t, x[0] if len(x) == 1 else json.dumps(flat(x))] for t, x in ROWS.items()),
    ),
    "doccano.csv": table(["text", "label"], *([t, "#".join(ROWS[t])] for t in ROWS)),
    "jira.csv": table(["Summary", "Issue key", "Comment", "Labels", "Labels"], *JIRA),
    "pandas.csv": table(
        ["Summary", "Issue key", "Comment", "Labels", "Labels.1"], *JIRA
    ),
    "nested.jsonl": "\n".join(map(json.dumps, NESTED)),
    "nested.parquet": pd.DataFrame(NESTED).to_parquet(),
    "wrapped.json": json.dumps({"total": 4, "issues": NESTED}),
    "wrapped_lines.json": json.dumps({"issues": NESTED, "page": {"n": 1}}, indent=2),
    "objects.json": json.dumps(
        [{"title": t, "labels": [{"id": 1, "name": x} for x in ROWS[t]]} for t in ROWS]
    ),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_every_export_gives_the_same_rows(load, tmp_path, name):
    data = load(name, EXPORTS[name])
    assert (data.task, labels(data)) == ("multilabel", ROWS)
    assert len(set(data.lines)) == len(ROWS)
    assert texts(tmp_path / name)[:4] == list(ROWS)
    again = load(name, None, known_labels=data.labels, remembered=data.options)
    assert labels(again) == ROWS


def test_a_task_with_several_questions_and_annotators(load):
    rows = [
        {
            "data": {"text": text, "label": "stale"},
            "annotations": [annotation(mood=[x], queue=["q"]) for x in moods],
        }
        for text, moods in {"p": "ab", "q": "b"}.items()
    ]
    data = load("a.json", json.dumps(rows), {"label_columns": "mood"})
    assert (data.applying, data.lines) == (["a", "b", "b"], [1, 1, 2])
    with pytest.raises(InputError, match=r"no label column among .*'mood', 'queue'"):
        load("a.json", None)


def test_a_path_chooses_a_nested_column(load):
    rows = [
        {"a": {"b": text}, "tags": [{"k": x, "w": 2} for x in chosen]}
        for text, chosen in ROWS.items()
    ]
    chosen = {
        "text_columns": "a.b",
        "label_columns": "tags.k",
        "weight_column": "tags.0.w",
    }
    data = load("a.json", json.dumps(rows), chosen)
    assert (labels(data), data.docs[0].user_data) == (ROWS, {"weight": 2})
    with pytest.raises(InputError, match=r"no column 'a\.c'"):
        load("a.json", None, {"text_columns": "a.c"})


@pytest.mark.parametrize(
    "names",
    [["C#", "C", "F#"], ["FOOD#PRICE", "FOOD#TASTE", "WINE#PRICE", "WINE#TASTE"]],
)
def test_a_hash_may_be_part_of_a_label(load, names):
    content = table(["text", "label"], *enumerate(names))
    assert load("a.csv", content).applying == names


@pytest.mark.parametrize("indent", [None, 2])
def test_splits_in_one_file_are_named(load, indent):
    rows = [{"text": "p", "label": "a"}]
    with pytest.raises(InputError, match="several lists of rows, 'train', 'test'"):
        load("a.json", json.dumps({"train": rows, "test": rows}, indent=indent))


@pytest.mark.parametrize("name", ["label", "queue"])
def test_partitions_are_a_column(tmp_path, english, name):
    frame = pd.DataFrame({"text": [*"pqr"], name: ["a/b c", "d", None]})
    frame.to_parquet(tmp_path / "rows", partition_cols=[name])
    data = read_dataset(tmp_path / "rows", english, report=silent)
    assert labels(data) == {"p": ["a/b c"], "q": ["d"]}


def test_a_folder_for_each_class_and_a_file_for_each_text(tmp_path, english):
    files = {
        "bill/1.txt": "Text\n\nCharged, twice",
        "bill/2": "(again)\tcharged",
        "post/3.txt": "\ufeffNo parcel\r\nyet\r\n",
        "post/old/4.txt": "Late",
        "README.txt": "About these files",
    }
    for name, text in files.items():
        path = tmp_path / "train" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    assert labels(read_dataset(tmp_path / "train", english, report=silent)) == {
        "Text\n\nCharged, twice": ["bill"],
        "(again)\tcharged": ["bill"],
        "No parcel\nyet": ["post"],
        "Late": ["post"],
    }
    assert texts(tmp_path / "train/post") == ["No parcel\nyet", "Late"]
    with pytest.raises(InputError, match="'train' are splits"):
        read_dataset(tmp_path, english, report=silent)


@pytest.mark.parametrize("name", ["a.csv", "b.csv", "a.tsv", "a.xlsx"])
def test_without_a_header_columns_go_by_number(load, tmp_path, name):
    path, chosen = tmp_path / name, {"text_columns": "3", "label_columns": "1"}
    frame = pd.DataFrame([(3 - i % 2, f"T{i}", f"Hi, {i}") for i in range(6)])
    if name == "a.xlsx":
        frame.to_excel(path, header=False, index=False)
    else:
        delimiter = {"a.csv": ",", "b.csv": ";", "a.tsv": "\t"}[name]
        frame.to_csv(path, header=False, index=False, sep=delimiter)
    data = load(name, None, chosen | {"no_header": True})
    assert (data.texts, data.applying) == ([*frame[2]], [*"323232"])
    assert data.lines == [1, 2, 3, 4, 5, 6]
    later = read_texts(path, ReadOptions(no_header=True), silent, data.options)
    assert list(later) == data.texts
    for options in (
        {},
        {"text_columns": "3"},
        {"text_columns": "2"},
        {"text_columns": "1"},
    ):
        with pytest.raises(InputError, match="no_header=True"):
            list(read_texts(path, ReadOptions(**options), silent, data.options))


def test_excels_line_for_the_delimiter_is_no_row(tmp_path):
    (tmp_path / "a.csv").write_text("sep=;\n1;p;a\n2;q;b\n")
    assert texts(tmp_path / "a.csv", no_header=True, text_columns="2") == ["p", "q"]


def test_bookkeeping_is_not_taken_for_the_text(load):
    with pytest.raises(InputError, match="no text column"):
        load("a.csv", "id,annotator,topic\n1,7,a\n2,7,b\n")


def test_one_column_without_a_header_keeps_its_commas(tmp_path):
    lines = ["Late, again", "Thanks", "One, two, three"]
    (tmp_path / "a.csv").write_text("\n".join(lines))
    assert texts(tmp_path / "a.csv", no_header=True) == lines


@pytest.mark.parametrize("header", ["id,text", "text,label", "id;text;label"])
def test_a_stray_quote_never_merges_rows(tmp_path, header):
    rng, delimiter = random.Random(0), ";" if ";" in header else ","
    for _ in range(20):
        rows = [
            {"id": str(i), "text": f"note {'xyz'[i % 3] * i}", "label": "ab"[i % 2]}
            for i in range(12)
        ]
        first = rng.randrange(2, 9)
        rows[first]["text"] = '"' + rows[first]["text"]
        rows[first + rng.randint(1, 3)]["text"] += '"'
        lines = [delimiter.join(map(x.get, header.split(delimiter))) for x in rows]
        (tmp_path / "a.csv").write_text("\n".join([header, *lines]))
        with pytest.raises(InputError, match=f"line {first + 2}: a quote opens here"):
            texts(tmp_path / "a.csv")


@pytest.mark.parametrize(
    "text", ["Hello\nThanks, Ann", "It cost\n1,000 pounds", "Hi,\nlate\nRegards,Ann"]
)
def test_a_text_of_several_lines_is_no_stray_quote(tmp_path, text):
    (tmp_path / "a.csv").write_text(
        table(["id", "text"], [1, "a"], [2, text]), newline=""
    )
    assert texts(tmp_path / "a.csv") == ["a", text]


def test_a_long_label_in_a_message_shows_that_it_is_cut():
    assert listed(["a" * 100]) == repr("a" * 59 + "…")
