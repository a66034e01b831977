import runpy
from pathlib import Path

import pytest
from spacy.tokens import DocBin
from spacy.vocab import Vocab
from typer.testing import CliRunner

from spacy_neuralcls.cli import app


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(name, content, *options):
    if content is not None:
        Path(name).write_bytes(content)
    arguments = ["convert", name, "out.spacy", "--lang", "xx", *options]
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def only_doc():
    [doc] = DocBin().from_disk("out.spacy").get_docs(Vocab())
    return doc


def test_table_options():
    options = "--format csv --encoding cp1252 --text-column a --label-column b"
    result = run(
        "a.dat", b"a,b\ncaf\xe9,x+y\n", *options.split(), "--label-separator=+"
    )
    assert result.exit_code == 0
    assert result.stdout.endswith("Wrote 1 Doc(s) to out.spacy.\n")
    assert (only_doc().text, only_doc().cats) == ("café", {"x": 1, "y": 1})


def test_xpos_tree_labels_and_force():
    run("a.conllu", b"1 go _ VERB VB _ _ _ _ _".replace(b" ", b"\t"), "--xpos")
    assert only_doc()[0].tag_ == "VB"
    assert run("a.ptb", b"(good fun)", "--tree-labels", "classes").exit_code == 1
    assert run("a.ptb", None, "--tree-labels", "classes", "--force").exit_code == 0
    assert only_doc().cats == {"good": 1}


def test_labels_reach_the_terminal_as_text():
    result = run("a.csv", b"text,label\na,[bold]\nb,\x1b[2J\n")
    assert r"'\x1b[2J', '[bold]'" in result.stdout


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b'text,label\na,x\n"b,y\n', "a.csv, line 3: a quote opens"),
        ("a.csv", b"text,label\ncaf\xe9,x\n", "a.csv, line 2: this is not utf-8"),
        ("a.tsv", b"text\tp\tq\na\tx\ty\n", "a.tsv, line 1: there is no label column"),
        ("a.csv", b"text,label\n", "a.csv: there are no rows"),
        ("a.jsonl", b'{"text": "a", "label": 1}\n{', "a.jsonl, line 2: not JSON"),
        ("a.conllu", b"#\n1 go\n", "a.conllu, line 2: expected 10 fields"),
        ("a.ptb", b"(S a)\n(S b))", "a.ptb, line 2: ')' closes nothing"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_the_output(name, content, message):
    Path("out.spacy").write_bytes(b"earlier")
    result = run(name, content, "--force")
    assert result.exit_code == 1
    [line] = result.stderr.splitlines()
    assert line.startswith(f"Error: {message}")
    assert Path("out.spacy").read_bytes() == b"earlier"


def test_a_missing_file_is_named():
    result = run("absent.csv", None)
    assert result.exit_code == 2
    assert "absent.csv" in result.stderr


def test_an_output_that_cannot_be_written_is_named():
    Path("a.csv").write_text("text,label\na,x\n")
    result = CliRunner().invoke(app, ["convert", "a.csv", "a.csv/out.spacy"])
    assert result.exit_code == 1
    assert result.stderr.startswith("Error: ")
    assert "a.csv" in result.stderr


def test_the_package_runs_as_a_module(monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["spacy_neuralcls", "convert", "--help"])
    with pytest.raises(SystemExit):
        runpy.run_module("spacy_neuralcls", run_name="__main__")
    assert "python -m spacy_neuralcls convert" in capsys.readouterr().out
