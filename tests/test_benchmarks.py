"""A benchmark's result is used again only for the same code and settings."""

from pathlib import Path

import pytest

from benchmarks import report, runs


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(runs, "distributions", list)
    # Each call then stands for a new process.
    monkeypatch.setattr(runs, "code_key", runs.code_key.__wrapped__)
    path = Path("spacy_neuralcls/recipe.py")
    path.parent.mkdir()
    path.write_text("STEPS = 1")
    return path


@pytest.fixture
def measure():
    calls = []

    @runs.kept
    def count(folder, *settings):
        calls.append(settings)
        return {"call": len(calls)}

    return lambda *settings: count(*settings).scores["call"]


def test_each_setting_is_measured_once(source, measure):
    assert [measure("a"), measure("b"), measure("a"), measure("a", 1)] == [1, 2, 1, 3]


@pytest.mark.parametrize("name", ["spacy_neuralcls/recipe.py", "configs/new.cfg"])
def test_a_change_of_code_is_measured_again(source, measure, name):
    measure("a")
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("STEPS = 2")
    assert measure("a") == 2


def test_writing_the_docs_or_bytecode_keeps_results(source, measure):
    measure("a")
    Path("README.md").write_text("New figures")
    (source.parent / "__pycache__").mkdir()
    (source.parent / "__pycache__/recipe.pyc").touch()
    assert measure("a") == 1


def test_an_interrupted_run_leaves_nothing_to_the_next(source):
    interruptions = [KeyboardInterrupt]

    @runs.kept
    def train(folder):
        found = {"files": len([*folder.iterdir()])}
        (folder / "stage").touch()
        if interruptions:
            raise interruptions.pop()
        return found

    with pytest.raises(KeyboardInterrupt):
        train()
    assert train().scores == {"files": 0}


def test_a_table_replaces_only_what_is_between_its_markers(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("Above\n<!-- rates -->\nold\n<!-- /rates -->\nBelow")
    report.write_table("rates", ["", "a"], [["x", "1"]], page)
    table = "|  | a |\n| --- | --: |\n| x | 1 |\n"
    assert (
        page.read_text() == f"Above\n<!-- rates -->\n\n{table}\n<!-- /rates -->\nBelow"
    )
    with pytest.raises(ValueError, match="no place marked"):
        report.write_table("sizes", [""], [], page)
