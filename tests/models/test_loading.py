"""`load` takes a model in every form, and no command writes over any part of it."""

import ast
import shutil
from pathlib import Path

import numpy as np
import pytest
import spacy

import spacy_neuralcls
from spacy_neuralcls import Model, diff, evaluate, explain, load, predict, select
from spacy_neuralcls.messages import silent
from spacy_neuralcls.workflows.predictor import Predictor
from tests.support.topics import topic_rows

ROWS = topic_rows(60)
TEXTS = [text for text, _ in ROWS[:5]]


@pytest.fixture
def forms(short_runs, tmp_path_factory):
    """One model, which is trained once, in every form that `load` takes."""
    kept = tmp_path_factory.getbasetemp() / "loaded"
    if not kept.exists():
        spacy_neuralcls.train(ROWS, kept, progress=False, report=silent)
    shutil.copytree(kept, "m")
    paths = ["m", Path("m/model-best"), "m/model.ncls"]
    return [*paths, spacy.load("m/model-best"), load("m"), Predictor("m")]


def test_every_form_gives_one_interface_and_one_answer(forms, monkeypatch):
    shutil.copytree("m/model-best", "site/en_topics")
    Path("site/en_topics/__init__.py").write_text(
        "import pathlib, spacy\n"
        "def load(**_): return spacy.load(pathlib.Path(__file__).parent)\n"
    )
    monkeypatch.syspath_prepend("site")
    first, *others = map(load, [*forms, "site/en_topics", "en_topics"])
    for model in others:
        for name in {*Model.__annotations__} - {"location", "history"}:
            assert getattr(model, name) == getattr(first, name), name
        assert model.history["rows"] == first.history["rows"]
        np.testing.assert_allclose(model.scores(TEXTS), first.scores(TEXTS), atol=1e-4)
    assert load(first) is first
    assert all(
        load(form).find_rows("dev").samefile("m/corpus/dev.spacy") for form in forms
    )


@pytest.mark.parametrize("name", ["numpy", "absent", "absent.ncls", ".", None])
def test_what_is_no_model_is_refused(name, short_runs):
    with pytest.raises(ValueError, match=r"neither|no such file|must be a path"):
        load(name)


def test_no_output_replaces_a_file_of_the_model(forms):
    as_csv = {"output_format": "csv", "force": True}
    commands = [
        lambda m, path: evaluate(m, ROWS, json_path=path, force=True),
        lambda m, path: explain(m, "parcel", html_path=path, force=True),
        lambda m, path: predict(m, TEXTS, path, **as_csv),
        lambda m, path: select(m, ["a new text"], path, **as_csv),
        lambda m, path: diff(m, m, ROWS, path, **as_csv),
    ]
    Path("link").symlink_to("m/model.ncls")
    paths = "m/model.ncls", "m/model-best/meta.json", "m/corpus/dev.spacy", "link"
    for model in forms:
        for command in commands:
            for path in paths:
                with pytest.raises(ValueError, match="would replace the input"):
                    command(model, path)
    for _ in range(2):
        evaluate("m", ROWS, json_path="m/scores.json", force=True, report=silent)


def test_the_stub_has_the_names_that_import_from_the_top():
    stub = ast.parse(Path(spacy_neuralcls.__file__).with_suffix(".pyi").read_text())
    imports = [node for node in stub.body if isinstance(node, ast.ImportFrom)]
    homes = {x.name: f"spacy_neuralcls.{n.module}" for n in imports for x in n.names}
    names = spacy_neuralcls.__all__
    assert homes == {name: getattr(spacy_neuralcls, name).__module__ for name in names}
