"""The limit on rows, and the progress bar."""

import io
import sys

import pytest

from spacy_neuralcls.data.columns import Columns
from spacy_neuralcls.data.formats import screening, xlsx
from spacy_neuralcls.data.formats.reading import open_source
from spacy_neuralcls.data.options import NO_OPTIONS
from spacy_neuralcls.messages import InputError
from tests.data.formats.test_formats import arrow, workbook

FILES = {
    "a.csv": lambda n: "Title\ntext,label\n" + '"a\nb",x\n,\n\ntext,label\n' * n,
    "b.csv": lambda n: "text;label\r" + "a;x\r" * n,
    "a.tsv": lambda n: "text\tlabel\n" + '"a\nb"\tx\n' * n,
    "b.tsv": lambda n: "text\tlabel\n" + '"a\tx\n' * n,
    "a.jsonl": lambda n: '{"text": "a", "label": "x"}\n\n' * n,
    "a.ft": lambda n: "__label__x a\n \n" * n,
    "a.parquet": lambda n: arrow(text=["a"] * n, label=["x"] * n),
    "a.xlsx": lambda n: workbook(Data=[["text", "label"], *[["a", "x"]] * n]),
}


def open_table(path, content, *, labelled=True):
    """No row is read, so only an early count can refuse the file."""
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    with open_source(path, Columns(NO_OPTIONS, NO_OPTIONS, labelled)) as source:
        source.table(print)


@pytest.fixture(autouse=True)
def small_limit(monkeypatch):
    monkeypatch.setattr(screening, "MAX_ROWS", 30)
    monkeypatch.setattr(xlsx, "MAX_SHEET_ROWS", 31)


@pytest.mark.parametrize("name", FILES)
def test_one_row_past_the_limit_is_refused_unread(tmp_path, name):
    open_table(tmp_path / name, FILES[name](30))
    with pytest.raises(InputError, match=r"has over 3[01] rows"):
        open_table(tmp_path / name, FILES[name](31))


def test_the_limit_is_on_labelled_rows_not_lines(tmp_path):
    open_table(tmp_path / "a.csv", FILES["a.csv"](31), labelled=False)
    open_table(tmp_path / "a.json", '[{"text": "a", "n": [' + "1,\n" * 40 + "1]}]")


@pytest.mark.parametrize("is_terminal", [True, False])
@pytest.mark.parametrize("name", ["a.csv", "a.parquet", "a.ptb"])
def test_progress_is_shown_on_a_terminal(load, monkeypatch, name, is_terminal):
    screen = io.StringIO()
    screen.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", screen)
    content = FILES[name](2) if name in FILES else "(1 a b)"
    load(name, content, known_labels=())
    assert ("Reading" in screen.getvalue()) == is_terminal
