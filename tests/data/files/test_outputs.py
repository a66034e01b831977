"""Outputs are replaced whole, and drafts do not outlive their run."""

import errno
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from spacy_neuralcls import __main__ as entry
from spacy_neuralcls.data.files.drafts import DRAFT_PREFIX, draft_folder
from spacy_neuralcls.data.files.outputs import MANIFEST, Target

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

WRITER = """
import sys
from spacy_neuralcls.data.files.outputs import Target
from spacy_neuralcls.cli.common import plain_errors
with plain_errors(), Target(sys.argv[1], force=False).publish() as draft:
    draft.write_text("private")
    print(flush=True)
    sys.stdin.read()
"""
KILLED_WHILE_SWAPPING = """
import os, sys
from spacy_neuralcls.data.files.outputs import Target
link = os.link
def die_at_the_second(source, target):
    if source.name == "b":
        os._exit(9)
    link(source, target)
os.link = die_at_the_second
with Target(sys.argv[1], force=True, parts="ab").publish() as draft:
    for name in "ab":
        (draft / name).write_text("new")
"""


def contents(folder):
    files = (p for p in folder.rglob("*") if p.is_file() and p.name != MANIFEST)
    return {p.relative_to(folder).as_posix(): p.read_text() for p in files}


def write_folder(path, **files):
    with Target(path, force=True, folder=True).publish() as draft:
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


def test_a_library_call_sets_no_signal_handler(tmp_path):
    before = signal.getsignal(signal.SIGTERM)
    with Target(tmp_path / "out", force=False).publish() as draft:
        draft.touch()
        assert signal.getsignal(signal.SIGTERM) is before


def test_a_manifest_with_checksums_tells_which_files_a_run_wrote(tmp_path):
    write_folder(tmp_path / "out", dropped="old", mine="mine")
    (tmp_path / "out" / MANIFEST).write_text('{"dropped": 123}')
    write_folder(tmp_path / "out", kept="new")
    assert contents(tmp_path) == {"out/kept": "new", "out/mine": "mine"}


def no_links(*_):
    raise OSError(errno.EPERM, "Operation not permitted")


@pytest.mark.parametrize("kind", [{}, {"folder": True}, {"parts": "ab"}])
@pytest.mark.parametrize("when", ["while writing", "after the check", "without links"])
def test_an_output_that_appears_meanwhile_is_left_alone(
    kind, when, tmp_path, monkeypatch
):
    def write(target, text, names):
        with target.publish() as draft:
            for path in [draft / name for name in names] if kind else [draft]:
                path.write_text(text)

    late = Target(tmp_path / "out.csv", force=False, **kind)
    write(Target(tmp_path / "out.csv", force=False, **kind), "first", "b")
    first = contents(tmp_path)
    if when != "while writing":
        monkeypatch.setattr(Target, "_check", lambda _: None)
    if when == "without links":
        monkeypatch.setattr(os, "link", no_links)
    with pytest.raises(ValueError, match="already exists") as error:
        write(late, "late", "ab")
    kept = Path(str(error.value).partition("is kept as ")[2])
    if kind:
        assert contents(kept) == {"a": "late", "b": "late"}
        shutil.rmtree(kept)
    else:
        assert (kept.read_text(), kept.suffix) == ("late", ".csv")
        kept.unlink()
    assert contents(tmp_path) == first


@posix_only
def test_no_output_is_a_file_of_an_input(tmp_path):
    model, store = tmp_path / "model", tmp_path / "store"
    write_folder(model, weights="w")
    write_folder(store, vectors="v")
    (model / "vocab").symlink_to(store)
    (model / "loop").symlink_to(model)
    (tmp_path / "soft").symlink_to(model / "weights")
    os.link(model / "weights", tmp_path / "hard")
    for name in [
        "model/weights",
        "soft",
        "hard",
        "store/vectors",
        "model",
        "store",
        "",
    ]:
        path = tmp_path / name
        with pytest.raises(ValueError, match="would replace the input"):
            Target(path, force=True, inputs=[model], folder=path.is_dir())
    with Target(model / "new", force=False, inputs=[model]).publish() as draft:
        draft.write_text("new")
    assert (model / "new").read_text() == "new"


def test_a_kill_between_two_renames_is_undone_by_the_next_run(tmp_path):
    for name in "ab":
        (tmp_path / name).write_text("old")
    command = [sys.executable, "-c", KILLED_WHILE_SWAPPING, tmp_path]
    assert subprocess.run(command).returncode == 9
    with pytest.raises(ValueError, match="already exists"):
        Target(tmp_path, force=False, parts="ab")
    assert contents(tmp_path) == {"a": "old", "b": "old"}


@pytest.mark.parametrize("address", ["s3://bucket/out.csv", "gs://b", "https://h/x"])
def test_an_address_is_not_taken_for_a_folder(address, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match="not a local path"):
        Target(address, force=True)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("folder", [False, True])
def test_a_full_disk_names_the_output(folder, tmp_path):
    target = Target(tmp_path / "out", force=False, folder=folder)
    with pytest.raises(OSError, match=tmp_path.name), target.publish():
        raise OSError(errno.ENOSPC, "No space left on device")
    assert not any(tmp_path.iterdir())


def test_quotes_that_a_project_leaves_on_windows_are_removed(monkeypatch):
    arguments = ['"my messages.csv"', "--force", '"']
    monkeypatch.setattr(sys, "platform", "linux")
    assert entry.unquote(arguments) == arguments
    monkeypatch.setattr(sys, "platform", "win32")
    assert entry.unquote(arguments) == ["my messages.csv", "--force", '"']
