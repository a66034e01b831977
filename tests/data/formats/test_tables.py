import csv
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

CLEAN = "text,label\nThe café overcharged,billing\nNo parcel yet,delivery\n"
ROWS = [("The café overcharged", "billing"), ("No parcel yet", "delivery")]


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([("text", "label"), *rows])
    return text.getvalue()


VARIANTS = {
    "clean": CLEAN,
    "byte order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "padding": CLEAN.replace(",", " , "),
    "capitals": CLEAN.replace("text,label", "Text,LABEL"),
    "usual names": CLEAN.replace("text,label", "message,category"),
    "empty rows": CLEAN.replace("\n", "\n\n,\n"),
    "title": "Tickets, March\n\n" + CLEAN,
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "repeated header": CLEAN.replace("No parcel", "text,label\nNo parcel"),
    "nulls": CLEAN.replace("yet", "yet\0\0\0").replace("ing", "ing\0") + "\0\0",
    "name of two lines": CLEAN.replace("\n", ",\n").replace(",\n", ',"a\nb"\n', 1),
    "title with a stray quote": '"Tickets\n' + CLEAN,
    "all quoted": table(ROWS, quoting=csv.QUOTE_ALL, delimiter="\t"),
}


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.txt"])
@pytest.mark.parametrize("variant", VARIANTS)
def test_variants_read_as_the_clean_file(read, name, variant):
    assert read(name, VARIANTS[variant]).rows == ROWS


@settings(
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    st.lists(st.text('a ,;|\t\n"\\\u2028', max_size=6), min_size=1, max_size=4),
    st.sampled_from(",;\t|"),
)
def test_whatever_a_csv_writer_writes_is_read_back(load, texts, delimiter):
    rows = [(f"<{text}>", "x") for text in texts]
    data = load("a.csv", table(rows, delimiter=delimiter), known_labels=())
    assert [(doc.text, *doc.cats) for doc in data.docs] == rows


def test_a_huge_cell_with_line_breaks(read):
    rows = [("still waiting today\n" * 10_000 + "!", "delivery"), *ROWS]
    assert read("a.csv", table(rows)).rows == rows


@pytest.mark.parametrize(
    "encoding", ["cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-32-le"]
)
def test_other_encodings_are_named_not_guessed(read, encoding):
    with pytest.raises(ValueError, match=r"a\.csv, line [12]: .*encoding='"):
        read("a.csv", CLEAN.encode(encoding))
    assert read("a.csv", CLEAN.encode(encoding), encoding=encoding).rows == ROWS


def test_in_a_tsv_a_quote_is_text(read):
    rows = [('"Never closed', "a"), ('a gap of 5"', "b"), ('"Fine"', "c")]
    lines = "".join(f"{text}\t{label}\n" for text, label in rows)
    assert read("a.tsv", "text\tlabel\n" + lines).rows == rows


def test_a_spreadsheets_tsv_loses_the_quotes_that_it_added(read):
    rows = [('It said "paid" twice', "a"), ('"Fine"', "b"), ('5"', "c")]
    assert read("a.tsv", table(rows, delimiter="\t")).rows == rows


def test_excels_tsv_loses_the_quotes_around_a_comma(read):
    content = 'text\tlabel\n"Late, again"\t"a, b"\n"Yes", "no"\tc\n'
    found = read("a.txt", content, task="textcat")
    assert found.rows == [("Late, again", "a, b"), ('"Yes", "no"', "c")]


def test_a_spreadsheets_tsv_may_have_tabs_and_line_breaks_in_cells(load):
    rows = [("two\n\nlines", "a"), ("a\ttab", "b"), ('"x"\ny', "a"), ("z", "b\nc")]
    dataset = load("a.tsv", table(rows, delimiter="\t"), task="textcat")
    assert [doc.text for doc in dataset.docs] == [text for text, _ in rows]
    assert (dataset.lines, dataset.applying[3]) == ([2, 5, 6, 8], "b\nc")


def test_a_tsv_that_can_be_read_in_two_ways_is_told_the_other(read):
    content = 'text\tlabel\n"one\ta\ntwo"\tb\n'
    assert "lines 2 to 3 as separate rows" in read("a.tsv", content).said
    assert read("a.tsv", content, format="csv").rows == [("one\ta\ntwo", "b")]


def test_a_header_may_have_many_lines(load):
    notes = ",".join(f'"note\n{i}"' for i in range(30))
    dataset = load("a.csv", f"{notes},text,label\n{',' * 30}p,x\n{',' * 30}q,y\n")
    assert (dataset.applying, dataset.lines) == (["x", "y"], [32, 33])


def test_russian_utf16_without_a_mark_is_not_taken_for_damage(read):
    text = "\n".join(["текст,метка", "привет,да"])
    with pytest.raises(ValueError, match="encoding='"):
        read("a.csv", text.encode("utf-16-le"))


def test_columns_can_be_chosen(read):
    content = "text,Queue,Note,label\nw,x,y,z\n"
    result = read("a.csv", content, text_columns="note", label_columns="Queue")
    assert result.rows == [("y", "x")]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ('text,label\na,x\n"open,y\nb,z\n', {}, "line 3: a quote opens"),
        ('text,label\n"open,y\n"b",z\n', {}, "line 2: a quote opens"),
        ('text,label\n"a\nb",x\nc, d,y\n', {}, "line 4: expected 2 cells.* found 3"),
        ("Title\ntext,label\nalone\n", {}, "line 3: expected 2 cells.* found 1"),
        ("Title\ntext,lable,day\na,x,mon\n", {}, "line 2: .*'lable'.*`label_columns`"),
        ("text;lable;day\na;x;mon\n", {}, "line 1: .*'text', 'lable'.*`label_columns`"),
        (CLEAN, {"text_columns": "txet"}, "no column 'txet' among 'text', 'label'"),
        (CLEAN, {"text_columns": "label", "label_columns": "Label"}, "chosen twice"),
        ("text,topic,class\na,x,y\n", {}, "'topic', 'class' could each be"),
        ("text,label\n", {}, "no rows"),
        ("text,label\na,\n", {}, "no row has both"),
        (" \n", {}, "is empty"),
        (CLEAN, {"encoding": "utf-9"}, "no encoding 'utf-9'"),
    ],
)
def test_errors(read, content, options, message):
    with pytest.raises(ValueError, match=r"a\.csv.*" + message):
        read("a.csv", content, **options)


def test_an_overlong_text_is_refused(read):
    with pytest.raises(ValueError, match="line 2: the text has 1,000,001 characters"):
        read("a.csv", table([("a" * 1_000_001, "x")]))
