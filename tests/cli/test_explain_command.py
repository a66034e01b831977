from pathlib import Path

from typer.testing import CliRunner

from spacy_neuralcls.cli import app
from tests.evaluation.test_evaluate import model


def test_plain_text_and_a_page_that_is_kept(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model("textcat").to_disk("model")
    arguments = ["explain", "model", "my [bold] invoice"]
    arguments += ["--label=delivery", "--html=why.html"]
    result = CliRunner().invoke(app, arguments, catch_exceptions=False, color=True)
    assert result.exit_code == 0
    assert result.stdout.startswith("Answer: 'billing'")
    assert "\nmy [bold] invoice\n" in result.stdout
    assert "for and against 'delivery'" in result.stdout
    assert "\x1b" not in result.stdout
    assert ">invoice</span>" in Path("why.html").read_text("utf-8")

    again = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert again.exit_code == 1
    assert "Error: why.html: already exists. Use --force" in again.stderr
