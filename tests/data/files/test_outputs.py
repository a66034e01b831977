"""Outputs are replaced whole, and drafts do not outlive their run."""

import errno
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from spacy_neuralcls import __main__ as entry
from spacy_neuralcls.data.files import drafts
from spacy_neuralcls.data.files.drafts import DRAFT_PREFIX, draft_folder
from spacy_neuralcls.data.files.outputs import (
    atomic_folder,
    atomic_output,
    check_output,
    replace_outputs,
)
from spacy_neuralcls.runtime.manifest import MANIFEST

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

WRITER = """
import sys
from pathlib import Path
from spacy_neuralcls.data.files.outputs import atomic_output
with atomic_output(Path(sys.argv[1])) as draft:
    draft.write_text("private")
    print(flush=True)
    sys.stdin.read()
"""
KILLED_WHILE_SWAPPING = """
import os, sys
from pathlib import Path
from spacy_neuralcls.data.files.outputs import replace_outputs
rename = Path.rename
def die_at_the_second(source, target):
    if source.parent.name == "new" and source.name == "b":
        os._exit(9)
    rename(source, target)
Path.rename = die_at_the_second
with replace_outputs(Path(sys.argv[1]), ["a", "b"]) as draft:
    for name in "ab":
        (draft / name).write_text("new")
"""


def contents(folder):
    files = (p for p in folder.rglob("*") if p.is_file() and p.name != MANIFEST)
    return {p.relative_to(folder).as_posix(): p.read_text() for p in files}


def write_folder(path, **files):
    with atomic_folder(path) as draft:
        draft.mkdir()
        for name, text in files.items():
            (draft / name).write_text(text)


def start_writer(path):
    process = subprocess.Popen(
        [sys.executable, "-c", WRITER, path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )
    process.stdout.readline()
    return process


def test_only_files_that_a_run_wrote_are_deleted(tmp_path):
    write_folder(tmp_path / "out", kept="old", dropped="old")
    (tmp_path / "out/notes").mkdir()
    (tmp_path / "out/notes/mine.txt").write_text("mine")
    for text in ("new", "newer"):
        write_folder(tmp_path / "out", kept=text)
        assert contents(tmp_path) == {"out/kept": text, "out/notes/mine.txt": "mine"}


def test_a_folder_with_no_manifest_loses_only_what_is_replaced(tmp_path):
    (tmp_path / "out").mkdir()
    for name in ("kept", "mine"):
        (tmp_path / "out" / name).write_text("old")
    write_folder(tmp_path / "out", kept="new")
    assert contents(tmp_path) == {"out/kept": "new", "out/mine": "old"}


@posix_only
def test_sigterm_removes_the_draft(tmp_path):
    with start_writer(tmp_path / "out.csv") as process:
        assert "private" in contents(tmp_path).values()
        process.terminate()
        assert process.wait() == 128 + signal.SIGTERM
    assert not any(tmp_path.iterdir())


def test_a_later_run_removes_a_dead_draft_and_spares_a_live_one(tmp_path):
    (tmp_path / f"{DRAFT_PREFIX}mine").mkdir()
    with start_writer(tmp_path / "dead.csv") as dead:
        dead.kill()
    with start_writer(tmp_path / "live.csv"), draft_folder(tmp_path):
        held = [name for name, text in contents(tmp_path).items() if text == "private"]
        assert [Path(name).name for name in held] == ["live.csv"]
    names = {path.name for path in tmp_path.iterdir()}
    assert names == {"live.csv", f"{DRAFT_PREFIX}mine"}


def test_a_large_folder_is_searched_for_dead_drafts_once(tmp_path, monkeypatch):
    searches = []
    monkeypatch.setattr(drafts, "MAX_SEARCHED_AGAIN", 2)
    monkeypatch.setattr(drafts, "remove_dead_drafts", searches.append)
    for name in "abcdefgh":
        with atomic_output(tmp_path / name) as draft:
            draft.touch()
    assert len(searches) == 4


def test_a_kill_between_two_renames_is_undone_by_the_next_run(tmp_path):
    for name in "ab":
        (tmp_path / name).write_text("old")
    command = [sys.executable, "-c", KILLED_WHILE_SWAPPING, tmp_path]
    assert subprocess.run(command).returncode == 9
    with replace_outputs(tmp_path, []):
        pass
    assert contents(tmp_path) == {"a": "old", "b": "old"}


@pytest.mark.parametrize("address", ["s3://bucket/out.csv", "gs://b", "https://h/x"])
def test_an_address_is_not_taken_for_a_folder(address, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match="not a local path"):
        check_output(Path(address), force=True)
    for write in (atomic_output, atomic_folder):
        with pytest.raises(ValueError, match="not a local path"), write(Path(address)):
            pass
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("write", [atomic_output, atomic_folder])
def test_a_full_disk_names_the_output(write, tmp_path):
    with pytest.raises(OSError, match=tmp_path.name), write(tmp_path / "out"):
        raise OSError(errno.ENOSPC, "No space left on device")
    assert not any(tmp_path.iterdir())


def test_quotes_that_a_project_leaves_on_windows_are_removed(monkeypatch):
    arguments = ['"my messages.csv"', "--force", '"']
    monkeypatch.setattr(sys, "platform", "linux")
    assert entry.unquote(arguments) == arguments
    monkeypatch.setattr(sys, "platform", "win32")
    assert entry.unquote(arguments) == ["my messages.csv", "--force", '"']
