from pathlib import Path
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from spacy_neuralcls.cli import app, common


@pytest.mark.parametrize(
    ("platform", "quoted"),
    [("linux", "'a & b/model-best'"), ("win32", '"a & b/model-best"')],
)
def test_commands_are_quoted_for_the_platform(
    platform, quoted, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    Path("a & b/model-best").mkdir(parents=True)
    Path("a & b/model-best/meta.json").write_text('{"neuralcls": {}}')
    monkeypatch.setattr(common, "sys", SimpleNamespace(platform=platform))
    common.say_what_next(Path("a & b"), Path("dev.csv"))
    assert f"neuralcls evaluate {quoted} dev.csv " in capsys.readouterr().out


def test_convert_takes_several_files_and_edits(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.csv").write_text("text,label\na,<=50K\nb,-\n")
    Path("b.csv").write_text("text,label\nc,high\n")
    command = [
        "convert",
        "a.csv",
        "b.csv",
        "out",
        "--drop-label",
        "-",
        "--rename-label",
    ]
    assert "expected OLD=NEW" in CliRunner().invoke(app, [*command, "low"]).output
    said = CliRunner().invoke(app, [*command, "<=50K=low"]).output
    assert "one for each text: 'high', 'low'." in said
    assert Path("out/a.spacy").is_file()
