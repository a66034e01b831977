from typer.testing import CliRunner

from spacy_neuralcls.cli import app


def test_redirected_output_is_utf8_whatever_the_locale(tmp_path):
    source = tmp_path / "a.csv"
    source.write_text("text,label\np,доставка\nq,оплата\n", "utf-8")
    arguments = ["convert", str(source), str(tmp_path), "--lang", "xx"]
    result = CliRunner(charset="cp1252").invoke(app, arguments)
    assert result.exit_code == 0
    assert "доставка".encode() in result.stdout_bytes
