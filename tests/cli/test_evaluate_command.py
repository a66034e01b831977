import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from spacy_neuralcls.cli import app
from tests.evaluation.test_evaluate import model


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(arguments):
    return CliRunner().invoke(
        app, f"evaluate {arguments}".split(), catch_exceptions=False
    )


def test_options_and_outputs():
    model("textcat_multilabel").to_disk("model")
    rows = "a,b,c\ncaf\xe9,parcel invoice,delivery+billing\nmy,password,account\n"
    Path("test.dat").write_text(rows, "cp1252")
    Path("out.json").write_text("old")
    result = run(
        "model test.dat --format csv --encoding cp1252 --text-column a --text-column b "
        "--label-column c --label-separator + --component textcat_multilabel "
        "--json out.json --report pages/out.html --force"
    )
    assert (result.exit_code, result.stderr) == (0, "")
    assert "Macro-F: 100.0%" in result.stdout
    assert result.stdout.endswith("Wrote out.json.\nWrote pages/out.html.\n")
    assert json.loads(Path("out.json").read_text())["cats_macro_f"] == 1
    assert "Evaluation on test.dat" in Path("pages/out.html").read_text("utf-8")


def test_an_error_has_no_traceback():
    Path("test.csv").write_text("text,label\na,b\n")
    result = run("missing test.csv")
    assert result.exit_code == 1
    assert result.stderr.startswith("Error: missing: this is neither")
