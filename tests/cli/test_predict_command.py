import json

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from spacy_neuralcls import load
from spacy_neuralcls.cli import app
from spacy_neuralcls.models.batch import labelling as workflow
from spacy_neuralcls.workflows import predict as command
from tests.support import pipelines


@pytest.fixture(scope="module")
def nlp():
    return pipelines.trained(pipelines.pipeline("MLP"))


def invoke(*arguments, stdin=None):
    return CliRunner().invoke(
        app, ["predict", *map(str, arguments)], stdin, catch_exceptions=False
    )


@pytest.fixture
def run(nlp, monkeypatch):
    monkeypatch.setattr(command, "load", lambda *_, **__: load(nlp))
    return lambda stdin, *options: invoke("model", *options, stdin=stdin)


def test_a_saved_model_labels_a_file(nlp, tmp_path):
    nlp.to_disk(tmp_path / "model-best")
    source, output = tmp_path / "a.csv", tmp_path / "b.csv"
    source.write_bytes(b"id,note\n01,caf\xe9 parcel\n")
    options = "--text-column", "note", "--encoding", "cp1252", "--output", output
    result = invoke(tmp_path, source, *options)
    assert (result.exit_code, result.stdout) == (0, "")
    assert result.stderr.endswith(f"Wrote 1 row(s) to {output}.\n")
    assert "\n01,café parcel,delivery," in output.read_text("utf-8")
    result = invoke(tmp_path, source, *options)
    assert result.exit_code == 1
    assert result.stderr.endswith("Use --force to replace it.\n")


@pytest.mark.parametrize(
    ("stdin", "options", "start"),
    [
        ("parcel\n", [], "text,label,confidence\nparcel,delivery,"),
        ("parcel", ["-"], "text,label,confidence\nparcel,delivery,"),
        ("question\n", [], "text,label,confidence\nquestion,"),
        ("Question, please\n", [], 'text,label,confidence\n"Question, please",'),
        ("Text, or call me\n", [], 'text,label,confidence\n"Text, or call me",'),
        ("text\nparcel\n", [], "text,label,confidence\nparcel,delivery,"),
        ("text\n", ["--format", "lines"], "text,label,confidence\ntext,"),
        ("n,body\n1,parcel\n", [], "n,body,label,confidence\n1,parcel,delivery,"),
        ("n\ttext\n1\tparcel\n", [], "n\ttext\tlabel\tconfidence\n1\tparcel\tdelivery"),
        ("a,b\n1,parcel\n", ["--text-column", "b"], "a,b,label,confidence\n1,parcel,d"),
        ('{"text": "parcel"}\n', [], '{"text": "parcel", "label": "delivery", '),
        ("parcel\n", ["--output-format", "jsonl"], '{"text": "parcel", "label": "d'),
        ("", [], "text,label,confidence\n"),
    ],
)
def test_standard_input_and_output(run, stdin, options, start):
    result = run(stdin, *options)
    assert result.exit_code == 0
    assert result.stdout.startswith(start)


def test_a_stream_is_answered_before_it_is_read_to_its_end(run, monkeypatch):
    monkeypatch.setattr(workflow, "CHUNK_CHARS", 6_000)
    result = run((b"parcel " * 1_000 + b"\n") * 4 + b"\xff\n")
    assert result.stdout.count(",delivery,") >= 2
    assert result.stderr.startswith("Error: <stdin>, line 5: this is not utf-8 text.")


def test_a_key_that_comes_late_in_a_stream_is_never_dropped(run):
    stdin = '{"text": "a"}\n' * 100 + '{"text": "a", "late": 1}\n'
    assert json.loads(run(stdin).stdout.splitlines()[-1])["late"] == 1
    assert "line 101" in run(stdin, "--output-format", "csv").stderr
    clash = run(stdin.replace("late", "top_1_label"), "--top-k", "1")
    assert "line 101: this object has 'top_1_label'" in clash.stderr


def test_top_labels_probabilities_and_a_threshold(run):
    result = run("help\n", "--top-k=1", "--probabilities", "--threshold=1")
    header, row = (line.split(",") for line in result.stdout.splitlines())
    assert header[3:6] == ["top_1_label", "top_1_probability", "probability_delivery"]
    assert row[1] == ""
    assert row[2] == row[4] == row[header.index(f"probability_{row[3]}")]
    assert "too unsure to label 1 row(s)" in result.stderr


def test_a_table_without_a_header(run):
    rows = "2,my parcel\n1,my invoice\n"
    refused = run(rows, "--text-column", "2")
    assert (refused.exit_code, "--no-header" in refused.stderr) == (1, True)
    lines = run(rows, "--text-column", "2", "--no-header").stdout.splitlines()
    assert [line.split(",")[:3] for line in lines] == [
        ["1", "2", "label"],
        ["2", "my parcel", "delivery"],
        ["1", "my invoice", "billing"],
    ]


@pytest.mark.parametrize("output", ["out.csv", "out"])
def test_a_folder_with_a_file_for_each_text(run, tmp_path, output):
    (tmp_path / "inbox").mkdir()
    (tmp_path / "inbox/1.txt").write_text("my\nparcel\n")
    assert run(None, tmp_path / "inbox", "-o", tmp_path / output).exit_code == 0
    [table] = tmp_path.rglob("*.csv")
    assert table.read_text().startswith(
        'file,text,label,confidence\n1.txt,"my\nparcel",delivery,'
    )


def test_every_command_that_reads_a_table_takes_no_header():
    for name, each in get_command(app).commands.items():
        flags = {flag for parameter in each.params for flag in parameter.opts}
        assert ("--no-header" in flags) == ("--encoding" in flags), name
