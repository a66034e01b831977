import errno
import os
import sys

import numpy as np
import pyarrow.parquet as pq
import pytest
import spacy
from typer.testing import CliRunner

from spacy_neuralcls.cli import app
from spacy_neuralcls.data.files import drafts
from spacy_neuralcls.data.formats import writing as targets
from spacy_neuralcls.models.batch import parts
from spacy_neuralcls.workflows.predict import predict
from tests.models.batch.folders import TEXTS, run, write
from tests.support import pipelines


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def touch(path):
    os.utime(path, (0, path.stat().st_mtime + 10))


def test_each_part_is_what_predict_gives_for_that_file(model, source, tmp_path):
    rows, lines = run(model, source)
    assert rows == 9
    assert "'notes.md'" in lines[0]
    assert "In 2 part(s): 1 row(s) have no text, and so no prediction." in lines
    for name in ("a.csv", "day=2/a.csv", "b.parquet"):
        predict(model, source / name, tmp_path / "one" / name)
        assert len({(tmp_path / x / name).read_bytes() for x in ("one", "out")}) == 1


def test_a_rerun_does_only_what_is_missing_or_changed(model, source, tmp_path):
    run(model, source)
    assert run(model, source)[0] == 0
    (tmp_path / "out" / "b.parquet").unlink()
    write(source / "a.csv", TEXTS[:3])
    rows, lines = run(model, source)
    assert rows == 4 + 3
    assert "Skipped 1 part(s) that are already done." in lines


def test_another_models_parts_are_not_mixed_in(model, source, tmp_path):
    run(model, source)
    pipelines.trained(pipelines.pipeline("MLP"), 1).to_disk(tmp_path / "other")
    with pytest.raises(ValueError, match="not from this model"):
        run(tmp_path / "other", source)
    assert run(tmp_path / "other", source, force=True)[0] == 9


@pytest.mark.parametrize(
    "options",
    [{"top_k": np.int64(2)}, {"probabilities": True}, {"threshold": np.float32(1)}],
)
def test_a_rerun_notices_other_answer_options(model, source, tmp_path, options):
    run(model, source)
    with pytest.raises(ValueError, match=r"with these options\. Use force=True"):
        run(model, source, **options)
    assert run(model, source, force=True, **options)[0] == 9
    assert run(model, source, **options)[0] == 0
    predict(model, source / "b.parquet", tmp_path / "one.parquet", **options)
    expected = pq.read_table(tmp_path / "one.parquet")
    assert pq.read_table(tmp_path / "out" / "b.parquet") == expected


def test_a_loaded_model_is_refused(source):
    with pytest.raises(ValueError, match="give the path of a saved one"):
        run(spacy.blank("xx"), source)


def test_a_bad_part_is_named_and_the_others_are_written(model, source):
    (source / "0.csv").write_bytes(b"text\ncaf\xe9\n")
    with pytest.raises(ValueError, match=r"1 part\(s\) failed(.|\n)*0\.csv, line 2"):
        run(model, source)
    write(source / "0.csv", TEXTS[:2])
    assert run(model, source)[0] == 2


def test_a_failed_rerun_keeps_every_output(model, source, tmp_path):
    run(model, source)
    before = contents(tmp_path / "out")
    with pytest.raises(ValueError, match=r"3 part\(s\) failed"):
        run(model, source, text_columns="absent", force=True)
    (source / "b.parquet").write_bytes(b"half")
    with pytest.raises(ValueError, match=r"1 part\(s\) failed"):
        run(model, source)
    assert contents(tmp_path / "out") == before


def test_an_edited_output_is_replaced_only_by_force(model, source, tmp_path):
    run(model, source)
    target = tmp_path / "out" / "a.csv"
    target.write_text("corrected")
    assert any(str(target) in line for line in run(model, source)[1])
    touch(source / "a.csv")
    write(source / "c.csv", TEXTS)
    with pytest.raises(ValueError, match=r"a\.csv: .*was edited"):
        run(model, source)
    assert target.read_text() == "corrected"
    assert target.with_name("c.csv").exists()
    assert run(model, source, force=True)[0] == 4
    target.write_text("corrected")
    assert run(model, source)[0] == 0


def test_an_edit_during_the_run_is_kept(model, source, tmp_path, monkeypatch):
    run(model, source)
    touch(source / "a.csv")
    target, label_file = tmp_path / "out" / "a.csv", parts.label_file

    def edit_and_label(*args, **kwargs):
        target.write_text("corrected")
        return label_file(*args, **kwargs)

    monkeypatch.setattr(parts, "label_file", edit_and_label)
    with pytest.raises(ValueError, match="was edited"):
        run(model, source)
    assert target.read_text() == "corrected"


def test_a_stop_between_record_and_output_is_mended(model, source, monkeypatch):
    run(model, source)
    write(source / "a.csv", TEXTS[:3])
    write_record = parts.Part._write_record

    def write_and_stop(*args):
        write_record(*args)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(parts.Part, "_write_record", write_and_stop)
        with pytest.raises(KeyboardInterrupt):
            run(model, source)
    assert run(model, source)[0] == 3


@pytest.mark.parametrize("damage", [b"", b"\xff\0", b"[]", b"{}", b'{"job": 1}'])
def test_a_damaged_record_is_named(model, source, tmp_path, damage):
    run(model, source)
    (tmp_path / "out" / ".neuralcls" / "a.csv.json").write_bytes(damage)
    with pytest.raises(ValueError, match=r"a\.csv\.json: this record is damaged"):
        run(model, source)
    assert run(model, source, force=True)[0] == 4


def test_the_output_of_a_renamed_input_is_reported(model, source, tmp_path):
    run(model, source)
    (source / "day=2").rename(source / "day=3")
    stale = tmp_path / "out" / "day=2" / "a.csv"
    message = f"1 earlier output(s) now have no input, and were kept:\n  {stale}"
    assert message in run(model, source)[1]
    stale.unlink()
    assert message not in run(model, source)[1]


def test_dead_drafts_go_even_with_nothing_to_do(model, source, tmp_path):
    run(model, source)
    for name in ("", "day=2", "gone", ".neuralcls"):
        draft = tmp_path / "out" / name / f"{drafts.DRAFT_PREFIX}0"
        draft.mkdir(parents=True)
        (draft / drafts.STARTED).touch()
    assert run(model, source)[0] == 0
    assert not any(tmp_path.rglob(f"{drafts.DRAFT_PREFIX}*"))


def test_a_full_disk_names_the_output(model, source, tmp_path, monkeypatch):
    def fail(*args, **kwargs):
        raise OSError(errno.ENOSPC, "No space left")

    monkeypatch.setattr(targets, "write_delimited", fail)
    with pytest.raises(ValueError, match="2 part") as caught:
        run(model, source)
    assert f"{tmp_path / 'out' / 'a.csv'}: No space left" in str(caught.value)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("in", "--output must name one"),
        ("in -o in/out", "inside one another"),
        ("in -o .", "inside one another"),
        ("in -o s3://bucket/out", "not a local path"),
        ("in -o out --workers 0", "--workers must be a whole number from 1"),
        ("in -o out --top-k 0", "--top-k must be a whole number from 1"),
        ("in -o out --threshold nan", "--threshold must be a probability"),
        ("in -o out --scheduler 127.0.0.1:0", "spacy_neuralcls[dask]"),
        ("in/a.csv --workers 2", "for a folder"),
        ("in -o out --output-format jsonl", "2 parts would have this name"),
    ],
)
def test_the_command_refuses(model, source, monkeypatch, arguments, cause):
    monkeypatch.chdir(source.parent)
    monkeypatch.setitem(sys.modules, "distributed", None)
    write(source / "b.csv", TEXTS)
    result = CliRunner().invoke(app, ["predict", str(model), *arguments.split()])
    assert result.exit_code == 1
    assert cause in result.stderr
